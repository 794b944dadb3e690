"""Whether the last three days' spending is both far above this person's usual and rare for them."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta, tzinfo
from decimal import Decimal

from msgspec import Struct

from aura_agents.finance import history
from aura_agents.finance.categories import CARD_BILL
from aura_agents.finance.history import Flow
from aura_agents.finance.ledger import Entry
from aura_agents.finance.money import ZERO, exact

WINDOW_DAYS = 3
_BASELINE_DAYS = range(14, 91)
_FEWEST_SPENDING_DAYS = 4
_TIMES_USUAL = 3
_COMPARABLE = Decimal("0.8")  # an earlier window with this share of the spending was much the same
_MOST_PRECEDENTS = 1
_BILL_SLACK = Decimal("1.25")


class Usual(Struct, frozen=True):
    """Three days' spending as a rule, and the range that holds eight windows in ten."""

    spent: Decimal
    low: Decimal
    high: Decimal
    days: int


class Spending(Struct, frozen=True, kw_only=True):
    """The last three days in one currency. `usual` is None while there is too little history."""

    currency: str
    spent: Decimal
    debits: int
    categories: dict[str, int]
    usual: Usual | None = None
    is_anomaly: bool = False
    daily_pace: Decimal = ZERO  # without monthly bills, or one purchase that outweighs the rest

    @property
    def ratio(self) -> float:
        return float(self.spent / self.usual.spent) if self.usual else 0.0


def flow_of(entry: Entry, zone: tzinfo) -> Flow:
    day = entry.ts.astimezone(zone).date()
    return Flow(date=day, payee=entry.merchant, direction=entry.direction or "debit", amount=entry.amount)


def assess(entries: Sequence[Entry], currency: str, today: date, zone: tzinfo) -> Spending:
    opens = today - timedelta(days=WINDOW_DAYS - 1)
    payments = [entry for entry in entries if entry.currency == currency and entry.direction and entry.amount]
    spends = [(flow_of(entry, zone), entry.category) for entry in _spends(payments)]
    recent = [(flow, category) for flow, category in spends if flow.date >= opens]
    spent = sum((flow.amount for flow, _ in recent), ZERO)
    counts = dict(Counter(category for _, category in recent).most_common())

    debits = [flow for flow, _ in spends]
    chosen = _without_bills(debits)
    amounts = [flow.amount for flow in chosen if flow.date >= opens]
    unbilled, largest = sum(amounts, ZERO), max(amounts, default=ZERO)
    known = history.unbroken(flow_of(entry, zone) for entry in payments)
    first = max(known[0].date if known else today, opens - timedelta(days=_BASELINE_DAYS[-1]))
    last = opens - timedelta(days=1)
    usual = _usual(history.by_day(((flow.date, flow.amount) for flow in debits), first, last))
    earlier = history.by_day(((flow.date, flow.amount) for flow in chosen), first, last)
    is_high = usual is not None and unbilled >= _TIMES_USUAL * usual.spent
    return Spending(
        currency=currency,
        spent=exact(spent),
        debits=len(recent),
        categories=counts,
        usual=usual,
        is_anomaly=is_high and _precedents(earlier, unbilled) <= _MOST_PRECEDENTS,
        daily_pace=(unbilled - largest if 2 * largest > unbilled else unbilled) / WINDOW_DAYS,
    )


def _spends(payments: Sequence[Entry]) -> list[Entry]:
    """Not a card's bill, whose purchases were counted, nor a debit that came back or went to an own account."""
    returned = {
        (entry.reference, entry.amount) for entry in payments if entry.direction == "credit" and entry.reference
    }
    return [
        entry
        for entry in payments
        if entry.direction == "debit"
        and entry.category != CARD_BILL
        and (entry.reference, entry.amount) not in returned
    ]


def _without_bills(debits: Sequence[Flow]) -> list[Flow]:
    """Rent is large every month, and is no surprise."""
    bills = history.monthly(debits)
    expected = {key: history.quantile((flow.amount for flow in flows), 0.5) for key, flows in bills.items()}
    return [flow for flow in debits if flow.amount > _BILL_SLACK * expected.get(flow.series, ZERO)]


def _usual(daily: Sequence[Decimal]) -> Usual | None:
    if len(daily) not in _BASELINE_DAYS or sum(map(bool, daily)) < _FEWEST_SPENDING_DAYS:
        return None
    sums = history.running_sums(daily, WINDOW_DAYS)
    # The median shrugs off one large payment, but says nothing of someone who seldom pays.
    usual = history.quantile(sums, 0.5) if history.quantile(sums, 0.25) else sum(sums, ZERO) / len(sums)
    low, high = history.quantile(sums, 0.1), history.quantile(sums, 0.9)
    return Usual(exact(max(round(usual, 2), Decimal("0.01"))), exact(low), exact(high), len(daily))


def _precedents(daily: Sequence[Decimal], spent: Decimal) -> int:
    """How many separate earlier windows came near `spent`."""
    count, free_from = 0, 0
    for start, total in enumerate(history.running_sums(daily, WINDOW_DAYS)):
        if start >= free_from and total >= _COMPARABLE * spent:
            count, free_from = count + 1, start + WINDOW_DAYS
    return count
