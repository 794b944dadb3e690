"""Reads receipts: a shop's mail that speaks of the reader's purchase, and has a labelled total."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from aura_agents.finance import money
from aura_agents.finance.parsing import markup, orders
from aura_agents.finance.parsing.patterns import regex
from aura_agents.finance.report import Report

_LONGEST_HEADER = 300
_LABEL_REACH = 60
_OPENING = 800  # a receipt says early what it is
_MOST_RECIPIENTS = 3


def _words(pattern: str) -> re.Pattern[str]:
    return regex(rf"\b(?:{pattern})\b", re.IGNORECASE)


# The surest label first. Each must come just before its figure.
_TOTALS = [
    regex(
        rf"\b(?:{label})(?: ?\([^)\n]{{0,24}}\))?(?: incl[a-z.]{{0,6}} (?:of )?(?:all )?[a-z]{{3,5}})?"
        r"(?: is| was| of)?[\s:.=|*-]{0,12}$",
        re.IGNORECASE,
    )
    for label in (
        r"(?:total|amount|you|you've|you have) (?:paid|charged|debited)|charged(?: you"
        r"| your [a-z ]{0,16}card(?: ending(?: in)? \d{4})?)?|paid amount|you sent",
        r"(?:grand|order|bill|invoice|trip) total|total (?:amount|fare|bill|price|cost|payable)|net (?:amount|payable)"
        r"|amount payable",
        r"(?<!sub )(?<!sub-)(?<!item )(?<!items )(?<!tax )(?<!fee )total"
        r"|payment|paid(?: (?:via|by|with|using) [a-z ]{1,20})?",
        r"(?:^|(?<=\n)|(?<=\. ))(?:amount|fare)|(?:bill|order|invoice|payment) (?:amount|value)"
        r"|your (?:order|purchase) of",
    )
]
_PAID_FOLLOWS = regex(r"(?: [A-Z]{3})? (?:was |has (?:already )?been )?(?:paid|charged)\b", re.IGNORECASE)
_NO_TOTAL = regex(  # a sum in the news, or the terms of an offer
    r"\+|[ -]?(?:[mb]illion|trillion|thousand|crores?|lakhs?|m[mn]?|bl?n|mln|[bk]|off|or (?:more|above|over)"
    r"|and (?:above|up|over))\b",
    re.IGNORECASE,
)
_NOTHING_OWED = regex(
    r"\b(?:amount|balance|total) due[ :]{0,3}(?:[₹$€£]|[a-z]{2,3}\.? ?)?0(?:[.,]00)?(?![.,]?\d)", re.I
)
_BARE_TOTAL = regex(rf"\((?P<mark>[A-Z]{{3}}|Rs\.?|[₹$€£])\)[ :]{{1,3}}(?={money.NUMBER})")
_UNMARKED_TOTAL = regex(r"\b(?:total|paid)[ :]{1,3}(?=[\d,]{1,14}\.\d\d$)", re.IGNORECASE | re.MULTILINE)
_BOUGHT = r"order|purchase|payment|booking|reservation|trip|ride|tickets?|donation|subscription|renewal|recharge"
# Evidence that the reader paid: in the subject, in the opening, or beside the total.
_A_RECEIPTS_SUBJECT = _words(
    rf"e?-?receipt|your (?!next|first)(?:[\w.&'-]{{1,20}} ){{0,4}}(?:order|purchase|payment|booking|trip|ride"
    rf"|e?-?tickets?)"
    rf"|(?:{_BOUGHT})(?: \S{{1,24}}){{0,3}} (?:confirm(?:ed|ation)|success\w{{0,5}}|received|placed|complete\w?"
    rf"|processed)"
    rf"|confirmation\W{{1,3}}(?:\w{{1,12}} ){{0,2}}(?:{_BOUGHT})|^ordered|order (?:no\.? ?|number "
    rf"|#)?[a-z]{{0,4}}\d[\w-]{{3,30}}"
)
_TO_THE_BUYER = _words(
    rf"thank(?:s| you)(?: \w{{1,12}}){{0,2}},? for (?:(?:making |placing )?(?:your|an?"
    rf"|the) (?:[\w.&'-]{{1,20}} ){{0,3}}(?:{_BOUGHT})"
    r"|ordering|shopping|purchasing|buying|booking|riding|dining|paying|flying|staying|renewing)"
    rf"|your (?:[\w.&'-]{{1,20}} ){{0,3}}(?:{_BOUGHT})(?: \S{{1,24}}){{0,6}} (?:is|was|has been) (?:\w{{1,12}}ly )?"
    r"(?:confirmed|placed|received|successful|processed|complete|completed|delivered|renewed|paid)"
    rf"|(?:received|confirms|processed|got) your (?:{_BOUGHT})|(?:your|payment|sales|tax) receipt|receipt (?:from"
    rf"|for your|no|number)"
    r"|you(?:'ve| have)? (?:successfully |just )?(?:paid|placed an order|sent a payment)|order (?:confirmation"
    r"|confirmed|summary)"
)
_CHARGED_TO_THE_READER = _words(
    r"(?:total|amount) (?:paid|charged)(?! (?:by|to)\b)|paid amount|(?<!be )(?:charged|billed|debited) (?:to|from) your"
    r"|(?:we|we've|we have) charged your?|your (?:\w{1,12} ){0,3}card (?:\w{1,12} ){0,3}(?:was|has been) charged"
)
_VERBS_OF_CHARGE = ("paid", "charged", "billed", "debited")
_A_SENTENCE = _words(r"if|i|the|an?|would|about")
_THE_READER = _words(r"your?")
_A_PUBLISHER = regex(r"(?<![a-z])(?:offers?|promo\w{0,6}|deals|marketing|news(?:letters?)?|digest|editor)@", re.I)
_AN_INVOICE = _words(r"^(?:tax |your )?invoice")
_A_MACHINE = regex(r"no[_.-]?reply|do[_.-]?not[_.-]?reply|receipt|order|confirm|alert|notif", re.IGNORECASE)
_PASSED_ON = regex(r"-{2} ?(?:forwarded (?:by|message)|original message)|^begin forwarded|\bwrote:$", re.I | re.M)
_A_REPLY = regex(r" ?(?:re|fwd?) ?:", re.IGNORECASE)
_NOT_PAID = _words(
    r"unpaid|overdue|in your (?:cart|bag|basket)|(?:balance|amount) due\W{1,3}(?:[a-z]{2,3}\W{0,2})?\d[\d,.]{0,14}"
    r"|payment (?:has )?(?:failed|declined|unsuccessful|pending)"
    r"|(?:has been|was) (?:cancell?ed|refunded|declined)|paid you|sent you|you(?:'ve| have)? received"
    r"|(?<!your )(?<!monthly )(?<!credit )(?:credit )?card (?:bill|statement)|card bill"
    r"|towards your (?:\w{1,12} ){0,3}card|(?:cash|pay) on delivery"
    r"|(?:unable to|could ?n[o']t|failed to) (?:charge|process|collect|take|renew)|deposited (?:to|in|into) your"
    r"|paid to you|you sold|you earn(?!ed)|your guest|(?:buyer|customer|guest|client) (?:has )?paid|net pay"
    r"|remittance advice|shares of|you(?:'ve| have)? just received|(?:you(?:'ve| have)?|got) (?:been|got) paid"
    r"|gross pay|your (?:paycheck|payout)|your sale of|has paid (?:your )?invoice|customer has placed|on your store"
    r"|bought you|due today\W{1,3}0(?:[.,]00)?(?![.,]?\d)|(?:annual|yearly|year-end) (?:giving )?summary"
    r"|(?:please|kindly|(?:can|could|would) you(?: please)?) (?:approve|pay|reimburse|transfer|settle)"
)
_STILL_TO_PAY = _words(
    r"(?:amount|payment|balance|total|is) due|due (?:on|by|date)|pay now|please pay|will be (?:charged|debited|billed)"
    r"|pay (?:when you (?:stay|arrive|collect|pick)|on arrival|at (?:pick-?up|check-?(?:in|out)))|no prepayment"
    r"|pay later at"
    r"|pay at (?:the )?(?:hotel|property|store|counter|desk)|complete your (?:order|purchase|payment|booking)|cod"
)
_SETTLED = _words(
    r"receipt|(?<!be )(?<!not )(?<!already )paid|(?:amount|total|we|we've|was|been) charged"
    r"|payment (?:was |is )?(?:successful|received|confirmed)"
)
_NOT_A_RECEIPT = _words(
    r"refund\w{0,2}|cancel\w{0,6}|failed|declined|shipped|dispatched|out for delivery|arriving|cart"
    r"|quot(?:e|ation)|estimate|statement|reminder|due|payslip|salary|payout|sale|offers?|cashback|\d{1,2}% off"
    r"|(?:payment|money) request|return(?:ed)?|upcoming|will renew|renews|(?:purchase|work|change|court"
    r"|executive) order|expenses?|reimburse\w{0,4}"
    r"|approv(?:al|e)|(?:off|on|with) your|coupon|new order|you sold|you earn(?!ed)|your guest|(?:made|have) a sale"
    r"|trade|claim|attention"
    r"|action (?:required|needed)|payment (?:method|details|info\w{0,7})|pro ?forma|pricing"
    r"|listing|advice|executed|filled|you got paid|placed by|payment (?:is |was |has been )?scheduled|earnings"
    r"|in review|your 20\d\d (?:tax|giving|donation|year)"
)
_ADDRESS = regex(r"@([a-z0-9.-]{1,100})", re.IGNORECASE)
_ORDER_ID = regex(r"\b(?:order|invoice|booking)(?: id| no\.?| number)?[ :#]{1,3}([a-z]{0,4}\d[\w-]{4,30})", re.I)
_PEOPLES_MAIL = _words(r"gmail|googlemail|yahoo|outlook|hotmail|live|icloud|proton(?:mail)?|rediffmail|aol")
_GATEWAY = _words(
    r"razorpay|stripe|paypal|payu|cashfree|instamojo|paytm|phonepe|billdesk|ccavenue|juspay|paddle|squareup"
    r"|shopify\w{0,5}"
)
_PAYEE = regex(
    r"\b(?i:(?:receipt|purchase|order) from|(?:payment|paid|sent)(?: of)?(?: \S{1,4} ?[\d,.]{1,14}(?: [A-Z]{3})?)? to"
    r"|payment successful for|merchant:?)\s([A-Z][\w&'-]{1,30}(?: (?!Rs|INR)[A-Z][\w&'-]{0,30}){0,4})"
)
_SUFFIXES = frozenset({"co", "com", "net", "org", "gov", "ac", "edu"})


def parse(sender: str, subject: str, text: str) -> Report | None:
    return None if is_hearsay(sender, subject, ()) else read(sender, subject, markup.visible_text(text))


def is_hearsay(sender: str, subject: str, recipients: Sequence[str]) -> bool:
    """A reply, a circular, or mail from a personal address or a colleague. It tells of other people's money."""
    sender = sender[:_LONGEST_HEADER]
    sent_by = _sent_by(sender)
    if _A_REPLY.match(subject) or _PEOPLES_MAIL.fullmatch(sent_by or "") or len(recipients) > _MOST_RECIPIENTS:
        return True
    if _A_PUBLISHER.search(sender):
        return True
    is_a_colleague = any(_domain(each[:_LONGEST_HEADER]) == _domain(sender) for each in recipients)
    return is_a_colleague and not _A_MACHINE.search(sender)


def read(sender: str, subject: str, text: str, json_ld: Sequence[Mapping[str, Any]] = ()) -> Report | None:
    """`text` is what a person sees of the body."""
    subject, sender = money.plain_text(subject[:_LONGEST_HEADER]), sender[:_LONGEST_HEADER]
    sent_by = _sent_by(sender)
    if _NOT_A_RECEIPT.search(subject):
        return None
    text = f"{subject}\n{text}"
    if (stated := orders.placed(json_ld)) and not _NOT_PAID.search(text, 0, _OPENING):
        return replace(stated, merchant=stated.merchant or sent_by)
    is_titled, is_addressed = _is_titled(sender, subject, text), _TO_THE_BUYER.search(text, 0, _OPENING)
    if not (is_titled or is_addressed or _tells_of_a_charge(text)):
        return None
    text = _BARE_TOTAL.sub(r": \g<mark> ", _NOTHING_OWED.sub("", text))  # "Total (INR): 420" marks its label
    if len(currencies := {figure.currency for figure in money.figures(text)}) == 1:
        text = _UNMARKED_TOTAL.sub(rf"\g<0>{currencies.pop()} ", text)
    figures = [figure for figure in money.figures(text) if not _NO_TOTAL.match(text, figure.end)]
    leads = [(text[max(figure.start - _LABEL_REACH, 0) : figure.start], figure) for figure in figures]
    # Of equal labels the last wins, since a total follows its parts.
    total = next((figure for label in _TOTALS for lead, figure in reversed(leads) if label.search(lead)), None)
    total = total or next((figure for _, figure in leads if _PAID_FOLLOWS.match(text, figure.end)), None)
    if total is None or total.currency is None or total.value <= 0:
        return None
    line_start, line_end = text.rfind("\n", 0, total.start) + 1, f"{text}\n".find("\n", total.end)
    if _PASSED_ON.search(text, 0, total.start) or text.startswith(">", line_start):
        return None
    is_charged = _CHARGED_TO_THE_READER.search(text, max(total.start - _LABEL_REACH, 0), total.end + _LABEL_REACH)
    # People write of orders too, but in sentences, where a receipt gives its total a line.
    is_laid_out = total.start - line_start <= _LABEL_REACH and not _A_SENTENCE.search(text, line_start, total.start)
    is_personal = _A_MACHINE.search(sender) or (total.start < _OPENING and _THE_READER.search(text, 0, line_end))
    is_made_out = _A_MACHINE.search(sender) or is_laid_out
    if not (is_addressed or (is_titled and is_made_out) or (is_charged and is_personal)):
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


def _tells_of_a_charge(text: str) -> bool:
    """Most mail has none of the pattern's verbs, which are far quicker to look for."""
    lower = text.lower()
    return any(verb in lower for verb in _VERBS_OF_CHARGE) and _CHARGED_TO_THE_READER.search(text) is not None


def _is_titled(sender: str, subject: str, text: str) -> bool:
    """A shop's machine sends an invoice once it is paid, and a person sends one in order to be."""
    is_paid_invoice = _AN_INVOICE.search(subject) and (_A_MACHINE.search(sender) or _SETTLED.search(text))
    title = _A_RECEIPTS_SUBJECT.search(subject)
    if title and title[0].lower().startswith("payment r") and not _A_MACHINE.search(sender):
        return False  # a payment may be received from anyone
    return bool(title or is_paid_invoice)


def _domain(address: str) -> str:
    return "".join(_ADDRESS.findall(address.lower())[-1:]) or address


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
