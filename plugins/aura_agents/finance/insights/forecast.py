"""Where a balance is heading: pay and bills on their days, and the usual drift of all the rest in between."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from operator import attrgetter, neg

from msgspec import Struct

from aura_agents.finance.insights import recurring
from aura_agents.finance.ledger import history
from aura_agents.finance.ledger.history import Payment, median
from aura_agents.finance.money import HALF_A_CENT, ZERO

HISTORY_DAYS = 365
_DAY = timedelta(days=1)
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
    return date(day.year + day.month // 12, day.month % 12 + 1, 1) - _DAY


def project(today: date, until: date, balance: Decimal, payments: Iterable[Payment]) -> Forecast:
    """From the end of `today`, at the usual pace."""
    return Outlook(today, until, payments, recurring.Finder()).forecast(balance)


class Outlook:
    """What past payments say of the days from the end of `today` to the end of `until`."""

    def __init__(self, today: date, until: date, payments: Iterable[Payment], finder: recurring.Finder) -> None:
        self._today, self._until, self._days = today, until, (until - today).days
        too_old = today - HISTORY_DAYS * _DAY
        past = sorted([payment for payment in payments if too_old < payment.date <= today], key=attrgetter("date"))
        first = history.known_from({payment.date for payment in past}) or today
        self._series, rest = finder.split([payment for payment in past if payment.date >= first])
        self._daily = list(map(neg, history.paid_by_day(rest, first, today)))
        self._drift = _drift(self._daily, today, self._days)
        self._coming = [ZERO] * self._days
        for series in self._series:
            for day in series.coming(today, until):
                self._coming[(day - today).days - 1] += series.change

    def hits_zero(self, balance: Decimal, daily_pace: Decimal | None = None) -> date | None:
        """A `daily_pace` of spending stands in for the usual one where it is faster."""
        if balance <= 0:
            return self._today
        drift = min(self._drift, -daily_pace) if daily_pace else self._drift
        for ahead, change in enumerate(self._coming, 1):
            balance += drift + change
            if balance <= HALF_A_CENT:
                return self._today + ahead * _DAY
        return None

    def forecast(self, balance: Decimal) -> Forecast:
        left = sum((self._drift + change for change in self._coming), balance)
        doubts = [_doubt(self._daily, self._days, self._drift)]
        doubts += [series.doubt(self._today, self._until) for series in self._series]
        below, above = (sum((doubt**2 for doubt in side), ZERO).sqrt() for side in zip(*doubts, strict=True))
        return Forecast(_cents(left), _cents(left - below), _cents(left + above), self.hits_zero(balance))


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
    sums = sorted(history.running_sums(daily, run))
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
    end = today - today.day * _DAY
    while (start := days_known - (today - end.replace(day=min(today.day, end.day))).days) >= 0:
        yield start
        end -= end.day * _DAY


def _cents(amount: Decimal) -> Decimal:
    return round(amount, 2) + 0  # never -0.00
