"""Money in and out by day, and the payments among it that come round each month."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import TypeVar

from msgspec import Struct

from aura_agents.finance.money import ZERO, Direction

_MONTH_DAYS = range(25, 37)
_PAYMENTS_COMPARED = 4
_LONGEST_SILENCE_DAYS = 35

_T = TypeVar("_T", int, Decimal)


class Flow(Struct, frozen=True, kw_only=True):
    date: date
    payee: str | None = None
    direction: Direction
    amount: Decimal

    @property
    def change(self) -> Decimal:
        return self.amount if self.direction == "credit" else -self.amount

    @property
    def series(self) -> tuple[str, str | Decimal]:
        """Payments with no payee can be told apart only by their amount."""
        return self.direction, self.payee.casefold() if self.payee else self.amount


def unbroken(flows: Iterable[Flow]) -> list[Flow]:
    """In order, from the end of the last long silence, which is missing history and not thrift."""
    ordered = sorted(flows, key=lambda flow: flow.date)
    gaps = [at for at, (a, b) in enumerate(pairwise(ordered), 1) if (b.date - a.date).days > _LONGEST_SILENCE_DAYS]
    return ordered[gaps[-1] :] if gaps else ordered


def monthly(flows: Sequence[Flow]) -> dict[object, list[Flow]]:
    """The last few payments of each series that comes about once a month. `flows` are in order."""
    series: dict[object, list[Flow]] = defaultdict(list)
    for flow in flows:
        series[flow.series].append(flow)
    latest = {key: payments[-_PAYMENTS_COMPARED:] for key, payments in series.items() if len(payments) > 1}
    return {
        key: payments
        for key, payments in latest.items()
        if all((later.date - earlier.date).days in _MONTH_DAYS for earlier, later in pairwise(payments))
    }


def by_day(amounts: Iterable[tuple[date, Decimal]], first: date, last: date) -> list[Decimal]:
    totals = [ZERO] * ((last - first).days + 1)
    for day, amount in amounts:
        if first <= day <= last:
            totals[(day - first).days] += amount
    return totals


def running_sums(totals: Sequence[Decimal], days: int) -> list[Decimal]:
    """The sum of each run of `days` days."""
    so_far = list(accumulate(totals, initial=ZERO))
    return [so_far[end] - so_far[end - days] for end in range(days, len(so_far))]


def quantile(values: Iterable[_T], share: float) -> _T:
    """One of the values, the lower where two are as near."""
    ordered = sorted(values)
    return ordered[int(share * (len(ordered) - 1) + 0.499)]
