"""Reads receipts, in plain text or HTML: a shop's mail with a labelled total."""

import re

from aura_agents.finance import money
from aura_agents.finance.parsing import markup
from aura_agents.finance.report import Report

_LONGEST_HEADER = 300
_LABEL_REACH = 60


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


# The surest label first. Each must come just before its figure.
_TOTALS = [
    re.compile(
        rf"\b(?:{label})(?: ?\([^)\n]{{0,24}}\))?(?: incl[a-z.]{{0,6}} (?:of )?(?:all )?[a-z]{{3,5}})?"
        r"(?: is| was| of)?[\s:.=|*-]{0,12}$",
        re.IGNORECASE,
    )
    for label in (
        r"(?:total|amount|you|you've|you have) (?:paid|charged|debited)|charged(?: you)?|paid amount|you sent",
        r"(?:grand|order|bill|invoice|trip) total|total (?:amount|fare|bill|price|cost|payable)|net (?:amount|payable)"
        r"|amount payable",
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
_UNMARKED_TOTAL = re.compile(r"\b(?:total|paid)[ :]{1,3}(?=[\d,]{1,14}\.\d\d$)", re.IGNORECASE | re.MULTILINE)
_PURCHASE = _words(r"receipt|order(?:ed)?|invoice|paid|payment|purchase|charged|booking|trip|ride|riding")
_NOT_PAID = _words(
    r"unpaid|overdue|in your (?:cart|bag|basket)|(?:balance|amount) due\W{1,3}(?:[a-z]{2,3}\W{0,2})?\d[\d,.]{0,14}"
    r"|payment (?:has )?(?:failed|declined|unsuccessful|pending)"
    r"|(?:has been|was) (?:cancell?ed|refunded|declined)|paid you|sent you|you(?:'ve| have)? received"
    r"|(?:credit )?card (?:bill|statement)|towards your (?:\w{1,12} ){0,3}card|(?:cash|pay) on delivery"
    r"|(?:please|kindly|(?:can|could|would) you(?: please)?) (?:approve|pay|reimburse|transfer|settle)"
)
_STILL_TO_PAY = _words(
    r"(?:amount|payment|balance|total|is) due|due (?:on|by|date)|pay now|please pay|will be (?:charged|debited|billed)"
    r"|pay at (?:the )?(?:hotel|property|store|counter)|complete your (?:order|purchase|payment|booking)|cod"
)
_SETTLED = _words(
    r"receipt|(?<!be )(?<!not )(?<!already )paid|(?:amount|total|we|we've|was|been) charged"
    r"|payment (?:was |is )?(?:successful|received|confirmed)"
)
_NOT_A_RECEIPT = _words(
    r"^(?:re|fwd?)(?=:)|refund\w{0,2}|cancel\w{0,6}|failed|declined|shipped|dispatched|out for delivery|arriving|cart"
    r"|quot(?:e|ation)|estimate|statement|reminder|due|payslip|salary|payout|sale|offers?|cashback|\d{1,2}% off"
    r"|(?:payment|money) request|return(?:ed)?|upcoming|will renew|renews"
)
_ADDRESS = re.compile(r"@([a-z0-9.-]{1,100})", re.IGNORECASE)
_ORDER_ID = re.compile(r"\b(?:order|invoice|booking)(?: id| no\.?| number)?[ :#]{1,3}([a-z]{0,4}\d[\w-]{4,30})", re.I)
_PEOPLES_MAIL = _words(r"gmail|googlemail|yahoo|outlook|hotmail|live|icloud|proton(?:mail)?|rediffmail|aol")
_GATEWAY = _words(
    r"razorpay|stripe|paypal|payu|cashfree|instamojo|paytm|phonepe|billdesk|ccavenue|juspay|paddle|squareup"
    r"|shopify\w{0,5}"
)
_PAYEE = re.compile(
    r"\b(?i:(?:receipt|purchase|order) from|(?:payment|paid|sent)(?: of)?(?: \S{1,4} ?[\d,.]{1,14}(?: [A-Z]{3})?)? to"
    r"|payment successful for|merchant:?)\s([A-Z][\w&'-]{1,30}(?: (?!Rs|INR)[A-Z][\w&'-]{0,30}){0,4})"
)
_SUFFIXES = frozenset({"co", "com", "net", "org", "gov", "ac", "edu"})


def parse(sender: str, subject: str, text: str) -> Report | None:
    subject, sender = money.plain_text(subject[:_LONGEST_HEADER]), sender[:_LONGEST_HEADER]
    sent_by = _sent_by(sender)
    if _NOT_A_RECEIPT.search(subject) or _PEOPLES_MAIL.fullmatch(sent_by or ""):
        return None
    text = f"{subject}\n{markup.visible_text(text)}"
    if not _PURCHASE.search(text):
        return None
    text = _BARE_TOTAL.sub(r": \g<mark> ", _NOTHING_OWED.sub("", text))  # "Total (INR): 420" marks its label
    if len(currencies := {figure.currency for figure in money.figures(text)}) == 1:
        text = _UNMARKED_TOTAL.sub(rf"\g<0>{currencies.pop()} ", text)
    leads = [(text[max(figure.start - _LABEL_REACH, 0) : figure.start], figure) for figure in money.figures(text)]
    # Of equal labels the last wins, since a total follows its parts.
    total = next((figure for label in _TOTALS for lead, figure in reversed(leads) if label.search(lead)), None)
    total = total or next((figure for _, figure in leads if _PAID_FOLLOWS.match(text, figure.end)), None)
    if total is None or total.currency is None or total.value <= 0:
        return None
    # Small print may speak of anything, such as what will be charged next month.
    is_settled = _SETTLED.search(text, 0, total.end + _LABEL_REACH) or _SETTLED.search(subject)
    if _NOT_PAID.search(text, 0, total.end + _LABEL_REACH if is_settled else len(text)):
        return None
    if not is_settled and _STILL_TO_PAY.search(text):
        return None
    order = _ORDER_ID.search(text)
    return Report(
        amount=money.exact(total.value),
        currency=total.currency,
        direction="debit",
        merchant=_behind_gateway(sender, text) if _GATEWAY.match(sent_by or "") else sent_by,
        reference=order[1].upper() if order else None,
    )


def _behind_gateway(sender: str, text: str) -> str | None:
    """A gateway sends many shops' receipts. The shop is in the text, or else in the sender's name."""
    if payee := _PAYEE.search(text):
        return payee[1].strip()
    return sender.partition("<")[0].partition(" via ")[0].strip(' "')[:60] if "<" in sender else _sent_by(sender)


def _sent_by(sender: str) -> str | None:
    """The shop's name in its domain: Amazon for auto-confirm@mail.amazon.co.uk."""
    address = _ADDRESS.search(sender)
    if address is None:
        return sender.strip()[:60] or None
    labels = [label for label in address[1].lower().strip(".").split(".")[:-1] if label]
    if len(labels) > 1 and labels[-1] in _SUFFIXES:
        labels.pop()
    return labels[-1].capitalize() if labels else None
