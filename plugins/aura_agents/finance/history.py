"""Money in and out by day."""

from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from itertools import accumulate, pairwise

from msgspec import Struct

from aura_agents.finance.money import ZERO, Direction

_LONGEST_SILENCE_DAYS = 35


class Flow(Struct, frozen=True, kw_only=True):
    date: date
    payee: str | None = None
    direction: Direction
    amount: Decimal

    @property
    def change(self) -> Decimal:
        return self.amount if self.direction == "credit" else -self.amount


def known_from(days: Iterable[date]) -> date | None:
    """The end of the last long silence, which is missing history and not thrift."""
    ordered = sorted(set(days), reverse=True)
    resumed = (day for day, before in pairwise(ordered) if (day - before).days > _LONGEST_SILENCE_DAYS)
    return next(resumed, ordered[-1] if ordered else None)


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


def quantile(values: Iterable[Decimal], share: float) -> Decimal:
    """One of the values, the lower where two are as near."""
    ordered = sorted(values)
    return ordered[int(share * (len(ordered) - 1) + 0.499)]
