"""Turns each kind of signal into a ledger entry. Parsers are imported late: compiling them would slow every start."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, time
from decimal import Decimal
from functools import lru_cache

import msgspec

import aura
from aura_agents.finance import money
from aura_agents.finance.ledger import payments
from aura_agents.finance.ledger.categories import FEES, OTHER, category_of
from aura_agents.finance.ledger.payments import Source
from aura_agents.finance.parsing.patterns import regex
from aura_agents.finance.report import Fill, Report

_LONGEST_PAYEE = 120
_LONGEST_NAME = 300
_SENDER_ROUTING = regex(r"^[A-Z]{2}-|-[A-Z]$")  # in AD-HDFCBK-S, only the middle names the bank
_DOMAIN = regex(r"@([\w.-]+)")
# By an app's name or its package.
_PAYMENT_APP = regex(
    r"(?<![a-z])(?:g ?pay|google pay|paisa|phonepe|paytm|bhim|npci|cred|dreamplug|amazon pay|mobikwik|freecharge"
    r"|payzapp|navi|jupiter|fampay|slice|onecard|super\.?money|yono|imobile|paypal|wallet|revolut|monzo|upi)(?![a-z])"
    r"|bank"
)
_SMS_APP = regex(r"(?<![a-z])(?:messages|messaging|sms|mms|truecaller)(?![a-z])")
_BANK_HEADER = regex(r"(?:[A-Z]{2}-)?[A-Z][A-Za-z]{2}[A-Z][A-Za-z]{2}(?:-[A-Z])?|.* (?:Bank|Cards?)")
_BANK_DOMAIN = regex(
    r"(?<!food)(?<!blood)(?<!world)bank(?:\.|of|ing)|banco|banque|creditunion|fcu\.|(?<![a-z])(?:bank[a-z]{0,12}"
    r"|sbi|sbicard|kotak|indusind|hsbc|dbs|citi|sc|pnb|americanexpress|aexp|bobcard|getonecard|sliceit|jupiter|fi"
    r"|chase|capitalone|wellsfargo|discover|bofa|pnc|ally|usaa|truist|chime|sofi|navyfederal|schwab|synchrony"
    r"|rbc|td|bmo|cibc|tangerine|interac|barclays|barclaycard|natwest|rbs|halifax|nationwide|santander|monzo|revolut"
    r"|n26|ing|bunq|wise|aib|anz|nab|westpac|asb|bnz|ocbc|uob|uobgroup|posb|cimb|maybank2u|bpi|bdo|emiratesnbd|adcb"
    r"|mashreq|fnb|absa|capitec|kuda|kcbgroup|hbl)\."
)
_REFUND = regex(
    r"(?<![a-z])(?:refund(?:ed)?|rfnd|returned|revers(?:al|ed)|rev|rvsl|chargeback)(?![a-z])", re.IGNORECASE
)


def entries_of(signals: Sequence[aura.Signal], ctx: aura.Context) -> list[payments.Entry]:
    """Oldest first."""
    apps = {signal.app for signal in signals if isinstance(signal, aura.Notification)}
    chats = {app for app in apps if not any(_kind_of_app(app[:_LONGEST_NAME]))}  # most signals are theirs
    entries = [_entry_of(signal, ctx) for signal in signals if getattr(signal, "app", None) not in chats]
    return sorted(filter(None, entries), key=lambda entry: entry.ts)


def _entry_of(signal: aura.Signal, ctx: aura.Context) -> payments.Entry | None:
    source, sender, report = _read(signal, ctx.fill if ctx.settings["ask_model"] else None)
    if report is None:
        return None
    ts = datetime.combine(signal.ts.date(), time(), ctx.tz) if report.is_of_yesterday else signal.ts
    reference = _reference_hash(report.reference, ctx) if report.reference else None
    teller = _short_hash(sender if source == "sms" else f"{source} {sender}", ctx)
    by_name = category_of(report.merchant)
    return payments.Entry(
        key=ctx.hash(msgspec.json.encode(signal).decode()),
        ts=ts.astimezone(UTC).replace(microsecond=ts.microsecond // 1000 * 1000),  # as the store keeps it
        date=ts.date(),
        sources=(source,),
        tellers=(teller,),
        amount=report.amount,
        currency=report.currency,
        direction=report.direction,
        merchant=report.merchant,
        # A school's fees are not a bank's.
        category=by_name if report.category == FEES and by_name != OTHER else report.category or by_name,
        is_refund=report.is_refund,
        is_from_file=source == "statement" and (signal.id or "").startswith("bank-"),
        account_last4=report.account_last4,
        other_last4=report.other_last4,
        instrument=report.instrument,
        bank=teller if source == "sms" and sender else None,
        balance=report.balance,
        balance_currency=report.balance_currency,
        reference=None if source == "receipt" else reference,
        order_reference=reference if source == "receipt" else None,
    )


def read_sms(sender: str, text: str, *, from_payment_app: bool = False, fill: Fill | None = None) -> Report | None:
    from aura_agents.finance.parsing import sms

    return sms.parse(sender, text, from_payment_app=from_payment_app, fill=fill)


def _alert(sender: str, text: str, *, from_payment_app: bool = False, fill: Fill | None = None) -> Report | None:
    from aura_agents.finance.parsing import billing

    return read_sms(sender, billing.in_billed_currency(text), from_payment_app=from_payment_app, fill=fill)


def read_receipt(sender: str, subject: str, text: str) -> Report | None:
    from aura_agents.finance.parsing import receipts

    return receipts.parse(sender, subject, text)


def check_sum(name: str, value: Decimal) -> None:
    if not value.is_finite() or value.copy_abs() >= money.TOO_LARGE:
        raise aura.InputError(f"`{name}` must be a finite number of at most 15 digits before the point")


def _read(signal: aura.Signal, fill: Fill | None) -> tuple[Source, str, Report | None]:
    """The kind of source, who it was, and what it said."""
    if isinstance(signal, aura.Notification):
        return "app", signal.app, None if signal.outgoing else _notification(signal)
    if isinstance(signal, aura.Sms):
        bank = _SENDER_ROUTING.sub("", signal.sender.strip().upper())
        return "sms", bank, _alert(signal.sender, signal.text, fill=fill)
    if isinstance(signal, aura.Transaction):
        return "statement", "", _statement_row(signal)
    if isinstance(signal, aura.Email) and not signal.outgoing:
        return read_mail(signal)
    return "app", "", None


def _notification(note: aura.Notification) -> Report | None:
    """Anyone can write "Rs 500 debited" in a chat, so only payment apps and banks' SMS are believed."""
    shows_sms, makes_payments = _kind_of_app(note.app[:_LONGEST_NAME])
    if shows_sms and _BANK_HEADER.fullmatch(note.sender[:_LONGEST_NAME]):
        return _alert(note.sender, note.text)
    if not makes_payments:
        return None
    # The title may hold the news, or only the name of the app or of the other person.
    report = _alert("", f"{note.sender[:_LONGEST_NAME]}\n{note.text}", from_payment_app=True)
    return report if report and (report.merchant or report.instrument) else None


@lru_cache(maxsize=256)
def _kind_of_app(name: str) -> tuple[bool, bool]:
    """Whether it shows SMS, and whether it makes payments."""
    return bool(_SMS_APP.search(name.casefold())), bool(_PAYMENT_APP.search(name.casefold()))


def read_mail(mail: aura.Email) -> tuple[Source, str, Report | None]:
    from aura_agents.finance.parsing import bank_mail, markup, receipts

    domain = "".join(_DOMAIN.findall(mail.sender[:_LONGEST_NAME].lower())[-1:])
    if receipts.is_hearsay(mail.sender, mail.subject, (*mail.to, *mail.cc)):
        return "mail", domain, None
    text = markup.visible_text(mail.text)
    if _BANK_DOMAIN.search(domain) or bank_mail.speaks_as_a_bank(mail.sender, mail.subject, text):
        return "mail", domain, bank_mail.parse(mail.subject, text)
    return "receipt", domain, receipts.read(mail.sender, mail.subject, text, mail.json_ld)


def _statement_row(row: aura.Transaction) -> Report:
    check_sum("amount", row.amount)
    check_sum("balance", row.balance or money.ZERO)
    last4 = (row.account_last4 or "").strip()[-4:] or None
    narration = " ".join((row.payee or "").split())[:_LONGEST_NAME]
    name = reference = None
    if not narration.replace(" ", "").isalpha():
        from aura_agents.finance.parsing import parties

        name, reference = parties.narrated(narration)
    return Report(
        amount=money.exact(row.amount),
        currency=money.currency_code(row.currency),
        direction=row.direction,
        merchant=name or narration[:_LONGEST_PAYEE] or None,
        is_refund=row.direction == "credit" and _REFUND.search(narration) is not None,
        account_last4=last4,
        instrument="account" if last4 else None,
        balance=None if row.balance is None else money.exact(row.balance),
        reference=reference,
    )


def _reference_hash(reference: str, ctx: aura.Context) -> str:
    is_upi = len(reference) == 12 and reference.isdigit()
    return (payments.UPI_MARK if is_upi else "") + _short_hash(reference, ctx)


def _short_hash(text: str, ctx: aura.Context) -> str:
    return ctx.hash(text)[:16]
