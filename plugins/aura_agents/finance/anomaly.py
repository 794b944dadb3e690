"""Whether the last three days' spending is both far above this person's usual and rare for them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, timedelta, tzinfo
from decimal import Decimal

from msgspec import Struct

from aura_agents.finance import history, netting, recurring
from aura_agents.finance.history import Flow
from aura_agents.finance.ledger import Entry
from aura_agents.finance.money import ZERO, exact

WINDOW_DAYS = 3
_BASELINE_DAYS = range(14, 91)
_FEWEST_SPENDING_DAYS = 4
_TIMES_USUAL = 3
_TIMES_USUAL_EACH_DAY = Decimal("1.5")
_TIMES_USUAL_WHEN_PAYING = 2
_COMPARABLE = Decimal("0.8")  # an earlier window with this share of the spending was much the same
_HABIT_DAYS = 21  # what comes more often than this is a habit
_BILL_SLACK = Decimal("1.25")


class Usual(Struct, frozen=True):
    """Three days' spending as a rule, and the range that holds eight windows in ten."""

    spent: Decimal
    low: Decimal
    high: Decimal


class Spending(Struct, frozen=True, kw_only=True):
    """Three days in one currency. `usual` is None while there is too little history."""

    currency: str
    last_day: date
    spent: Decimal
    debits: int
    categories: dict[str, int]
    usual: Usual | None = None
    is_anomaly: bool = False
    days_compared: int = 0

    @property
    def ratio(self) -> float:
        return float(self.spent / self.usual.spent) if self.usual else 0.0


def flow_of(entry: Entry, zone: tzinfo) -> Flow:
    day = entry.ts.astimezone(zone).date()
    return Flow(date=day, payee=entry.merchant, direction=entry.direction or "debit", amount=entry.amount)


def assess(entries: Sequence[Entry], currency: str, today: date, zone: tzinfo) -> Spending:
    """`entries` are in order. Those after `today` count only if they undo a payment."""
    opens = today - timedelta(days=WINDOW_DAYS - 1)
    spends = [
        entry
        for entry in netting.spends(entries)
        if entry.currency == currency and entry.amount and entry.ts.astimezone(zone).date() <= today
    ]
    debits = [flow_of(entry, zone) for entry in spends]
    recent = [entry for entry, flow in zip(spends, debits, strict=True) if flow.date >= opens]
    spent = sum((entry.amount for entry in recent), ZERO)

    active = [entry.ts.astimezone(zone).date() for entry in entries if entry.currency == currency and entry.direction]
    first = min(history.known_from(active) or today, opens)
    usual = _usual(_by_day(debits, first, today)[:-WINDOW_DAYS][-_BASELINE_DAYS[-1] :])
    is_anomaly = False
    if usual and spent >= _TIMES_USUAL * usual.spent:
        daily = _by_day(_without_bills(debits, usual.spent), first, today)
        # Beside nothing but bills, as in a currency used only for subscriptions, any small purchase would be rare.
        if sum(map(bool, daily[:-WINDOW_DAYS])) < _FEWEST_SPENDING_DAYS:
            daily[:-WINDOW_DAYS] = _by_day(debits, first, today)[:-WINDOW_DAYS]
        is_anomaly = _is_rare(daily, usual)
    return Spending(
        currency=currency,
        last_day=today,
        spent=exact(spent),
        debits=len(recent),
        categories=dict(Counter(entry.category for entry in recent).most_common()),
        usual=usual,
        is_anomaly=is_anomaly,
        days_compared=(opens - first).days,
    )


def daily_pace(entries: Sequence[Entry], today: date, zone: tzinfo) -> Decimal:
    """That of the three days up to `today`, without bills, or one purchase that outweighs the rest."""
    debits = _without_bills([flow_of(entry, zone) for entry in netting.spends(entries)])
    amounts = [flow.amount for flow in debits if 0 <= (today - flow.date).days < WINDOW_DAYS]
    spent, largest = sum(amounts, ZERO), max(amounts, default=ZERO)
    return (spent - largest if 2 * largest > spent else spent) / WINDOW_DAYS


def _by_day(debits: Sequence[Flow], first: date, last: date) -> list[Decimal]:
    return history.by_day(((flow.date, flow.amount) for flow in debits), first, last)


def _without_bills(debits: Sequence[Flow], large: Decimal | None = None) -> list[Flow]:
    """Rent is large every month, and is no surprise.

    Given what is `large`, a series that varies and is small or frequent stays in, as plain shopping.
    """
    bills, rest = recurring.split(debits)
    for bill in bills:
        amount = bill.amount
        may_be_shopping = large is not None and (amount < large or bill.schedule.period < _HABIT_DAYS)
        rest += [
            flow
            for flow in bill.payments
            if flow.amount > _BILL_SLACK * amount or (flow.amount != amount and may_be_shopping)
        ]
    return rest


def _usual(daily: Sequence[Decimal]) -> Usual | None:
    if len(daily) not in _BASELINE_DAYS or sum(map(bool, daily)) < _FEWEST_SPENDING_DAYS:
        return None
    sums = history.running_sums(daily, WINDOW_DAYS)
    # The median shrugs off one large payment, but says nothing of someone who seldom pays.
    usual = history.quantile(sums, 0.5) if history.quantile(sums, 0.25) else sum(sums, ZERO) / len(sums)
    low, high = history.quantile(sums, 0.1), history.quantile(sums, 0.9)
    return Usual(exact(max(round(usual, 2), Decimal("0.01"))), exact(low), exact(high))


def _is_rare(daily: Sequence[Decimal], usual: Usual) -> bool:
    """By its sum, or by staying high for all three days, which a few large purchases in the past do not make common."""
    earlier, window = daily[:-WINDOW_DAYS], daily[-WINDOW_DAYS:]
    if sum(window) < _TIMES_USUAL * usual.spent:
        return False
    windows = [earlier[start : start + WINDOW_DAYS] for start in range(len(earlier) - WINDOW_DAYS + 1)]
    # For someone who pays once a week, an ordinary payment is nearly three times the usual.
    paying = [sum(other, ZERO) for other in windows if any(other)]
    if paying and sum(window) < _TIMES_USUAL_WHEN_PAYING * history.quantile(paying, 0.5):
        return False
    as_large = [sum(other) >= _COMPARABLE * sum(window) for other in windows]
    if _separate(as_large) <= 1:
        return True
    as_steady = (
        large and min(other) >= _COMPARABLE * min(window) for large, other in zip(as_large, windows, strict=True)
    )
    is_sustained = min(window) >= _TIMES_USUAL_EACH_DAY * usual.spent / WINDOW_DAYS
    return is_sustained and _separate(as_steady) <= len(earlier) // _HABIT_DAYS


def _separate(matches: Iterable[bool]) -> int:
    """How many of the matching windows do not overlap."""
    count, free_from = 0, 0
    for start, is_match in enumerate(matches):
        if is_match and start >= free_from:
            count, free_from = count + 1, start + WINDOW_DAYS
    return count
