"""Money in and out by day."""

from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from itertools import accumulate
from operator import sub
from typing import Protocol, TypeVar

from msgspec import Struct

from aura_agents.finance.money import ZERO, Direction

_LONGEST_SILENCE_DAYS = 35

_Number = TypeVar("_Number", Decimal, float)


class Payment(Protocol):
    """A ledger's entry or a `Flow`."""

    @property
    def date(self) -> date: ...
    @property
    def payee(self) -> str | None: ...
    @property
    def direction(self) -> Direction | None: ...
    @property
    def amount(self) -> Decimal: ...


class Flow(Struct, frozen=True, kw_only=True):
    """A payment as the forecasting tool is given it."""

    date: date
    payee: str | None = None
    direction: Direction
    amount: Decimal


def change(payment: Payment) -> Decimal:
    return payment.amount if payment.direction == "credit" else -payment.amount


def known_from(days: set[date]) -> date | None:
    """The end of the last long silence, which is missing history and not thrift."""
    resumed = None
    for day in sorted(days, reverse=True):
        if resumed and (resumed - day).days > _LONGEST_SILENCE_DAYS:
            break
        resumed = day
    return resumed


def paid_by_day(payments: Iterable[Payment], first: date, last: date) -> list[Decimal]:
    """What went out, less what came in."""
    start = first.toordinal()
    totals = [ZERO] * (last.toordinal() - start + 1)
    for payment in payments:
        if first <= (day := payment.date) <= last:
            totals[day.toordinal() - start] += -payment.amount if payment.direction == "credit" else payment.amount
    return totals


def running_sums(totals: Sequence[Decimal], days: int) -> list[Decimal]:
    """The sum of each run of `days` days."""
    so_far = list(accumulate(totals, initial=ZERO))
    return list(map(sub, so_far[days:], so_far))


def quantile(ordered: Sequence[Decimal], share: float) -> Decimal:
    """One of the values, the lower where two are as near."""
    return ordered[int(share * (len(ordered) - 1) + 0.499)]


def median(values: Iterable[_Number]) -> _Number:
    """The standard library's would bring `random` and `fractions` into the host's memory."""
    ordered = sorted(values)
    middle, is_odd = divmod(len(ordered), 2)
    return ordered[middle] if is_odd else (ordered[middle - 1] + ordered[middle]) / 2
