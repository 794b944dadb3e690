"""Each bank account's balance: the last one reported, adjusted by what moved since."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal

from msgspec import Struct

from aura_agents.finance.ledger import history
from aura_agents.finance.ledger.payments import Entry, same_digits
from aura_agents.finance.money import ZERO
from aura_agents.finance.report import Instrument

_UNNUMBERED = ""
_RECEIPT = ("receipt",)

# All that says whose an entry is: its instrument, digits and bank, and whether only a receipt told of it.
_Origin = tuple[Instrument | None, str | None, str | None, bool]


class Account(Struct, frozen=True, kw_only=True):
    last4: str | None
    currency: str
    balance: Decimal
    reported_at: datetime
    payments: list[Entry]


def with_balances(entries: Sequence[Entry]) -> list[Account]:
    """`entries` are in order. Cards and wallets are left out: they hold a limit, or small change."""
    accounts = []
    for currency in sorted({each.balance_currency or each.currency for each in entries if each.balance is not None}):
        books = _books([entry for entry in entries if entry.currency == currency or entry.balance_currency == currency])
        accounts += [account for name, book in books.items() if (account := _account(name, currency, book))]
    return accounts


def _account(name: str, currency: str, book: Sequence[Entry]) -> Account | None:
    moved = ZERO
    for entry in reversed(book):
        if entry.balance is not None and (entry.balance_currency or entry.currency) == currency:
            return Account(
                last4=name or None,
                currency=currency,
                balance=entry.balance + moved,
                reported_at=entry.ts,
                payments=[entry for entry in book if entry.direction and entry.currency == currency],
            )
        if entry.direction and entry.currency == currency:
            moved += history.change(entry)
    return None


def _books(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """The entries by their account's digits, without those of cards and wallets."""
    origins = [(entry.instrument, entry.account_last4, entry.bank, entry.sources == _RECEIPT) for entry in entries]
    has_unnumbered = any(entry.instrument is None for entry in entries if entry.balance is not None)
    names = _names(Counter(origins), has_unnumbered=has_unnumbered)
    books: dict[str, list[Entry]] = defaultdict(list)
    for entry, origin in zip(entries, origins, strict=True):
        if (name := names[origin]) is not None:
            books[name].append(entry)
    return books


def _names(counts: Mapping[_Origin, int], *, has_unnumbered: bool) -> dict[_Origin, str | None]:
    """The account of each origin, given how many entries have it. A card or a wallet has none."""
    numbered = [
        (last4, bank, n) for (instrument, last4, bank, _), n in counts.items() if instrument == "account" and last4
    ]
    numbers = sorted({last4 for last4, _, _ in numbered}, key=lambda digits: (-len(digits), digits))
    fullest = {digits: next(other for other in numbers if same_digits(digits, other)) for digits in numbers}

    names: dict[_Origin, str | None] = {}
    for origin in counts:
        instrument, last4, bank, is_receipt = origin
        if instrument in ("card", "wallet", "locked"):
            names[origin] = None
        elif instrument == "account":
            names[origin] = fullest.get(last4 or "", _UNNUMBERED)
        elif bank and (at_bank := [(fullest[digits], n) for digits, own, n in numbered if own == bank]):
            names[origin] = _commonest(at_bank)  # a debit card draws on an account at its own bank
        elif instrument == "debit_card":
            names[origin] = last4 or _UNNUMBERED
        elif has_unnumbered and not is_receipt:
            names[origin] = _UNNUMBERED
    # What names no account, as a receipt does not, was most likely paid in the person's usual way.
    return dict.fromkeys(counts, _commonest([(name, counts[origin]) for origin, name in names.items()])) | names


def _commonest(counts: Iterable[tuple[str | None, int]]) -> str | None:
    totals: dict[str | None, int] = {}
    for name, count in counts:
        totals[name] = totals.get(name, 0) + count
    return max(totals, key=totals.__getitem__, default=None)
