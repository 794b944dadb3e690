"""Who is on the other side of a payment, and the reference that both sides know it by."""

import re
from collections.abc import Iterator

from aura_agents.finance.money import Direction
from aura_agents.finance.parsing.patterns import regex
from aura_agents.finance.parsing.phrasing import DATE, MONTH, words

_LONGEST_NAME = 60

_REFERENCE = regex(
    r"\b(?:ref(?:erence)?|rrn|x?utr|upi|imps|neft|rtgs|(?:txn|transaction) (?:id|no))(?:[a-z .:#/*-]|(?<=p)2){0,18}?"
    r"(?P<id>(?<![a-z])[a-z]{0,6}\d{9,22}|(?<!\d)\d{9,22})\b(?!@)",
    re.IGNORECASE,
)
_UPI_REFERENCE = regex(r"(?<![\w@])\d{12}(?![\w@])")

_ADDRESS = regex(r"[\w.-]{1,50}@[a-zA-Z]{2,20}")
_NAME_END = regex(
    r"[;,|•\n():!?]|(?<!\b[dm]r)(?<!\bms)(?<!\bmrs)(?<!\bst)(?<!\b[a-z])"
    r"\.(?: |$|(?=(?-i:[A-Z][a-z]{2}|UPI|IMPS|RRN)))"
    r"| -|-(?=(?-i:[A-Z])[a-z]{1,5}$)|-(?=[\w.]{1,40}@)| \d{9}| &(?= (?:a/c|acc|(?-i:[a-z])))"
    rf"| (?:{DATE})|(?<![a-z])(?:rs|inr|usd|eur|gbp)[.: ]{{0,2}}\d|[₹$€£]"
    r"| (?:(?P<small>on|at|to|for|with|is|as)|via|thru|through|using|from|towards|in your|was|has|have|will|dated|dt"
    r"|(?-i:in|by|of|made|done|processed|posted|initiated|received|refunded|reversed|just|today|order"
    r"|and (?:a/c|your|the|will|is|has))"
    r"|ref(?:no|erence|und)?|rrn|utr|umrn|upi|imps|neft|avl\w{0,4}|avb\w?|available|bal|balance|salary|against|info"
    r"|a/c(?= ?[x*]{2})|vide|txn|credited|debited|charged|declined|failed|successful(?:ly)?)(?![a-z@])",
    re.IGNORECASE,
)
_CAPITAL_WORD = regex(r" (?!VPA|UPI|INR|RS|YOUR|A/C)[A-Z]{2}")
_NOT_A_NAME = regex(
    # How it begins
    r"(?:your|you|an|be|on|at|to|via|from|for|with|is|loan|[fr]d|this|date|self|mob bk|net ?banking|transfer|interest"
    r"|salary|dbt|txn|transaction|payment|purchase|upi|imps|neft|rtgs|nach|cheque|chq|clg|clearing(?! corp)|payee|vpa"
    r"|ref|rrn"
    r"|utr|umrn|avl|bal|details|info|pos|ecom|atm|cdm|branch|order|reversal|refund|emi|using|merchant|amount"
    r"|folio)"
    r"(?![\w@.])(?:$|[ /-])"
    r"|(?:the|a|cash|bank|mobile|help|any|more|no|us)(?:$|[/-]| (?!(?-i:[A-Z]{2})))(?<!(?-i:The) )"
    r"|(?-i:make|reflect|avoid|know|check|view|track|convert|download|pay|get|see|stop|manage|pause|cancel|update"
    r"|inform|confirm|notify|advise|let)"
    r"\b(?!@)"
    # What it is, holds or ends with
    rf"|{DATE}|{MONTH}$|[\dx*+ .:/-]+(?:[ap]m)?(?: ist| hrs)?$|q[1-4]$|\w{{2,6}}-(?:upi|atm)|[^@]*[x*]{{2}}\d[^@]*$"
    r"|.*(?<![a-z])(?:a/c|acc?t?|account|card|wallet|beneficiary)(?![a-z@])"
    r"|.*\b(?:bank|banking|branch|charges?|fees?|premium|funds|tax|offers|(?:fund|bank) transfer|cash dep(?:osit)?"
    r"|wdl|loan|premium renewal|[cd]c \d{4})$",
    re.IGNORECASE,
)
_SCHEMES = "UPI|IMPS|NEFT|RTGS|N?ACH|ECS|POS|VPS|VIN|IPS|MMT|BIL|INF|ECOM|m?TFR|UPI TXN: "
_NARRATION = regex(
    rf"(?<![A-Za-z])(?P<scheme>{_SCHEMES})(?: ?[DC][Rr]?| Debit| Credit)? ?(?=(?P<fields>[/*:-][^\n|]{{1,120}}))"
)
_CODE = regex(
    rf"p2[amp]|[dc]r?|{_SCHEMES}|inb|inft|onl|mob|mb|ib|rev|credit|debit|e?com txn.*|inr|.*\d{{4}}.*|[^a-z]*",
    re.IGNORECASE,
)
_NUMBER_FIRST = regex(r"^\d{12}-")
_BANK_CODE = regex(r"[A-Z]{4}")
_CARD_NARRATION = regex(r"(?:POS|ECOM|PCD|VISA)[ /-](?:[\dX*]{4,19}[ /-])?(.+)")
_NAMED = {
    "debit": regex(r"(?:; ?| and (?=[A-Z]))(?:Bal\D{1,8}[\d,.]{1,20} )?([A-Za-z][^;\n]{1,60}?) credited"),
    "credit": regex(
        r"(?:^|[!,\n] ?|(?<=[a-z]{4})\. )((?:(?![a-z]{4}\. )[^\n:,!]){2,40}?) "
        r"(?:(?:has |just )?(?:sent|paid|transferred|deposited|refunded) (?:you|(?=rs|inr|[₹$€£]))"
        r"|(?:has )?(?:sent|issued) a refund|(?<=(?-i:[A-Z]) )refund of)",
        re.IGNORECASE,
    ),
}
_AFTER_THEIR_ACCOUNT = r"(?:a/c|acc?t?|account)(?: no\.?)? ?[x*\d]{4,20} (?:\(|of |- )"
_REMARK = r"(?:info|desc|description|narration)[:.-]{0,2} ?"
# The words before a name: the sure ones, and then those that begin much else.
_LEADS = {
    "debit": (
        r"(?:(?<!due )to|at|towards|payee|merchant|in favou?r of|fvg\.?|beneficiary(?=:| name))"
        r"(?: vpa| payee| merchant| beneficiary| upi id| name)?(?: ?: ?| )|@upi_|@ "
        r"|you(?: have)? (?:paid|sent) (?=(?-i:[A-Z][a-z]{2}))",
        rf"to {_AFTER_THEIR_ACCOUNT}|(?:for|on|with|by) (?:(?:pos|ecom|nach|ecs) (?=(?-i:[A-Z]{{3}})))?|{_REMARK}",
    ),
    "credit": (
        r"(?:from|by|remitter|sender)(?: vpa| upi id| beneficiary| sender| name)?(?: ?[.:] ?| )|mobile [\dx]{10}-"
        r"|linked to vpa ",
        rf"from {_AFTER_THEIR_ACCOUNT}|by (?:neft|imps|rtgs|nach) (?=(?-i:[A-Z]{{3}}))|{_REMARK}"
        r"|(?:tr?xn|transaction|purchase|order)(?: of [\w .,]{4,16})? at |for your (?=\w{2,30} order)"
        r"|(?<=\d )(?:neft|imps|rtgs) (?=(?-i:[A-Z]{3}))",
    ),
}
_LEAD_PATTERNS = {
    direction: [regex(rf"(?<![a-z])(?:{lead})", re.IGNORECASE) for lead in leads] for direction, leads in _LEADS.items()
}
_TELLING_WORD = words(r"debited|credited|spent|reversed|refunded|withdrawn|deducted|received")


def reference(text: str) -> str | None:
    match = _REFERENCE.search(text)
    return match["id"].upper() if match else None


def counterparty(text: str, direction: Direction) -> str | None:
    return next(_names(text, direction), None)


def name_at(text: str) -> str | None:
    """The name that a labelled value begins with."""
    return name if _is_a_name(name := _cut(text)) else None


def narrated(narration: str) -> tuple[str | None, str | None]:
    """The name and the reference in a statement's "UPI/DR/612694530271/ZIPLANE CABS/YESB"."""
    number = _UPI_REFERENCE.search(narration) if _NARRATION.search(narration) else None
    names = [name for match in _NARRATION.finditer(narration) for name in _fields(match)]
    if not names and (card := _CARD_NARRATION.fullmatch(narration)):
        names = [card[1]]
    names += _ADDRESS.findall(narration) if number else []
    return next(filter(_is_a_name, names), None), number[0] if number else reference(narration)


def without_names(text: str) -> str:
    """Blanks the names that stand out by their capitals, and UPI addresses. All else keeps its place."""
    for name in (counterparty(text, "debit"), counterparty(text, "credit")):
        stands_out = name and not text.isupper() and (_is_in_capitals(name) or "@" in name)
        if name and stands_out and not _TELLING_WORD.search(name):
            text = _blanked(name, text)
    return text


def _is_in_capitals(name: str) -> bool:
    return not name.islower() and all(word.isupper() or word.istitle() or not word.isalpha() for word in name.split())


def _blanked(name: str, text: str) -> str:
    start = text.find(name)
    while start >= 0:
        end = start + len(name)
        if not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
            return text[:start] + "_" * len(name) + text[end:]
        start = text.find(name, end)
    return text


def _names(text: str, direction: Direction) -> Iterator[str]:
    """The likeliest first."""
    strong, weak = _LEAD_PATTERNS[direction]
    guesses = (
        (_cut(match[1]) for match in _NAMED[direction].finditer(text)),
        (field for match in _NARRATION.finditer(text) for field in _fields(match)),
        (name for match in strong.finditer(text) if not _is_prose(name := _cut(text[match.end() :]), match[0])),
        (name for match in weak.finditer(text) if not _is_prose(name := _cut(text[match.end() :]), None)),
        (line for line in text.splitlines()[2:] if not line.islower() and line == _cut(line) and _is_a_field(line)),
    )
    return (name for names in guesses for name in names if _is_a_name(name))


def _is_a_name(name: str) -> bool:
    return len(name) > 1 and not _NOT_A_NAME.match(name)


def _is_prose(name: str, lead: str | None) -> bool:
    """Small letters are a name only where nothing but a name is likely: after "to", but not "towards"."""
    return name[:1].islower() and "@" not in name and (lead is None or lead.lower().startswith("towards"))


def _is_a_field(line: str) -> bool:
    return not (_CODE.fullmatch(line) or _TELLING_WORD.search(line) or line.startswith(("-", "Team")))


def _fields(narration: re.Match[str]) -> Iterator[str]:
    """The fields of such as "UPI/P2M/612694530271/ZIPLANE CABS" that are not codes, up to where prose resumes."""
    parts = [part.strip() for part in narration["fields"].split(narration["fields"][0])[1:]]
    for part, following in zip(parts, [*parts[1:], ""], strict=True):
        field = _cut(_NUMBER_FIRST.sub("", part))
        is_bank = narration["scheme"] == "UPI" and _BANK_CODE.fullmatch(field) and following.isdigit()
        if "@" in field or not (is_bank or _CODE.fullmatch(field)):
            yield field
        if len(field) < len(part.strip(" .+-*")):
            return


def _cut(text: str) -> str:
    """The name that `text` begins with."""
    text = text[:_LONGEST_NAME]
    if (address := _ADDRESS.match(text)) and not re.match(r"[A-Z]{3,20}-", text):
        return address[0]
    end = next((end for end in _NAME_END.finditer(text) if not _is_within_a_name(end)), None)
    return text[: end.start() if end else None].strip(" .+-*_'\"")


def _is_within_a_name(end: re.Match[str]) -> bool:
    """As in "FOOD ON WHEELS on 9 July", where the bank's own words are in small letters."""
    is_shouted = bool(end["small"]) and end[0].isupper() and not end.string.isupper()
    return is_shouted and _CAPITAL_WORD.match(end.string, end.end()) is not None
