"""Payments in the memory graph: one Transaction node for each, however many messages told of it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Literal

import msgspec
from msgspec import Struct

import aura
from aura_agents.finance.categories import OTHER, category_of, words_of
from aura_agents.finance.money import Direction
from aura_agents.finance.report import Instrument

Source = Literal["sms", "receipt", "statement"]

# How far apart two reports of one payment can be.
_STATEMENT_LAG = timedelta(days=3)
_RECEIPT_LAG = timedelta(hours=12)
_SAME_DAY = timedelta(days=1)  # a statement's row may have a date and no time
_UNNAMED_LAG = timedelta(hours=2)
_RESEND_LAG = timedelta(minutes=30)
_ALIAS_LAG = timedelta(minutes=10)  # a bank may know a shop only by its company's or its gateway's name
_FILLER = frozenset({"the", "and", "india", "pvt", "ltd", "limited", "private", "inc", "com", "www", "upi", "pay"})


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A payment, or with no `direction` a balance alone. `bank` and the references are keyed hashes."""

    key: str
    ts: datetime
    order: int = 0  # among entries of one instant, as a statement's rows of one day are
    sources: tuple[Source, ...]
    amount: Decimal
    currency: str
    direction: Direction | None = None
    merchant: str | None = None
    category: str = OTHER
    account_last4: str | None = None
    instrument: Instrument | None = None
    bank: str | None = None
    balance: Decimal | None = None
    balance_currency: str | None = None
    reference: str | None = None
    order_reference: str | None = None


def entries(since: datetime, until: datetime, ctx: aura.Context) -> list[Entry]:
    """Those in [since, until), oldest first, with times in UTC."""
    nodes = ctx.recall("Transaction", since=since, until=until)
    found = [msgspec.convert({**node.data, "key": node.key, "ts": node.ts.astimezone(UTC)}, Entry) for node in nodes]
    return sorted(found, key=lambda entry: (entry.ts, entry.order))


def record(arrivals: Sequence[Entry], ctx: aura.Context) -> None:
    """Adds entries, which come in time order, or folds them into those that tell of the same payment."""
    known = entries(arrivals[0].ts - _STATEMENT_LAG, arrivals[-1].ts + _STATEMENT_LAG + timedelta(seconds=1), ctx)
    at_instant = Counter(entry.ts for entry in known)
    alike: dict[object, dict[str, Entry]] = defaultdict(dict)
    for entry in known:
        alike[entry.amount, entry.currency, entry.direction][entry.key] = entry
    for arrival in arrivals:
        entry = msgspec.structs.replace(arrival, order=at_instant[arrival.ts])
        at_instant[entry.ts] += 1
        others = alike[entry.amount, entry.currency, entry.direction]
        twins = [other for other in others.values() if _is_same_payment(other, arrival)]
        if twins:
            twin = min(twins, key=lambda other: (not _names_agree(other, arrival), abs(other.ts - arrival.ts)))
            entry = _merged(twin, entry)
        others[entry.key] = entry
        _remember(entry, ctx)


def same_digits(one: str, other: str) -> bool:
    """Some banks show three digits of an account, and some four."""
    return one.endswith(other) or other.endswith(one)


def _is_same_payment(known: Entry, new: Entry) -> bool:
    """For two entries of one amount and direction."""
    apart = abs(known.ts - new.ts)
    if new.direction is None:
        return False
    if new.order_reference and new.order_reference == known.order_reference:
        return apart <= _STATEMENT_LAG
    if new.sources[0] in known.sources:
        return bool(new.reference) and new.reference == known.reference and apart <= _RESEND_LAG
    on_accounts = known.instrument == new.instrument == "account"
    if on_accounts and not same_digits(known.account_last4 or "", new.account_last4 or ""):
        return False
    from_statement = "statement" in known.sources + new.sources
    if _names_agree(known, new):
        return apart <= (_STATEMENT_LAG if from_statement else _RECEIPT_LAG)
    if not (_name_words(known) and _name_words(new)):
        return apart <= (_SAME_DAY if from_statement else _UNNAMED_LAG)
    return apart <= _ALIAS_LAG and OTHER in (known.category, new.category)


def _names_agree(one: Entry, other: Entry) -> bool:
    """Banks cut names short and run their words together."""
    first, second = _name_words(one), _name_words(other)
    if not (first and second):
        return False
    return any(
        words[0] in others or (len(words[0]) > 3 and words[0] in "".join(others))
        for words, others in ((first, second), (second, first))
    )


def _name_words(entry: Entry) -> list[str]:
    return [word for word in words_of(entry.merchant) if len(word) > 2 and word not in _FILLER]


def _merged(known: Entry, new: Entry) -> Entry:
    """A balance belongs to the moment of its report. Failing that, the bank's alert has the truest time."""
    lead, rest = sorted((known, new), key=lambda entry: (entry.balance is None, "sms" not in entry.sources))
    fields = msgspec.structs.asdict(rest) | {k: v for k, v in msgspec.structs.asdict(lead).items() if v is not None}
    merchant = known.merchant or new.merchant
    categories = [category_of(merchant), known.category, new.category]
    fields |= {
        "key": known.key,
        "sources": tuple(sorted({*known.sources, *new.sources})),
        "merchant": merchant,
        "category": next((category for category in categories if category != OTHER), OTHER),
    }
    return Entry(**fields)


def _remember(entry: Entry, ctx: aura.Context) -> None:
    data = msgspec.to_builtins(entry)
    node = aura.Node("Transaction", data.pop("key"), entry.ts, data)
    del data["ts"]
    ctx.remember(node)
    if entry.direction == "debit" and entry.merchant:
        is_person = "@" in entry.merchant and entry.category == OTHER
        key = ctx.hash(entry.merchant.casefold())
        payee = aura.Node("Person" if is_person else "Place", key, entry.ts, {"name": entry.merchant})
        ctx.remember(payee)
        ctx.link(node, "paid_to", payee)
