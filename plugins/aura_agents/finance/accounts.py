"""Each bank account's balance: the last one reported, adjusted by what moved since."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal

from msgspec import Struct

from aura_agents.finance.ledger import Entry, same_digits
from aura_agents.finance.money import ZERO

_UNNUMBERED = ""


class Account(Struct, frozen=True, kw_only=True):
    last4: str | None
    currency: str
    balance: Decimal
    reported_at: datetime
    payments: list[Entry]


def with_balances(entries: Sequence[Entry]) -> list[Account]:
    """`entries` are in order. Cards and wallets are left out: they hold a limit, or small change."""
    accounts = []
    for currency in sorted(
        {entry.balance_currency or entry.currency for entry in entries if entry.balance is not None}
    ):
        books = _books([entry for entry in entries if currency in (entry.currency, entry.balance_currency)])
        for name, book in books.items():
            balance, reported_at = ZERO, None
            for entry in book:
                if entry.balance is not None and (entry.balance_currency or entry.currency) == currency:
                    balance, reported_at = entry.balance, entry.ts
                elif entry.direction and entry.currency == currency:
                    balance += entry.amount if entry.direction == "credit" else -entry.amount
            if name is not None and reported_at:
                payments = [entry for entry in book if entry.direction and entry.currency == currency]
                accounts.append(
                    Account(
                        last4=name or None,
                        currency=currency,
                        balance=balance,
                        reported_at=reported_at,
                        payments=payments,
                    )
                )
    return accounts


def _books(entries: Sequence[Entry]) -> dict[str | None, list[Entry]]:
    """The entries by their account's digits. Those of cards and wallets are under None."""
    numbered = [entry for entry in entries if entry.instrument == "account" and entry.account_last4]
    numbers = sorted({entry.account_last4 or "" for entry in numbered}, key=lambda digits: (-len(digits), digits))
    fullest = {digits: next(other for other in numbers if same_digits(digits, other)) for digits in numbers}
    at_bank = {
        bank: _commonest(fullest[entry.account_last4 or ""] for entry in numbered if entry.bank == bank)
        for bank in {entry.bank for entry in numbered}
    }
    has_unnumbered = any(entry.instrument is None and entry.balance is not None for entry in entries)

    names: dict[str, str | None] = {}
    for entry in entries:
        if entry.instrument in ("card", "wallet", "locked"):
            names[entry.key] = None
        elif entry.instrument == "account":
            names[entry.key] = fullest.get(entry.account_last4 or "", _UNNUMBERED)
        elif entry.bank and entry.bank in at_bank:  # a debit card draws on an account at its own bank
            names[entry.key] = at_bank[entry.bank]
        elif entry.instrument == "debit_card":
            names[entry.key] = entry.account_last4 or _UNNUMBERED
        elif has_unnumbered and entry.sources != ("receipt",):
            names[entry.key] = _UNNUMBERED

    # What names no account, as a receipt does not, was most likely paid in the person's usual way.
    usual = _commonest(names.values())
    books: dict[str | None, list[Entry]] = defaultdict(list)
    for entry in entries:
        books[names.get(entry.key, usual)].append(entry)
    return books


def _commonest(names: Iterable[str | None]) -> str | None:
    return next((name for name, _ in Counter(names).most_common(1)), None)
