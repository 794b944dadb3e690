"""Where a balance is heading: monthly payments on their days, and the median of all the rest in between."""

from calendar import monthrange
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal

from msgspec import Struct

from aura_agents.finance import history
from aura_agents.finance.history import Flow
from aura_agents.finance.money import ZERO

HISTORY_DAYS = 186
_WEEK = 7
_DAYS_OF_GRACE = 5  # a monthly payment that is later than this has stopped


class Forecast(Struct, frozen=True):
    """The balance on the last day, an 80% band for it, and the first day on which it is zero or less."""

    balance: Decimal
    low: Decimal
    high: Decimal
    hits_zero: date | None


def month_end(day: date) -> date:
    return day.replace(day=monthrange(day.year, day.month)[1])


def project(
    today: date, until: date, balance: Decimal, flows: Iterable[Flow], daily_pace: Decimal | None = None
) -> Forecast:
    """From the end of `today`. A `daily_pace` of spending stands in for the usual one where it is faster."""
    past = history.unbroken(flow for flow in flows if 0 <= (today - flow.date).days < HISTORY_DAYS)
    days = (until - today).days
    regular = history.monthly(past)
    rest = ((flow.date, flow.change) for flow in past if flow.series not in regular)
    drift, below, above = _everyday(history.by_day(rest, past[0].date, today) if past else [ZERO], days)
    if daily_pace:
        drift = min(drift, -daily_pace)

    coming = (payment for payments in regular.values() for payment in _coming(payments, today, until))
    hits_zero = today if balance <= 0 else None
    for ahead, change in enumerate(history.by_day(coming, today + timedelta(days=1), until), 1):
        balance += drift + change
        if hits_zero is None and round(balance, 2) <= 0:
            hits_zero = today + timedelta(days=ahead)
    return Forecast(round(balance, 2), round(balance - below, 2), round(balance + above, 2), hits_zero)


def _everyday(daily: Sequence[Decimal], days: int) -> tuple[Decimal, Decimal, Decimal]:
    """The usual change in a day, and how far below and above it `days` days can end."""
    run = max(min(max(days, _WEEK), len(daily) // 3), 1)  # short enough that one windfall is in few of the runs
    sums = history.running_sums(daily, run)
    low, middle, high = (history.quantile(sums, share) for share in (0.1, 0.5, 0.9))
    spread = (Decimal(days) / run).sqrt()
    return middle / run, (middle - low) * spread, (high - middle) * spread


def _coming(payments: Sequence[Flow], today: date, until: date) -> Iterator[tuple[date, Decimal]]:
    amount = history.quantile((payment.amount for payment in payments), 0.5)
    last = payments[-1]
    due = _a_month_after(last.date)
    if (today - due).days > _DAYS_OF_GRACE:
        return
    while due <= until:
        yield max(due, today + timedelta(days=1)), amount.copy_sign(last.change)
        due = _a_month_after(due)


def _a_month_after(day: date) -> date:
    last = month_end(month_end(day) + timedelta(days=1))
    return last if day == month_end(day) else last.replace(day=min(day.day, last.day))
