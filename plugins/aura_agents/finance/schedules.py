"""The calendar that a run of payments keeps: weekly, fortnightly, four-weekly, twice a month, monthly or quarterly."""

from bisect import bisect_left
from calendar import SATURDAY, monthrange
from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import pairwise, product
from statistics import median

from msgspec import Struct

COMPARED = 8  # only the latest payments count, so that a new payday takes over
_SHARE_ON_TIME = 0.7
_MARGIN_DAYS = 100
_WEEKEND_SHIFTS = (0, -1, 1)  # stays, moves to Friday, moves to Monday
_FEWEST_BY_WEEKS = 3


class Schedule(Struct, frozen=True):
    """`due` days are ordinals, and run well past both ends of the payments. `slack` is in days."""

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
        at = min(max(bisect_left(self.due, day), 1), len(self.due) - 1)
        return at if self.due[at] - day < day - self.due[at - 1] else at - 1

    def lateness(self, day: int) -> int:
        return day - self.due[self.slot(day)]


@lru_cache(maxsize=2048)  # each evening asks about much the same runs
def kept_by(dates: tuple[date, ...]) -> Schedule | None:
    """The schedule that fits best, if most payments are on time and most due days have one. `dates` are in order."""
    days = [day.toordinal() for day in dates]
    if len(days) < 2:
        return None

    def misfit(schedule: Schedule) -> int:
        return sum(min(abs(schedule.lateness(day)), 5) for day in days)

    best = min(_candidates(dates, days), key=misfit, default=None)
    if best is None:
        return None
    met = {best.slot(day) for day in days if abs(best.lateness(day)) <= best.slack}
    slots = best.slot(days[-1]) - best.slot(days[0]) + 1
    return best if len(met) >= max(2, _SHARE_ON_TIME * max(len(days), slots)) else None


def monthly_from(day: date) -> Schedule:
    return Schedule(_month_days(day.day, 0, _month(day) - 1, _month(day) + 4), 4)


def _candidates(dates: Sequence[date], days: Sequence[int]) -> Iterator[Schedule]:
    """The likelier come first, and win ties."""
    gap = median(later - earlier for earlier, later in pairwise(days))
    first, last = _month(dates[0]) - 3, _month(dates[-1]) + 4
    if 25 <= gap <= 36:
        for day, shift in product(_days_of_month(dates), _WEEKEND_SHIFTS):
            yield Schedule(_month_days(day, shift, first, last), 4)
    if len(days) < _FEWEST_BY_WEEKS:
        return
    for period, slack in ((7, 1), (14, 2), (28, 2)):
        if abs(gap - period) <= slack:
            for anchor in days[:-4:-1]:
                start = anchor - (anchor - days[0] + _MARGIN_DAYS) // period * period
                yield Schedule(range(start, days[-1] + _MARGIN_DAYS, period), slack)
    if 13 <= gap <= 18:
        for one, other, shift in product(_days_of_month(dates[::2]), _days_of_month(dates[1::2]), _WEEKEND_SHIFTS):
            if 13 <= abs(one - other) <= 17:
                yield Schedule(sorted(_month_days(one, shift, first, last) + _month_days(other, shift, first, last)), 2)
    if 85 <= gap <= 97:
        for day in _days_of_month(dates):
            yield Schedule(_month_days(day, 0, first, last + 3)[::3], 4)


def _days_of_month(dates: Sequence[date]) -> list[int]:
    """The latest first. A payment near the end of a month may be due on its last day."""
    days = [day.day for day in reversed(dates)]
    return list(dict.fromkeys([*days, 31] if max(days) >= 28 else days))


def _month(day: date) -> int:
    return day.year * 12 + day.month - 1


@lru_cache(maxsize=4096)
def _month_days(day: int, shift: int, first: int, last: int) -> tuple[int, ...]:
    found = []
    for year, month in (divmod(index, 12) for index in range(first, last + 1)):
        due = date(year, month + 1, min(day, monthrange(year, month + 1)[1])).toordinal()
        while shift and (due - 1) % 7 >= SATURDAY:
            due += shift
        found.append(due)
    return tuple(found)
