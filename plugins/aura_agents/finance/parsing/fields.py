"""The labelled lines and tables of a bank's mail, apart from its prose."""

import re
from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct

from aura_agents.finance import money
from aura_agents.finance.parsing.patterns import regex
from aura_agents.finance.parsing.phrasing import DATE, words

_LONGEST_VALUE = 120
_LONGEST_SUM = 22
_OF_IT = r"(?:(?:transaction|txn|trans|tran|payment|transfer|purchase) )?"
_NAME = r"(?:'s)?(?: (?:name|details))?"
_NUMBER = r"(?: (?:no\.?|number|id|ending(?: (?:in|with))?|used))?"
_LABELS = {
    "billed": r"(?:bill(?:ed|ing)|converted|home currency|local|equivalent) amount|amount billed",
    "other": r"(?:(?:total|minimum|min\.?) )?(?:amount|payment) due|(?:(?:available|total|avl\.?) )?(?:credit )?limit"
    r"|available credit|fees?|charges|exchange rate|mode|channel|branch|(?:transaction )?location",
    "amount": rf"{_OF_IT}(?:(?:debit|credit|refund|reversal|deposit|withdrawal|total|original|foreign)(?:ed)? )?"
    r"(?:amount|amt\.?)(?: (?:debited|credited|paid|spent|sent|received|refunded|reversed|withdrawn|transferred"
    r"|charged|deposited))?|transaction value|value(?! date)|sum|money (?:in|out)|you (?:paid|sent|spent|received)",
    "balance": r"(?:(?:available|avl\.?|current|new|closing|account|updated|ledger|cleared) ){0,2}bal(?:ance)?",
    "date": rf"(?:value )?{_OF_IT}(?:date(?: ?(?:&|and|/) ?time)?|time)(?: of transaction)?|when|on",
    "currency": rf"{_OF_IT}currency",
    "kind": rf"{_OF_IT}type|dr ?/ ?cr|cr ?/ ?dr|debit ?/ ?credit",
    "status": rf"{_OF_IT}status",
    "reference": rf"(?:upi |imps |neft )?{_OF_IT}(?:ref(?:erence)?\.?|rrn|utr){_NUMBER}|(?:transaction|txn) id",
    "to": rf"(?:paid|sent|transfer(?:red)?|credited) to|to(?: account)?|(?:payee|beneficiary"
    rf"|recipient)(?: account{_NUMBER}|{_NAME})",
    "from": rf"(?:received|paid|sent|debited|transfer(?:red)?) from|from(?: account)?|(?:sender|remitter|payer){_NAME}",
    "account": rf"(?:(?:credit|debit|savings) )?(?:card|account|a/c|acct){_NUMBER}(?! name)",
    "shop": rf"(?:merchant|retailer|store|vendor){_NAME}|where|at",
    "remark": rf"{_OF_IT}(?:description|narration|narrative|particulars|remarks?|info)",
}
_ANY = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _LABELS.items())
_UNIT = r"(?: ?\((?P<unit>[^)\n]{1,8})\)| in (?P<unit_too>[₹$€£]|(?-i:[A-Z]{3}|Rs\.?)))?"
_LABEL = regex(rf"(?<![\w/])(?:{_ANY})(?![\w/]){_UNIT}\*?", re.IGNORECASE)
_NEXT_LABEL = regex(rf"(?<=\S) (?=(?-i:[A-Z])){_LABEL.pattern} ?:", re.IGNORECASE)
_SEPARATOR = regex(r"[ .]*(?:[:|=]|- )[ :|-]*")
_PROSE = words(r"is|are|was|were|has|have|will|you|please")
_BARE_SUM = regex(rf"(?<![\w.,:/*-])[+-]?{money.NUMBER}(?![\w:/-]|\.\d)")
_DECIMAL_SUM = regex(r"(?<![\w.,:/*-])-?\d[\d,]{0,14}\.\d\d(?![\w:/-]|\.\d)")
_MASKED = regex(r"\S{0,8}[Xx*•]{2,16}\d{3,6}")
_WHEN = regex(rf"(?:{DATE})(?:\d?,?[ -]\d{{4}}|-\d\d)?|\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?", re.IGNORECASE)
_STATE = words(r"success\w{0,3}|completed|approved|posted|failed|declined|pending|rejected|reversed")
_KIND = words(r"debit|credit|dr|cr|purchase|refund|deposit|withdrawal")
_ABROAD = words(r"foreign|original")
_WORDS = regex(r"[^\W\d][\w&'.*@ -]{2,60}")


class Field(Struct, frozen=True):
    label: str
    value: str


class Form(Struct, frozen=True):
    """`lead` is the prose before the first sum that has a label. Of two fields with one meaning, the first is kept.

    A foreign or original amount gives way to any other.
    """

    fields: dict[str, Field]
    lead: list[str]

    def value(self, *meanings: str) -> str:
        return next((self.fields[meaning].value for meaning in meanings if meaning in self.fields), "")


def read(text: str) -> Form:
    form = Form({}, [])
    lines = [part for line in text.splitlines() for part in _parts(line.strip("|*•- "))]
    is_taken = False
    for line, following in pairwise([*lines, ""]):
        if is_taken:
            is_taken = False
            continue
        found = list(_columns(line, following))
        is_taken = bool(found)
        if not found and (label := _LABEL.match(line)):
            rest = line[label.end() :]
            separator = _SEPARATOR.match(rest)
            value = rest[separator.end() if separator else 0 :].strip()
            if not value and not _is_labelled(following):
                value, is_taken = following.lstrip(": "), True
            if value and (separator or _is_a_value(value, is_a_sum=bool(label["amount"]))):
                found = [_field(label, value)]
            is_taken = is_taken and bool(found)
        for meaning, field in found:
            if meaning != "amount" or any(money.figures(field.value)) or _BARE_SUM.match(field.value):
                earlier = form.fields.setdefault(meaning, field)
                if meaning == "amount" and _ABROAD.search(earlier.label) and not _ABROAD.search(field.label):
                    form.fields[meaning] = field
        if not found and "amount" not in form.fields:
            form.lead.append(line)
    return form


def _parts(line: str) -> Iterator[str]:
    """A line for each "Label: value" in it."""
    start = 0
    skipped = label.end() if (label := _LABEL.match(line)) else 0
    for label in _NEXT_LABEL.finditer(line, skipped):
        yield line[start : label.start()]
        start = label.start() + 1
    if line[start:]:
        yield line[start:]


def _is_labelled(line: str) -> bool:
    label = _LABEL.match(line)
    return bool(label and (label.end() == len(line) or _SEPARATOR.match(line, label.end())))


def _is_a_value(text: str, *, is_a_sum: bool) -> bool:
    """Where no colon follows the label, as in a table's row, it may only begin a sentence."""
    return (
        len(text) <= (_LONGEST_SUM if is_a_sum else _LONGEST_VALUE)
        and not _PROSE.search(text)
        and (not text[0].islower() or "@" in text or bool(_MASKED.match(text)))
    )


def _field(label: re.Match[str], value: str) -> tuple[str, Field]:
    meaning = next(name for name in _LABELS if label[name])
    if (unit := label["unit"] or label["unit_too"]) and _BARE_SUM.match(value):
        value = f"{unit.removeprefix('in ')} {value}"
    return meaning, Field(label[0], value[:_LONGEST_VALUE])


def _columns(headings: str, row: str) -> Iterator[tuple[str, Field]]:
    """A row under its headings. Mail's text keeps no borders between cells, so each is known by its form."""
    labels = list(_LABEL.finditer(headings))
    is_mostly_labels = 2 * sum(len(label[0]) for label in labels) > len(headings)
    if (
        len(labels) < 2
        or not is_mostly_labels
        or any(map(str.isdigit, headings))
        or not any(each["amount"] for each in labels)
    ):
        return
    sums = [row[figure.start : figure.end] for figure in money.figures(row)] or _DECIMAL_SUM.findall(row)
    rest = row
    for label, written in zip(
        (each for each in labels if each["amount"] or each["billed"] or each["balance"]), sums, strict=False
    ):
        yield _field(label, written)
        rest = rest.replace(written, "|", 1)
    for meaning, form in (("date", _WHEN), ("account", _MASKED), ("status", _STATE), ("kind", _KIND)):
        if (heading := next((each for each in labels if each[meaning]), None)) and (cell := form.search(rest)):
            yield _field(heading, cell[0])
            rest = form.sub("|", rest)
    heading = next((each for each in labels if each["shop"] or each["to"] or each["from"] or each["remark"]), None)
    if heading and (cells := _WORDS.findall(rest)):
        yield _field(heading, max(cells, key=len).strip())
