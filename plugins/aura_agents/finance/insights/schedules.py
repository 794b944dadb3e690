"""The calendar that a run of payments keeps: weekly, fortnightly, four-weekly, twice a month, monthly or quarterly.

Days are ordinals.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise, product
from operator import sub

from msgspec import Struct

from aura_agents.finance.ledger.history import median

COMPARED = 8  # only the latest payments count, so that a new payday takes over
_SHARE_ON_TIME = 0.7
_MARGIN_DAYS = 100
_MOST_MISFIT = 5  # in days, for one payment
_FEWEST_BY_WEEKS = 3
_MONTH_SLACK = 4
_SLACK_BY_WEEKS = {7: 1, 14: 2, 28: 2}
# How far a due day moves, from Sunday to Saturday: not at all, off a weekend to Friday, or to Monday.
_STAYS = (0, 0, 0, 0, 0, 0, 0)
_WEEKEND_MOVES = (_STAYS, (-2, 0, 0, 0, 0, 0, -1), (1, 0, 0, 0, 0, 0, 2))


class Rhythm(Struct, frozen=True):
    """Payments whose usual gap is from `least` to `most` days may keep a schedule no longer than `longest_period`."""

    least: int
    most: int
    longest_period: float


_MONTHLY, _TWICE_A_MONTH, _QUARTERLY = Rhythm(25, 36, 31.5), Rhythm(13, 18, 16), Rhythm(85, 97, 92)
_BY_WEEKS = [Rhythm(period - slack, period + slack, period) for period, slack in _SLACK_BY_WEEKS.items()]
_OF_TWO_PAYMENTS = [_MONTHLY]
_LONGEST_FIRST = [_QUARTERLY, _MONTHLY, _TWICE_A_MONTH, *_BY_WEEKS[::-1]]


class Schedule(Struct, frozen=True):
    """`due` days run well past both ends of the payments. `slack` is in days."""

    due: Sequence[int]
    slack: int

    @property
    def period(self) -> float:
        return (self.due[-1] - self.due[0]) / (len(self.due) - 1)

    @property
    def misses_forgiven(self) -> int:
        """A week off work is not the end of a job, but a month without pay may be."""
        return 1 if self.period < 20 else 0

    def slot(self, day: int) -> int:
        """The index of the nearest due day."""
        due = self.due
        at = bisect_left(due, day, 1, len(due) - 1)
        return at if due[at] - day < day - due[at - 1] else at - 1

    def lateness(self, day: int) -> int:
        return day - self.due[self.slot(day)]


def longest_period(days: Sequence[int]) -> float | None:
    """Of any schedule that two or more days, in order, may keep. It is far quicker to tell than `kept_by`."""
    gap = _usual_gap(days)
    for rhythm in _LONGEST_FIRST if len(days) >= _FEWEST_BY_WEEKS else _OF_TWO_PAYMENTS:
        if rhythm.least <= gap <= rhythm.most:
            return rhythm.longest_period
    return None


def kept_by(days: Sequence[int]) -> Schedule | None:
    """The schedule that fits best, if most payments are on time and most due days have one."""
    best, least_misfit = None, _MOST_MISFIT * len(days)
    for schedule in _candidates(days):
        misfit = 0
        for day in days:
            misfit += min(abs(schedule.lateness(day)), _MOST_MISFIT)
            if misfit >= least_misfit:
                break
        else:
            best, least_misfit = schedule, misfit
            if not misfit:
                break
    if best is None:
        return None
    met = {best.slot(day) for day in days if abs(best.lateness(day)) <= best.slack}
    slots = best.slot(days[-1]) - best.slot(days[0]) + 1
    return best if len(met) >= max(2, _SHARE_ON_TIME * max(len(days), slots)) else None


def monthly_from(day: date) -> Schedule:
    return Schedule(_due_days(day.day, _STAYS, _months(day, 1, day, 4)), _MONTH_SLACK)


def _usual_gap(days: Sequence[int]) -> float:
    gaps: list[float] = list(map(sub, days[1:], days))
    return median(gaps)


def _candidates(days: Sequence[int]) -> Iterator[Schedule]:
    """The likelier come first, and win ties."""
    gap, dates = _usual_gap(days), list(map(date.fromordinal, days))
    if _MONTHLY.least <= gap <= _MONTHLY.most:
        months = _months(dates[0], 3, dates[-1], 4)
        for day, moves in product(_days_of_month(dates), _WEEKEND_MOVES):
            yield Schedule(_due_days(day, moves, months), _MONTH_SLACK)
    if len(days) < _FEWEST_BY_WEEKS:
        return
    for period, slack in _SLACK_BY_WEEKS.items():
        if abs(gap - period) <= slack:
            for anchor in days[:-4:-1]:
                start = anchor - (anchor - days[0] + _MARGIN_DAYS) // period * period
                yield Schedule(range(start, days[-1] + _MARGIN_DAYS, period), slack)
    if _TWICE_A_MONTH.least <= gap <= _TWICE_A_MONTH.most:
        months = _months(dates[0], 3, dates[-1], 4)
        for one, other in product(_days_of_month(dates[::2]), _days_of_month(dates[1::2])):
            if 13 <= abs(one - other) <= 17:
                for moves in _WEEKEND_MOVES:
                    yield Schedule(sorted(_due_days(one, moves, months) + _due_days(other, moves, months)), 2)
    if _QUARTERLY.least <= gap <= _QUARTERLY.most:
        months = _months(dates[0], 3, dates[-1], 7)[::3]
        for day in _days_of_month(dates):
            yield Schedule(_due_days(day, _STAYS, months), _MONTH_SLACK)


def _days_of_month(dates: Sequence[date]) -> list[int]:
    """The latest first. A payment near the end of a month may be due on its last day."""
    days = [day.day for day in reversed(dates)]
    return list(dict.fromkeys([*days, 31] if max(days) >= 28 else days))


def _months(first: date, before: int, last: date, after: int) -> list[tuple[int, int]]:
    """The eve and the last day of each month, from `before` months before `first` to `after` months after `last`."""
    counts = range(first.year * 12 + first.month - 1 - before, last.year * 12 + last.month + after + 1)
    return list(pairwise([date(count // 12, count % 12 + 1, 1).toordinal() - 1 for count in counts]))


def _due_days(day: int, moves: Sequence[int], months: Sequence[tuple[int, int]]) -> list[int]:
    return [(due := eve + day if eve + day < end else end) + moves[due % 7] for eve, end in months]
