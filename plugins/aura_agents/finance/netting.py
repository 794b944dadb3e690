"""Which debits are spending, and how much of each."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal

import msgspec

from aura_agents.finance import merchants
from aura_agents.finance.categories import CARD_BILL, OTHER, TRANSFER
from aura_agents.finance.ledger import Entry, references_differ, same_digits
from aura_agents.finance.money import ZERO

_TRANSFER_LAG = timedelta(hours=2)  # NEFT settles in half-hourly batches
_DATED_TRANSFER_LAG = timedelta(days=1)
_CARD_BILL_LAG = timedelta(days=3)
_REFUND_LAG = timedelta(days=60)
_EARLY_REPORT = timedelta(days=1)  # a row without a time stands before that day's alerts
_NOT_SPENDING = (CARD_BILL, TRANSFER)
# What a statement writes around a name.
_NARRATION = frozenset(
    {"account", "acct", "savings", "saving", "saver", "current", "checking", "transfer", "tfr", "trf", "online", "from"}
    | {"card", "debit", "credit", "direct", "payment", "purchase", "refund", "refunded", "reversal", "returned"}
)


def spends(entries: Sequence[Entry]) -> list[Entry]:
    """The debits, less what came back. `entries` are in order, and so is the result.

    A card's bill is left out, since its purchases were counted, and so is a move between the person's own accounts.
    """
    own = {entry.account_last4 for entry in entries if entry.account_last4}
    debits = [entry for entry in entries if entry.direction == "debit"]
    left = {debit.key: debit.amount for debit in debits}
    by_amount: dict[object, list[Entry]] = defaultdict(list)
    by_name: dict[object, list[Entry]] = defaultdict(list)
    for debit in debits:
        by_amount[debit.currency, debit.amount].append(debit)
        by_name[debit.currency, debit.merchant].append(debit)

    for entry in entries:
        if entry.direction == "debit" or not entry.amount:
            continue
        equals = by_amount[entry.currency, entry.amount]
        if entry.direction is None:  # the card and the paying app may both say so, and mean one debit
            if bill := _nearest(entry, [debit for debit in equals if _pays_card(debit, entry)]):
                left[bill.key] = ZERO
            continue
        whole = [debit for debit in equals if left[debit.key] == debit.amount]
        leg = _nearest(entry, [debit for debit in whole if _is_other_leg(debit, entry)])
        if undone := leg or _purchase(entry, whole, by_name, left):
            left[undone.key] -= entry.amount

    return [
        debit if left[debit.key] == debit.amount else msgspec.structs.replace(debit, amount=left[debit.key])
        for debit in debits
        if left[debit.key] and debit.category not in _NOT_SPENDING and not _names_own_account(debit, own)
    ]


def _names_own_account(debit: Entry, own: set[str]) -> bool:
    """Unless its digits are those of the paying account, as a stranger's may be."""
    other = debit.other_last4
    return other is not None and any(same_digits(other, digits) for digits in own - {debit.account_last4})


def _nearest(arrival: Entry, debits: Sequence[Entry]) -> Entry | None:
    return min(
        debits, key=lambda debit: (debit.category not in _NOT_SPENDING, abs(debit.ts - arrival.ts)), default=None
    )


def _pays_card(debit: Entry, thanks: Entry) -> bool:
    """If the bank names only a gateway, the debit is of no category, or passes for any bill."""
    is_near = abs(debit.ts - thanks.ts) <= _CARD_BILL_LAG
    return is_near and debit.instrument != "card" and debit.category in (CARD_BILL, OTHER, "bills")


def _is_other_leg(debit: Entry, credit: Entry) -> bool:
    """Whether the debit's money arrived in another of the person's accounts, or came back under its reference."""
    if credit.reference and credit.reference == debit.reference:
        return True
    lag = _DATED_TRANSFER_LAG if "statement" in debit.sources + credit.sources else _TRANSFER_LAG
    if credit.is_refund or references_differ(debit, credit) or abs(debit.ts - credit.ts) > lag:
        return False
    if debit.category not in (OTHER, *_NOT_SPENDING):
        return False
    if credit.instrument == "wallet":
        return debit.instrument not in (None, "wallet")
    is_another = not same_digits(debit.account_last4 or "", credit.account_last4 or "")
    return debit.instrument == "account" and is_another and _may_be_one_person(debit, credit)


def _may_be_one_person(debit: Entry, credit: Entry) -> bool:
    """Each leg of a transfer names the person, or nobody."""
    are_named = _name(debit) and _name(credit)
    return not are_named or debit.category != OTHER or merchants.agree(_name(debit), _name(credit))


def _name(entry: Entry) -> str:
    return " ".join(word for word in merchants.telling_words(entry.merchant) if word not in _NARRATION)


def _purchase(
    credit: Entry, equals: Sequence[Entry], by_name: dict[object, list[Entry]], left: dict[str, Decimal]
) -> Entry | None:
    """The latest debit that a credit refunds, in whole if there is one, or else in part."""

    def could_be(debit: Entry) -> bool:
        return -_EARLY_REPORT <= credit.ts - debit.ts <= _REFUND_LAG and left[debit.key] >= credit.amount

    # What a known shop sends is a refund. From anyone else, the bank must say so, or it must be the very sum paid.
    name = _name(credit)
    if name and (credit.is_refund or credit.category != OTHER):
        groups = (group for group in by_name.values() if merchants.agree(_name(group[0]), name))
        found = [debit for group in groups for debit in group if debit.currency == credit.currency and could_be(debit)]
    else:
        found = [debit for debit in equals if name and _name(debit) == name and could_be(debit)]
    if not found and credit.is_refund:
        found = [
            debit
            for debit in equals
            if could_be(debit)
            and same_digits(debit.account_last4 or "", credit.account_last4 or "")
            and not (name and _name(debit))
        ]
    return max(found, key=lambda debit: (debit.amount == credit.amount, debit.ts <= credit.ts, debit.ts), default=None)
