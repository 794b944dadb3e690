"""Finds pay and bills among payments, though their payees carry references, are shared, or change."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from itertools import pairwise
from math import log
from statistics import median

from msgspec import Struct

from aura_agents.finance import schedules
from aura_agents.finance.history import Flow
from aura_agents.finance.money import ZERO

_SAME = 1.04  # amounts this close may be one series under two names
_SIMILAR = 1.3
_MOST_EXAMINED = 300
_MOST_IN_SERIES = 60  # a year of weeks
_LATEST = 5
_FIRST_PAY_COVERS_DAYS = 15
# Evidence is in natural logs of the odds against chance.
_EVIDENCE = 3
_EVIDENCE_IF_NEW = 6  # few series begin in any one month, and many coincidences do
_OUT_OF_TURN = -3
_USUAL_STEP = 6  # what one more payment of the same amount, on time, adds
_NO_LIKENESS = 0.3  # amounts this far apart speak neither for a series nor against it
_WORD = re.compile(r"\b[^\W\d_]+\b")
_MONTH = re.compile(
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?"
)


class Series(Struct, frozen=True):
    payments: list[Flow]
    schedule: schedules.Schedule

    @property
    def amount(self) -> Decimal:
        """What to expect next. A new amount is believed once it has come twice."""
        latest = [payment.amount for payment in self.payments[-_LATEST:]]
        return latest[-1] if latest[-2:-1] == latest[-1:] else median(latest)

    def coming(self, today: date, until: date, late: int = 0) -> list[tuple[date, Decimal]]:
        """Each on its due day, or `late` days after. One that is a little overdue comes tomorrow."""
        last, now = self.payments[-1], today.toordinal()
        due = self.schedule.due[self.schedule.slot(last.date.toordinal()) + 1 :]
        awaited = [ordinal for ordinal in due if now - ordinal <= self.schedule.slack]
        if len(due) - len(awaited) > self.schedule.misses_forgiven:  # it has stopped
            return []
        days = (date.fromordinal(max(ordinal + late, now + 1)) for ordinal in awaited)
        return [(day, self.amount.copy_sign(last.change)) for day in days if day <= until]

    def doubt(self, today: date, until: date) -> tuple[Decimal, Decimal]:
        """How far below and above those of `coming` its changes may add up, going by how they varied and slipped."""
        latest, count = self.payments[-schedules.COMPARED :], len(self.coming(today, until))
        usual = self.amount.copy_sign(latest[-1].change)
        misses = [
            (len(self.coming(today, until, self.schedule.lateness(payment.date.toordinal()))) - count) * usual
            + (payment.change - usual) * Decimal(count).sqrt()
            for payment in latest
        ]
        return -min(ZERO, *misses), max(ZERO, *misses)


def split(flows: Sequence[Flow]) -> tuple[list[Series], list[Flow]]:
    """The series, and every other payment. `flows` are in order."""
    if not flows:
        return [], []
    known = range(flows[0].date.toordinal(), flows[-1].date.toordinal() + 1)
    a_day = sum((flow.amount for flow in flows if flow.direction == "debit"), ZERO) / len(known)
    sums = [flow for flow in flows if round(flow.amount, 2)]
    credits, debits = ([flow for flow in sums if flow.direction == way] for way in ("credit", "debit"))
    # What is under half a day's outgoings can be left to the everyday average.
    pay, bills = (list(_Search(some, known).series(a_day / 2)) for some in (credits, debits))
    found = [*(pay or _first_pay(credits, flows[0].date, a_day)), *bills]
    taken = {id(payment) for series in found for payment in series.payments}
    return found, [flow for flow in flows if id(flow) not in taken]


def _first_pay(credits: Sequence[Flow], known_from: date, a_day: Decimal) -> list[Series]:
    """In a history too short to show it twice, a credit that covers half a month's outgoings is taken for pay."""
    largest = max(credits, key=lambda flow: flow.amount, default=None)
    if largest is None or largest.amount < _FIRST_PAY_COVERS_DAYS * a_day or (largest.date - known_from).days > 31:
        return []
    return [Series([largest], schedules.monthly_from(largest.date))]


class _Search:
    """Over payments in one direction, which it knows by their index."""

    def __init__(self, flows: Sequence[Flow], known: range) -> None:
        self._flows = flows
        self._known = known
        self._amounts = [float(flow.amount) for flow in flows]
        self._by_amount = sorted(range(len(flows)), key=self._amounts.__getitem__)
        names_of = {payee: _names(payee) for payee in {flow.payee for flow in flows}}
        self._names = [names_of[flow.payee] for flow in flows]
        self._named: dict[object, set[int]] = defaultdict(set)
        for at, names in enumerate(self._names):
            for name in names:
                self._named[name].add(at)

    def series(self, least: Decimal) -> Iterator[Series]:
        """The best attested first. What is left of a group that has lost payments to it is weighed again."""
        large = [at for at in self._by_amount[-_MOST_EXAMINED:] if self._amounts[at] >= least]
        groups = {frozenset(group) for at in large for group in self._groups(at) if 1 < len(group) <= _MOST_IN_SERIES}
        found = {group: self._weighed(group) for group in groups}
        while attested := [(weighed, group) for group, weighed in found.items() if weighed]:
            (_, series), taken = max(attested, key=lambda pair: (pair[0][0], sorted(pair[1])))
            yield series
            left = {group - taken for group in found}
            found = {group: found[group] if group in found else self._weighed(group) for group in left if group}

    def _groups(self, at: int) -> Iterator[set[int]]:
        """Each idea of which payments are like this one."""
        identical, same, similar = (self._near(at, ratio) for ratio in (1, _SAME, _SIMILAR))
        yield same
        for named in (self._named[name] for name in self._names[at]):
            yield from (named, named & similar, named & identical)
            if len(named) <= _MOST_IN_SERIES:
                yield from (named | same, named & similar | same)

    def _near(self, at: int, ratio: float) -> set[int]:
        amount, key = self._amounts[at], self._amounts.__getitem__
        start = bisect_left(self._by_amount, amount / ratio, key=key)
        return set(self._by_amount[start : bisect_right(self._by_amount, amount * ratio, key=key)])

    def _weighed(self, group: frozenset[int]) -> tuple[float, Series] | None:
        """Its rank and its series, if there is enough evidence that the group is no coincidence."""
        members = sorted(group)
        latest = members[-schedules.COMPARED :]
        schedule = schedules.kept_by(tuple(self._flows[at].date for at in latest))
        if schedule is None:
            return None
        evidence = sum(self._step(*pair, schedule, len(members)) for pair in pairwise(latest))
        evidence -= log(1 + len(self._near(members[-1], _SIMILAR) - group))  # a crowd holds many coincidences
        first, last = (self._flows[members[at]].date.toordinal() for at in (0, -1))
        is_new = first - schedule.period - schedule.slack > self._known[0]
        if evidence < (_EVIDENCE_IF_NEW if is_new else _EVIDENCE):
            return None
        # A series that goes on under a new name or at a new amount must outrank its own past.
        staleness = min((self._known[-1] - last) / schedule.period, schedules.COMPARED)
        return evidence - _USUAL_STEP * staleness + len(members) / 2, Series(
            [self._flows[at] for at in members], schedule
        )

    def _step(self, earlier: int, later: int, schedule: schedules.Schedule, size: int) -> float:
        """Roughly the log of how much likelier `later` is as the next of a series than by chance."""
        days = [self._flows[at].date.toordinal() for at in (earlier, later)]
        slots = schedule.slot(days[1]) - schedule.slot(days[0])
        if slots == 0:
            return _OUT_OF_TURN
        timing = log(schedule.period / (1 + sum(abs(schedule.lateness(day)) for day in days)))
        change = abs(log(self._amounts[later] / self._amounts[earlier]))
        # A name says little if most who bear it are not in the series: without its number, one cheque is like any.
        shared = [name for name in self._names[later] if name and name in self._names[earlier]]
        is_namesake = any(len(self._named[name]) <= 2 * size for name in shared)
        likeness = max(log(_NO_LIKENESS / (change + _NO_LIKENESS / 10)), -2)
        return timing + likeness + (1 if is_namesake else -1) + _OUT_OF_TURN * min(slots - 1, 2)


def _names(payee: str | None) -> tuple[str, tuple[str, ...]]:
    """As written, and without the references and dates that change from one payment to the next."""
    exact = (payee or "")[:200].casefold()
    return exact, tuple(word for word in _WORD.findall(exact.replace("_", " ")) if not _MONTH.fullmatch(word))
