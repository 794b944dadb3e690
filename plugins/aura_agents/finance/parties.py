"""Whose account an alert is about, and who is on the other side."""

import re
from collections.abc import Iterator

from aura_agents.finance.money import Direction
from aura_agents.finance.report import Instrument

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}|\d\d?(?:st|nd|rd|th)?[- /]?(?:{_MONTHS})|(?:{_MONTHS})[a-z]{{0,6}} \d"
DATE = re.compile(_DATE, re.IGNORECASE)

_HOLDING = r"a/c|acct?|account|ac|card|wallet"
_ACCOUNT = re.compile(
    rf"(?:(?<![a-z])(?:{_HOLDING})[ .:#(-]{{0,3}}(?:(?:no|number|ending|in|with)[ .:#-]{{0,3}}){{0,3}}"
    r"(?:\d{0,6}[x*.•]{1,16} ?){0,4}|(?<![a-z0-9])\d{0,6}(?:x{2,16}|\*{1,16})|\bending (?:in |with )?)"
    r"(?P<digits>\d{3,18})(?![\dx*]|[-/]\d\d[-/])",
    re.IGNORECASE,
)
_SIDE = re.compile(r"\b(your|to|from|by)\b", re.IGNORECASE)
_DEBITS_HOLDER = re.compile(
    r"\byour (?:\w{1,12} ){0,3}(?:a/c|acct?|account)[^.]{0,30} debited|debited from your", re.IGNORECASE
)
_CARD = re.compile(r"card(?![a-z])|\bcardmember", re.IGNORECASE)
_CREDIT_CARD = re.compile(r"credit ?card|\b(?:limit|lmt|outstanding)\b", re.IGNORECASE)
_DEBIT_CARD = re.compile(r"debit ?card|\batm\b|withdraw", re.IGNORECASE)
_WALLET = re.compile(  # "Use UPI Lite" is an advertisement
    r"(?<!\buse )(?<!\btry )(?:wallet|fastag|pay balance|upi lite|(?:prepaid|meal|gift|forex) card)", re.IGNORECASE
)
_CASH = re.compile(r"\bwithdraw|\batm\b", re.IGNORECASE)

_NAME_END = re.compile(
    r"[;,|\n(:!?]|(?<!\b[dm]r)(?<!\bms)(?<!\bmrs)(?<!\b[a-z])\.(?: |$|(?=(?-i:[A-Z])[a-z]{2}))"
    r"| -|-(?=(?-i:[A-Z])[a-z]{1,5}$)"
    rf"| (?:{_DATE})|(?<![a-z])(?:rs|inr|usd|eur|gbp)[.: ]{{0,2}}\d|[₹$€£]"
    r"| (?:on|at|to|via|thru|through|using|with|from|for|towards|in your|is|was|has|have|will|as|dated|dt|ref\w{0,6}"
    r"|rrn|utr|upi|imps|neft|avl\w{0,4}|avbl|available|bal|balance|salary|credited|debited|declined|failed|successful"
    r"|successfully|and (?:a/c|your))(?![a-z@])",
    re.IGNORECASE,
)
_NOT_A_NAME = re.compile(
    rf"(?:your|you|the|a|an|be|this|date|self|cash|bank|mob bk|mobile|net ?banking|transfer|interest|txn|transaction"
    rf"|payment|purchase|upi|imps|neft|rtgs|nach|ecs|cheque|chq|payee|vpa|ref|rrn|avl|bal|help|details|info)(?![\w@.])"
    rf"(?:$|(?<!the) )|{_DATE}|[\dx*+ .:-]+(?:[ap]m)?(?: ist)?$|.*(?<![a-z])(?:{_HOLDING})(?![a-z])|.*\bbank$",
    re.IGNORECASE,
)
_CODE = re.compile(r"p2[amp]|[dc]r?|upi|imps|neft|rtgs|n?ach|ecs|pos|inb|mmt|.*\d{4}.*|[^a-z]*", re.IGNORECASE)
_BANK_CODE = re.compile(r"[A-Z]{4}")
_NARRATION = re.compile(r"\b(?:UPI|IMPS|NEFT|RTGS|N?ACH|ECS|POS|VPS|VIN)(?: ?[DC][Rr]?)?(?=[/*-])([^\n|]{1,120})")
_CREDITED_NAME = re.compile(r"; (?:Bal\D{1,8}[\d,.]{1,20} )?([A-Za-z][^;\n]{1,60}?) credited")
_SENDER_NAME = re.compile(r"^([^\n.:!]{2,40}?) (?:has )?(?:sent|paid) you\b", re.IGNORECASE)
_LEADS = {
    "debit": (
        r"(?:to|at|towards|payee|merchant)(?: vpa| payee| merchant)?(?:: ?| )|@upi_|@ ",
        r"(?:for|on|with|info:?) ",
    ),
    "credit": (r"(?:from|by|remitter|sender)(?: vpa)?(?:[.:] ?| )|mobile [\dx]{10}-", r"info:? "),
}
_LEAD_PATTERNS = {
    direction: [re.compile(rf"(?<![a-z])(?:{lead})", re.IGNORECASE) for lead in leads]
    for direction, leads in _LEADS.items()
}
_LONGEST_NAME = 60


def holder(text: str, direction: Direction | None, *, has_balance: bool) -> tuple[str | None, Instrument | None]:
    """The last digits of the person's own account or card, and which of those it is."""
    others_sides = {"debit": ("to",), "credit": ("from", "by"), None: ()}[direction]
    mentions, previous_end = [], 0
    for match in _ACCOUNT.finditer(text):
        lead = text[max(previous_end, match.start() - 40) : match.start()]
        side = ["", *_SIDE.findall(lead.lower())][-1]
        mentions.append((side != "your", side in others_sides, match.start(), lead + match[0], match["digits"]))
        previous_end = match.end()
    *_, naming, digits = min(mentions, default=(text, ""))
    instrument: Instrument | None = "account" if digits else None
    if _WALLET.search(naming) or (not digits and _WALLET.search(text)):
        instrument = "wallet"
    elif _CARD.search(naming):
        is_debit = _DEBIT_CARD.search(text) or has_balance
        instrument = "debit_card" if is_debit and not _CREDIT_CARD.search(text) else "card"
    return digits[-4:] or None, instrument


def names_an_account(text: str) -> bool:
    return _ACCOUNT.search(text) is not None


def debits_holder(text: str) -> bool:
    """Whether it says in so many words that the person's own account was debited."""
    return _DEBITS_HOLDER.search(text) is not None


def counterparty(text: str, direction: Direction) -> str | None:
    """None for cash: an ATM's place is no merchant."""
    return None if direction == "debit" and _CASH.search(text) else next(_names(text, direction), None)


def without_names(text: str) -> str:
    """Blanks the names that stand out from the text by their capitals, and UPI addresses."""
    for name in (next(_names(text, "debit"), None), next(_names(text, "credit"), None)):
        if name and not text.isupper() and (name.isupper() or name.istitle() or "@" in name):
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "_", text, count=1)
    return text


def _names(text: str, direction: Direction) -> Iterator[str]:
    """The likeliest first."""
    strong, weak = _LEAD_PATTERNS[direction]
    named = _CREDITED_NAME if direction == "debit" else _SENDER_NAME
    guesses = (
        (field for match in _NARRATION.finditer(text) for field in _narrated(match[0][:3], match[1])),
        (_cut(match[1]) for match in named.finditer(text)),
        (_cut(text[match.end() :]) for match in strong.finditer(text)),
        (name for match in weak.finditer(text) if not (name := _cut(text[match.end() :])).islower() or "@" in name),
        (line for line in text.splitlines()[2:] if line.isupper() and line == _cut(line) and not _CODE.fullmatch(line)),
    )
    return (name for names in guesses for name in names if len(name) > 1 and not _NOT_A_NAME.match(name))


def _narrated(scheme: str, narration: str) -> Iterator[str]:
    """The fields of such as "/P2M/612694530271/ZIPLANE CABS" that are not codes."""
    fields = [_cut(field.strip()) for field in narration.split(narration[0])]
    for field, following in zip(fields, [*fields[1:], ""], strict=True):
        is_bank = scheme == "UPI" and _BANK_CODE.fullmatch(field) and following.isdigit()
        if "@" in field or not (is_bank or _CODE.fullmatch(field)):
            yield field


def _cut(text: str) -> str:
    text = text[:_LONGEST_NAME]
    if address := re.match(r"[\w.-]{1,50}@[a-zA-Z]{2,20}", text):
        return address[0]
    end = _NAME_END.search(text)
    return text[: end.start() if end else None].strip(" .+-*'\"")
