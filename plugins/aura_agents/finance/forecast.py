"""Where a balance is heading: pay and bills on their days, and the usual drift of all the rest in between."""

from calendar import monthrange
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from statistics import median

from msgspec import Struct

from aura_agents.finance import history, recurring
from aura_agents.finance.history import Flow
from aura_agents.finance.money import ZERO

HISTORY_DAYS = 365
_WEEK = 7
_RECENT_DAYS = 90
_FEWEST_MONTHS = 3
_UNSEEN = 2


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
    past = sorted((flow for flow in flows if 0 <= (today - flow.date).days < HISTORY_DAYS), key=lambda flow: flow.date)
    first = history.known_from(flow.date for flow in past) or today
    days = (until - today).days
    series, rest = recurring.split([flow for flow in past if flow.date >= first])
    daily = history.by_day(((flow.date, flow.change) for flow in rest), first, today)
    drift = _drift(daily, today, days)
    if daily_pace:
        drift = min(drift, -daily_pace)

    coming = (payment for one in series for payment in one.coming(today, until))
    hits_zero = today if balance <= 0 else None
    for ahead, change in enumerate(history.by_day(coming, today + timedelta(days=1), until), 1):
        balance += drift + change
        if hits_zero is None and round(balance, 2) <= 0:
            hits_zero = today + timedelta(days=ahead)

    doubts = [_doubt(daily, days, drift), *(one.doubt(today, until) for one in series)]
    below, above = (sum((doubt**2 for doubt in side), ZERO).sqrt() for side in zip(*doubts, strict=True))
    return Forecast(_cents(balance), _cents(balance - below), _cents(balance + above), hits_zero)


def _drift(daily: Sequence[Decimal], today: date, days: int) -> Decimal:
    """The everyday change in a day. Medians ignore windfalls and splurges, and a mean of three is steadier than one."""
    recent = daily[-_RECENT_DAYS:]
    views = [_median_day(daily, _WEEK), _median_day(recent, days)]
    same_days = [sum(daily[start : start + days], ZERO) for start in _same_day_in_past_months(today, len(daily))]
    if days and len(same_days) >= _FEWEST_MONTHS:
        views.append(median(same_days) / days)
    return sum(views, ZERO) / len(views)


def _doubt(daily: Sequence[Decimal], days: int, drift: Decimal) -> tuple[Decimal, Decimal]:
    """How far below and above the drift `days` everyday changes can add up."""
    run = _run(daily, days)
    sums = history.running_sums(daily, run)
    # A short history shows less than the whole spread, and leaves the drift itself in doubt.
    widening = (Decimal(days) / run * (1 + Decimal(_UNSEEN * days) / len(daily))).sqrt()
    low, high = (history.quantile(sums, share) - drift * run for share in (0.1, 0.9))
    return max(-low, ZERO) * widening, max(high, ZERO) * widening


def _median_day(daily: Sequence[Decimal], days: int) -> Decimal:
    run = _run(daily, max(days, _WEEK))
    return median(history.running_sums(daily, run)) / run


def _run(daily: Sequence[Decimal], days: int) -> int:
    """As near to `days` as leaves one windfall in few of the runs."""
    return max(min(days, len(daily) // 3), 1)


def _same_day_in_past_months(today: date, days_known: int) -> Iterator[int]:
    """The index of each one's morrow, among the days known up to today."""
    end = today.replace(day=1) - timedelta(days=1)
    while (start := days_known - (today - end.replace(day=min(today.day, end.day))).days) >= 0:
        yield start
        end = end.replace(day=1) - timedelta(days=1)


def _cents(amount: Decimal) -> Decimal:
    return round(amount, 2) + 0  # never -0.00
