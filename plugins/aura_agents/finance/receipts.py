"""Reads plain-text receipts: a shop's mail with a labelled total."""

import re

from aura_agents.finance import money
from aura_agents.finance.report import Report

_LONGEST_RECEIPT = 20_000
_LONGEST_HEADER = 300
_LABEL_REACH = 60


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


# The surest label first. Each must come just before its figure.
_TOTALS = [
    re.compile(rf"\b(?:{label})(?: ?\([^)\n]{{0,24}}\))?(?: is| was| of)?[\s:.=|*-]{{0,12}}$", re.IGNORECASE)
    for label in (
        r"(?:total|amount|you|you've|you have) (?:paid|charged|debited)|charged(?: you)?|paid amount",
        r"(?:grand|order|bill|invoice|trip) total|total (?:amount|fare|bill|price|cost|payable)|net amount",
        r"(?<!sub )(?<!sub-)(?<!item )(?<!items )(?<!tax )total|payment|paid(?: (?:via|by|with|using) [a-z ]{1,20})?",
        r"(?:^|(?<=\n)|(?<=\. ))(?:amount|fare)|(?:bill|order|invoice|payment) (?:amount|value)"
        r"|your (?:order|purchase) of",
    )
]
_PAID_FOLLOWS = re.compile(r" (?:was |has been )?(?:paid|charged)\b", re.IGNORECASE)
_NOTHING_OWED = re.compile(
    r"\b(?:amount|balance|total) due[ :]{0,3}(?:[₹$€£]|[a-z]{2,3}\.? ?)?0(?:[.,]00)?(?![.,]?\d)", re.I
)
_BARE_TOTAL = re.compile(rf"\((?P<mark>[A-Z]{{3}}|Rs\.?|[₹$€£])\)[ :]{{1,3}}(?={money.NUMBER})")
_PURCHASE = _words(r"receipt|order(?:ed)?|invoice|paid|payment|purchase|charged|booking|trip|ride|riding")
_NOT_PAID = _words(
    r"(?:amount|payment|balance|total|is) due|due (?:on|by|date)|unpaid|overdue|pay now|please pay|in your (?:cart|bag)"
    r"|will be (?:charged|debited|billed)|payment (?:has )?(?:failed|declined|unsuccessful|pending)"
    r"|(?:has been|was) (?:cancell?ed|refunded|declined)|paid you|sent you|you(?:'ve| have)? received"
    r"|(?:credit )?card (?:bill|statement)|towards your (?:\w{1,12} ){0,3}card|(?:cash|pay) on delivery"
    r"|(?:please|kindly|(?:can|could|would) you(?: please)?) (?:approve|pay|reimburse|transfer|settle)"
)
_NOT_A_RECEIPT = _words(
    r"^(?:re|fwd?)(?=:)|refund\w{0,2}|cancel\w{0,6}|failed|declined|shipped|dispatched|out for delivery|arriving|cart"
    r"|quot(?:e|ation)|estimate|statement|reminder|due|payslip|salary|payout|sale|offers?|cashback|\d{1,2}% off"
)
_ADDRESS = re.compile(r"@([a-z0-9.-]{1,100})", re.IGNORECASE)
_ORDER_ID = re.compile(r"\b(?:order|invoice|booking)(?: id| no\.?| number)?[ :#]{1,3}([a-z]{0,4}\d[\w-]{4,30})", re.I)
_PEOPLES_MAIL = frozenset({"gmail", "googlemail", "yahoo", "outlook", "hotmail", "live", "icloud", "protonmail"})
_SUFFIXES = frozenset({"co", "com", "net", "org", "gov", "ac", "edu"})


def parse(sender: str, subject: str, text: str) -> Report | None:
    subject, sender = money.plain_text(subject[:_LONGEST_HEADER]), sender[:_LONGEST_HEADER]
    merchant = _merchant(sender)
    if _NOT_A_RECEIPT.search(subject) or (merchant or "").lower() in _PEOPLES_MAIL:
        return None
    text = f"{subject}\n{money.plain_text(text[:_LONGEST_RECEIPT])}"
    text = _BARE_TOTAL.sub(r": \g<mark> ", _NOTHING_OWED.sub("", text))  # "Total (INR): 420" marks its label
    if not _PURCHASE.search(text) or _NOT_PAID.search(text):
        return None
    leads = [(text[max(figure.start - _LABEL_REACH, 0) : figure.start], figure) for figure in money.figures(text)]
    # Of equal labels the last wins, since a total follows its parts.
    total = next((figure for label in _TOTALS for lead, figure in reversed(leads) if label.search(lead)), None)
    total = total or next((figure for _, figure in leads if _PAID_FOLLOWS.match(text, figure.end)), None)
    if total is None or total.currency is None or total.value <= 0:
        return None
    order = _ORDER_ID.search(text)
    return Report(
        amount=money.exact(total.value),
        currency=total.currency,
        direction="debit",
        merchant=merchant,
        reference=order[1].upper() if order else None,
    )


def _merchant(sender: str) -> str | None:
    """The shop's name in its domain: Amazon for auto-confirm@mail.amazon.co.uk."""
    address = _ADDRESS.search(sender)
    if address is None:
        return sender.strip()[:60] or None
    labels = [label for label in address[1].lower().strip(".").split(".")[:-1] if label]
    if len(labels) > 1 and labels[-1] in _SUFFIXES:
        labels.pop()
    return labels[-1].capitalize() if labels else None
