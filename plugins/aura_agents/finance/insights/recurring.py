"""Finds pay and bills among payments, though their payees carry references, are shared, or change."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import partial
from itertools import pairwise
from math import log
from operator import is_

from msgspec import Struct

from aura_agents.finance.insights import schedules
from aura_agents.finance.ledger import history
from aura_agents.finance.ledger.history import Payment
from aura_agents.finance.money import HALF_A_CENT, ZERO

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
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = frozenset({"sept"} | {form for name in _MONTH_NAMES.split() for form in (name, name[:3])})


class Series(Struct, frozen=True):
    payments: list[Payment]
    schedule: schedules.Schedule

    @property
    def amount(self) -> Decimal:
        """What to expect next. A new amount is believed once it has come twice."""
        latest = [payment.amount for payment in self.payments[-_LATEST:]]
        return latest[-1] if latest[-2:-1] == latest[-1:] else history.median(latest)

    @property
    def change(self) -> Decimal:
        return self.amount.copy_sign(history.change(self.payments[-1]))

    def coming(self, today: date, until: date, late: int = 0) -> list[date]:
        """Each due day, or `late` days after it. A payment that is a little overdue comes tomorrow."""
        last, now, end = self.payments[-1], today.toordinal(), until.toordinal()
        due = self.schedule.due[self.schedule.slot(last.date.toordinal()) + 1 :]
        awaited = [ordinal for ordinal in due if now - ordinal <= self.schedule.slack]
        if len(due) - len(awaited) > self.schedule.misses_forgiven:  # it has stopped
            return []
        return [date.fromordinal(day) for ordinal in awaited if (day := max(ordinal + late, now + 1)) <= end]

    def doubt(self, today: date, until: date) -> tuple[Decimal, Decimal]:
        """How far below and above those of `coming` its changes may add up, going by how they varied and slipped."""
        latest, count = self.payments[-schedules.COMPARED :], len(self.coming(today, until))
        usual = self.change
        misses = [
            (len(self.coming(today, until, self.schedule.lateness(payment.date.toordinal()))) - count) * usual
            + (history.change(payment) - usual) * Decimal(count).sqrt()
            for payment in latest
        ]
        return -min(ZERO, *misses), max(ZERO, *misses)


class Finder:
    """One review asks about the same debits for several purposes, and this searches them once."""

    def __init__(self) -> None:
        self._searched: list[tuple[object, list[Payment], list[Series]]] = []

    def split(self, payments: Sequence[Payment]) -> tuple[list[Series], list[Payment]]:
        """The series, and every other payment. `payments` are in order."""
        if not payments:
            return [], []
        known = range(payments[0].date.toordinal(), payments[-1].date.toordinal() + 1)
        debits = [payment for payment in payments if payment.direction == "debit"]
        a_day = sum([debit.amount for debit in debits], ZERO) / len(known)
        # What is under half a day's outgoings can be left to the everyday average.
        least = float(a_day / 2)
        found = self._series(debits, known, least)
        if len(debits) < len(payments):
            credits = [payment for payment in payments if payment.direction == "credit"]
            found = (self._series(credits, known, least) or _first_pay(credits, payments[0].date, a_day)) + found
        taken = {id(payment) for series in found for payment in series.payments}
        return found, [payment for payment in payments if id(payment) not in taken] if taken else list(payments)

    def _series(self, payments: list[Payment], known: range, least: float) -> list[Series]:
        question = known, least, len(payments)
        for asked, searched, found in self._searched:
            if asked == question and all(map(is_, searched, payments)):
                return found
        sums = [payment for payment in payments if payment.amount > HALF_A_CENT]
        found = list(_Search(sums, known).series(least)) if len(sums) > 1 else []
        self._searched.append((question, payments, found))
        return found


def _first_pay(credits: Sequence[Payment], known_from: date, a_day: Decimal) -> list[Series]:
    """In a history too short to show it twice, a credit that covers half a month's outgoings is taken for pay."""
    largest = max(credits, key=lambda credit: credit.amount)
    is_large = largest.amount > HALF_A_CENT and largest.amount >= _FIRST_PAY_COVERS_DAYS * a_day
    if not is_large or (largest.date - known_from).days > 31:
        return []
    return [Series([largest], schedules.monthly_from(largest.date))]


class _Search:
    """Over payments in one direction, which it knows by their index."""

    def __init__(self, payments: Sequence[Payment], known: range) -> None:
        self._payments = payments
        self._known = known
        self._days = [payment.date.toordinal() for payment in payments]
        self._amounts = [float(payment.amount) for payment in payments]
        self._by_amount = sorted(range(len(payments)), key=self._amounts.__getitem__)
        self._rising = sorted(self._amounts)
        self._payees = [payment.payee for payment in payments]
        paid: dict[str | None, list[int]] = defaultdict(list)
        for at, payee in enumerate(self._payees):
            paid[payee].append(at)
        self._names = {payee: _names(payee) for payee in paid}
        self._named: dict[object, list[int]] = defaultdict(list)
        for payee, names in self._names.items():
            for name in names:
                self._named[name] += paid[payee]

    def series(self, least: float) -> Iterator[Series]:
        """The best attested first. What is left of a group that has lost payments to it is weighed again."""
        found = {group: self._weighed(group) for group in self._groups(least) if len(group) <= _MOST_IN_SERIES}
        while attested := [(weighed, group) for group, weighed in found.items() if weighed]:
            (_, series), taken = max(attested, key=lambda pair: (pair[0][0], sorted(pair[1])))
            yield series
            left = {group - taken for group in found}
            found = {group: found[group] if group in found else self._weighed(group) for group in left if group}

    def _groups(self, least: float) -> set[frozenset[int]]:
        """Each idea of which payments are like one of the large ones."""
        large = self._by_amount[bisect_left(self._rising, least) :][-_MOST_EXAMINED:]
        amounts_of: dict[str | None, set[float]] = defaultdict(set)
        for at in large:
            amounts_of[self._payees[at]].add(self._amounts[at])
        groups = set()
        for payee, amounts in amounts_of.items():
            namesakes = {frozenset(self._named[name]) for name in self._names[payee]}
            groups |= namesakes
            for amount in amounts:
                same = frozenset(self._near(amount, _SAME))
                groups.add(same)
                for named in namesakes:
                    similar = named.intersection(self._near(amount, _SIMILAR))
                    groups.update((similar, named.intersection(self._near(amount, 1))))
                    if len(named) <= _MOST_IN_SERIES:
                        groups.update((named | same, similar | same))
        return groups

    def _near(self, amount: float, ratio: float) -> list[int]:
        return self._by_amount[bisect_left(self._rising, amount / ratio) : bisect_right(self._rising, amount * ratio)]

    def _weighed(self, group: frozenset[int]) -> tuple[float, Series] | None:
        """Its rank and its series, if there is enough evidence that the group is no coincidence."""
        if len(group) < 2:
            return None
        members = sorted(group)
        latest = members[-schedules.COMPARED :]
        days = [self._days[at] for at in latest]
        longest_period = schedules.longest_period(days)
        if longest_period is None:
            return None
        likenesses = [self._likeness(*pair, len(members)) for pair in pairwise(latest)]
        # A crowd holds many coincidences.
        crowd = log(1 + len(set(self._near(self._amounts[members[-1]], _SIMILAR)) - group))
        # Fitting a schedule is dear, and of no use to a group that even perfect timing would not save.
        if sum(likenesses) + len(likenesses) * log(longest_period) - crowd < _EVIDENCE:
            return None
        schedule = schedules.kept_by(days)
        if schedule is None:
            return None
        evidence = sum(map(partial(_step, schedule), days, days[1:], likenesses)) - crowd
        is_new = self._days[members[0]] - schedule.period - schedule.slack > self._known[0]
        if evidence < (_EVIDENCE_IF_NEW if is_new else _EVIDENCE):
            return None
        # A series that goes on under a new name or at a new amount must outrank its own past.
        staleness = min((self._known[-1] - days[-1]) / schedule.period, schedules.COMPARED)
        rank = evidence - _USUAL_STEP * staleness + len(members) / 2
        return rank, Series([self._payments[at] for at in members], schedule)

    def _likeness(self, earlier: int, later: int, size: int) -> float:
        """What their amounts and names say for two payments being of one series, which has `size` in all."""
        change = abs(log(self._amounts[later] / self._amounts[earlier]))
        by_amount = max(log(_NO_LIKENESS / (change + _NO_LIKENESS / 10)), -2)
        # A name says little if most who bear it are not in the series: without its number, one cheque is like any.
        for name, other in zip(self._names[self._payees[later]], self._names[self._payees[earlier]], strict=True):
            if name and name == other and len(self._named[name]) <= 2 * size:
                return by_amount + 1
        return by_amount - 1


def _step(schedule: schedules.Schedule, earlier: int, later: int, likeness: float) -> float:
    """Roughly the log of how much likelier a payment on the day `later` is as the next of a series than by chance."""
    slots = schedule.slot(later) - schedule.slot(earlier)
    if slots == 0:
        return _OUT_OF_TURN
    timing = log(schedule.period / (1 + abs(schedule.lateness(earlier)) + abs(schedule.lateness(later))))
    return timing + likeness + _OUT_OF_TURN * min(slots - 1, 2)


def _names(payee: str | None) -> tuple[str, tuple[str, ...]]:
    """As written, and without the references and dates that change from one payment to the next."""
    exact = (payee or "")[:200].casefold()
    return exact, tuple([word for word in _WORD.findall(exact.replace("_", " ")) if word not in _MONTHS])
