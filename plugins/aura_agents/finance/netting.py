"""Which debits are spending, and how much of each."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal

import msgspec

from aura_agents.finance import merchants
from aura_agents.finance.categories import CARD_BILL, OTHER, TRANSFER
from aura_agents.finance.ledger import Entry, references_differ, same_digits

_TRANSFER_LAG = timedelta(hours=2)  # NEFT settles in half-hourly batches
_DATED_TRANSFER_LAG = timedelta(days=1)
_CARD_BILL_LAG = timedelta(days=3)
_REFUND_LAG = timedelta(days=60)
_EARLY_REPORT = timedelta(days=1)  # a row without a time stands before that day's alerts
_UNSORTED = (OTHER, "bills")  # where a card's bill lands if the bank names only the gateway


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
        equals = [debit for debit in by_amount[entry.currency, entry.amount] if left[debit.key] == debit.amount]
        if match := _other_leg(entry, equals) or _purchase(entry, equals, by_name, left):
            left[match.key] -= entry.amount

    return [
        debit if left[debit.key] == debit.amount else msgspec.structs.replace(debit, amount=left[debit.key])
        for debit in debits
        if left[debit.key] and debit.category not in (CARD_BILL, TRANSFER) and not _names_own_account(debit, own)
    ]


def _names_own_account(debit: Entry, own: set[str]) -> bool:
    """Unless its digits are those of the paying account, as a stranger's may be."""
    other = debit.other_last4
    return other is not None and any(same_digits(other, digits) for digits in own - {debit.account_last4})


def _other_leg(arrival: Entry, equals: Sequence[Entry]) -> Entry | None:
    """The debit whose money arrived in another of the person's accounts, paid their card, or simply came back."""
    legs = [debit for debit in equals if _is_other_leg(debit, arrival)]
    return min(
        legs, key=lambda debit: (debit.category not in (CARD_BILL, TRANSFER), abs(debit.ts - arrival.ts)), default=None
    )


def _is_other_leg(debit: Entry, arrival: Entry) -> bool:
    apart = abs(debit.ts - arrival.ts)
    if arrival.direction is None:
        return apart <= _CARD_BILL_LAG and debit.instrument != "card" and debit.category in (CARD_BILL, *_UNSORTED)
    if arrival.reference and arrival.reference == debit.reference:
        return True
    if arrival.is_refund or references_differ(debit, arrival) or not (debit.instrument and arrival.instrument):
        return False
    if arrival.instrument == "wallet":
        is_another_account = debit.instrument != "wallet"
    else:  # a card pays shops, not accounts
        is_another_account = debit.instrument == "account" and not same_digits(
            debit.account_last4 or "", arrival.account_last4 or ""
        )
    lag = _DATED_TRANSFER_LAG if "statement" in debit.sources + arrival.sources else _TRANSFER_LAG
    return (
        is_another_account
        and apart <= lag
        and debit.category in (OTHER, TRANSFER, CARD_BILL)
        and (arrival.instrument == "wallet" or _may_be_one_person(debit, arrival))
    )


def _may_be_one_person(debit: Entry, credit: Entry) -> bool:
    """Each leg of a transfer names the person, or nobody."""
    are_named = merchants.telling_words(debit.merchant) and merchants.telling_words(credit.merchant)
    return not are_named or debit.category != OTHER or merchants.agree(debit.merchant, credit.merchant)


def _purchase(
    credit: Entry, equals: Sequence[Entry], by_name: dict[object, list[Entry]], left: dict[str, Decimal]
) -> Entry | None:
    """The latest debit that a credit refunds, in whole if there is one, or else in part."""
    if credit.direction is None:
        return None

    def could_be(debit: Entry) -> bool:
        return -_EARLY_REPORT <= credit.ts - debit.ts <= _REFUND_LAG and left[debit.key] >= credit.amount

    # What a person sends is a refund only if the bank says so. What a shop sends always is.
    is_named = bool(merchants.telling_words(credit.merchant))
    if is_named and (credit.is_refund or credit.category != OTHER):
        groups = (group for group in by_name.values() if merchants.agree(group[0].merchant, credit.merchant))
        found = [debit for group in groups for debit in group if debit.currency == credit.currency and could_be(debit)]
    else:
        found = []
    if not found and credit.is_refund:
        found = [
            debit
            for debit in equals
            if could_be(debit)
            and same_digits(debit.account_last4 or "", credit.account_last4 or "")
            and not (is_named and merchants.telling_words(debit.merchant))
        ]
    return max(found, key=lambda debit: (debit.amount == credit.amount, debit.ts <= credit.ts, debit.ts), default=None)
