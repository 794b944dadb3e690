"""Reads bank, card and wallet alerts by their structure, with no pattern for any one bank."""

import re

from msgspec.structs import replace

from aura_agents.finance import money
from aura_agents.finance.ledger import categories
from aura_agents.finance.money import Direction, Figure
from aura_agents.finance.parsing import (
    claims,
    grammar,
    holders,
    lookalikes,
    parties,
    phrasing,
    second_opinion,
    senders,
    sums,
)
from aura_agents.finance.parsing.acknowledgements import is_acknowledgement
from aura_agents.finance.parsing.billing import HOME_CURRENCY
from aura_agents.finance.parsing.case import Case
from aura_agents.finance.parsing.holders import Holder
from aura_agents.finance.parsing.patterns import regex
from aura_agents.finance.parsing.phrasing import words
from aura_agents.finance.report import Fill, Report

_CASH = words(r"withdraw(?:n|al)|withdrew|wdl|w/d|atm(?! card|/| pending| amc| charge| fee)")
_FEE = words(r"charges|chgs?|chrgs?|fees?|penalty|amc")
_CARD_BILL = words(r"credit ?card|cc (?:bill|payment|pymt)|card (?:bill|dues)")
_OWN_TRANSFER = words(
    r"to self|self[ -]transfer|own (?:a/c|acct?|account)|sweep|(?:rd|fd|deposit) (?:a/c|acct?|account)"
)
_CARD = regex(r"card(?![a-z])", re.IGNORECASE)


def parse(sender: str, text: str, *, from_payment_app: bool = False, fill: Fill | None = None) -> Report | None:
    """A payment that took place, a balance alone, a card's word that its bill was paid, or None.

    With `fill`, the model is asked about a bank's message that names an amount and is no known look-alike.
    """
    if senders.is_never_a_bank(sender):
        return None
    original, text = text, phrasing.tidy(text)
    is_from_a_bank = from_payment_app or senders.is_a_bank(sender, text)
    if not (is_from_a_bank or senders.speaks_of_banking(text)):
        return None
    # A shop may be called anything, so its name has no say in what the message means.
    unnamed = parties.without_names(text)
    sentences = phrasing.Sentences(unnamed)
    found = sums.read(unnamed, sentences)
    if not (found.amounts or found.balance) or lookalikes.is_noise(unnamed):
        return None
    is_ruled_out = not (is_from_a_bank and found.amounts)
    if claim := claims.find(unnamed, found, sentences):
        reference, merchant = parties.reference(text), parties.counterparty(text, claim.direction)
        case = Case(
            claim=claim,
            text=unnamed,
            holder=holders.read(unnamed, claim.direction, has_balance=found.balance is not None),
            names_other_side=merchant is not None,
            is_traceable=bool(reference or found.balance),
        )
        is_hearsay = bool(sender) and not (is_from_a_bank or senders.speaks_as_a_bank(case, original))
        if is_hearsay and senders.speaks_as_a_wallet(case, original, has_balance=found.balance is not None):
            case, is_hearsay = replace(case, holder=Holder(None, "wallet", None)), False
        if is_hearsay or lookalikes.did_not_happen(case):
            is_ruled_out = True
        elif grammar.states_a_payment(case):
            if is_acknowledgement(case):
                return card_bill(claim.amount) if _CARD.search(unnamed) else None
            return _payment(case, found.balance, merchant, reference)
    if fill and not is_ruled_out and (payment := second_opinion.payment_in(text, found.amounts, fill)):
        return _on_the_models_word(*payment, text, unnamed, has_balance=found.balance is not None)
    return _balance_alone(found.balance, unnamed) if found.balance else None


def _payment(case: Case, balance: Figure | None, merchant: str | None, reference: str | None) -> Report:
    claim, holder = case.claim, case.holder
    if holder.instrument == "card":
        balance = None  # what a credit card calls its balance is a debt or a limit
    marks = [figure.currency for figure in (claim.amount, balance) if figure and figure.currency] or [HOME_CURRENCY]
    category = purpose(case.told, holder) if claim.direction == "debit" else None
    return Report(
        amount=money.exact(claim.amount.value),
        currency=marks[0],
        direction=claim.direction,
        merchant=None if category == categories.CASH else merchant,  # an ATM's place is no merchant
        category=category,
        is_refund=claim.is_refund,
        account_last4=holder.last4,
        other_last4=holder.other_last4,
        instrument=holder.instrument,
        balance=money.exact(balance.value) if balance else None,
        balance_currency=marks[-1] if marks[-1] != marks[0] else None,
        reference=reference,
    )


def _on_the_models_word(amount: Figure, direction: Direction, text: str, unnamed: str, *, has_balance: bool) -> Report:
    holder = holders.read(unnamed, direction, has_balance=has_balance)
    return Report(
        amount=money.exact(amount.value),
        currency=amount.currency or HOME_CURRENCY,
        direction=direction,
        merchant=parties.counterparty(text, direction),
        account_last4=holder.last4,
        other_last4=holder.other_last4,
        instrument=holder.instrument,
        reference=parties.reference(text),
    )


def purpose(told: str, holder: Holder) -> str | None:
    """The category of a debit, where the alert's own words give it."""
    if _FEE.search(told):
        return categories.FEES
    if _CASH.search(told):
        return categories.CASH
    if holder.instrument != "card" and _CARD_BILL.search(told):
        return categories.CARD_BILL
    return categories.TRANSFER if _OWN_TRANSFER.search(told) else None


def card_bill(amount: Figure) -> Report:
    return Report(
        amount=money.exact(amount.value),
        currency=amount.currency or HOME_CURRENCY,
        direction=None,
        category=categories.CARD_BILL,
        instrument="card",
    )


def _balance_alone(balance: Figure, text: str) -> Report | None:
    holder = holders.read(text, None, has_balance=True)
    if holder.instrument in (None, "card", "locked") or lookalikes.is_advertising(text[: balance.end]):
        return None
    return Report(
        amount=money.exact(money.ZERO),
        currency=balance.currency or HOME_CURRENCY,
        direction=None,
        account_last4=holder.last4,
        instrument=holder.instrument,
        balance=money.exact(balance.value),
        is_of_yesterday="yesterday" in text.lower(),
    )
