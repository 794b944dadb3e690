"""Which of an alert's figures are amounts, and which is the balance: the nearest label says."""

import re
from collections.abc import Iterator

from msgspec import Struct

from aura_agents.finance import money
from aura_agents.finance.money import Figure
from aura_agents.finance.parsing.patterns import regex
from aura_agents.finance.parsing.phrasing import DATE, Sentences, words

_LABEL_REACH = 90

_BALANCE = (
    r"(?:av[a-z]{1,7}|clr|tot|ac)?bal(?:ance)?(?: (?:after|post) (?:th\w{1,2} )?(?:tr?xn|transaction|debit|credit))?"
    r"|av[a-z]{1,7}\.? ?am(?:oun)?t|available funds"
)
_OTHER = (
    r"(?:av[a-z]{1,4}|cr)?(?:limit|lmt|lim)|outstanding|o/s|(?:amount |amt )?dues?(?! to)|minimum|min|unclr|uncleared"
    r"|(?:avl|available) credit|up ?to|cap|above|below|max(?:imum)?|(?:points|coins|miles|shares|units) worth"
)
_AMOUNT = (
    r"debited|credited|spent|paid|sent|withdrawn|deducted|charged|transferred|received|deposited|added|used|levied"
    r"|(?:debit|credit)(?! ?(?:card|limit|lmt|bal))|tr?xn|transaction|purchase|payment|withdrawal|charges?|fee|emi"
    r"|refund(?:ed)?|cashback|interest|recharged|loaded|amt|amount(?! due)"
)
_LABEL = words(rf"(?P<balance>{_BALANCE})|(?P<other>{_OTHER})|{_AMOUNT}")
_LABEL_AFTER = regex(
    r"(?:/-)? (?:(?P<balance>(?:is (?:your|the) (?:\w{1,9} ){0,2}bal(?:ance)?|is available|left|remaining)\b)"
    r"|(?:is |are )?(?:over)?due\b(?! to|[^.]{0,30} (?:has been|was) (?:debited|deducted|recovered)))"
    r"|,?(?-i:O)| ?(?:lakhs?|lacs?|crores?|k)\b",
    re.IGNORECASE,
)
_TAKEN_FOR = words(r"(?:debited|deducted|charged|recovered) (?:for|towards)")
_AVAILABLE = words(r"av[a-z]{1,12}")
_OVERDRAWN = regex(r" ?\(?(?:dr|od)\b", re.IGNORECASE)
_UNIT = r" ?%| (?:\w{1,12} ){0,2}(?:points?|pts|coins|miles|units|shares|[gm]b|days|grams?)\b| ?(?:[ap]m|hrs)\b"
_BARE = regex(
    r"(?:(?<![a-z])(?:(?:debited|credited|debit|credit|withdrawn|spent|paid|sent|received|[dc]r)"
    rf"(?: (?:by|for|with|of))?|amt|amount(?: of)?|(?:{_BALANCE})(?: is)?)(?:[ :.=]{{1,3}}|:?- |:-)"
    r"|(?<![\w.,:/*-])(?=[\d,]{1,16}\.\d\d?(?!\d)|\d{1,3},\d{2,3}|\d{1,7} (?:is |has been )?(?:debi|credi)ted))"
    rf"(?!{DATE}|\d{{9}})(?P<sum>-?{money.NUMBER})(?![:@]|[/.,-]\d|(?![cd]r\b)[a-z]|{_UNIT})",
    re.IGNORECASE,
)
_ACCOUNT_BEFORE = regex(r"(?:a/c|acc?t?|account|card|no\.?|ending|with|in) $", re.IGNORECASE)


class Sums(Struct, frozen=True):
    amounts: list[Figure]
    balance: Figure | None


def read(text: str, sentences: Sentences) -> Sums:
    amounts, balances, previous_end = [], [], 0
    for figure in sorted(_figures(text), key=lambda figure: figure.start):
        opens = sentences.start(figure.start)
        if opens == figure.start and text[:opens].endswith((":\n", "-\n")):  # the label has a line of its own
            opens = sentences.start(opens - 1)
        lead = text[max(previous_end, opens, figure.start - _LABEL_REACH) : figure.start]
        role, previous_end = _role(lead, text, figure), figure.end
        if role == "amount" and figure.value:
            amounts.append(Figure(figure.start, figure.end, abs(figure.value), figure.currency))
        elif role == "balance":
            value = -abs(figure.value) if _OVERDRAWN.match(text, figure.end) else figure.value
            balances.append((not _AVAILABLE.search(lead), Figure(figure.start, figure.end, value, figure.currency)))
    # Of a ledger balance and an available one, the second can be spent.
    balance = min(balances, key=lambda ranked: ranked[0])[1] if balances else None
    return Sums([figure for figure in amounts if figure.currency] or amounts, balance)


def _role(lead: str, text: str, figure: Figure) -> str:
    if after := _LABEL_AFTER.match(text, figure.end):
        return after.lastgroup or "other"
    labels = [label.lastgroup or "amount" for label in _LABEL.finditer(lead)]
    if labels[-2:] == ["other", "balance"]:  # a minimum balance, an outstanding balance, or a fee for one
        return "amount" if _TAKEN_FOR.search(lead) else "other"
    return labels[-1] if labels else "amount"


def _figures(text: str) -> Iterator[Figure]:
    marked = list(money.figures(text))
    yield from marked
    for match in _BARE.finditer(text):
        start, end = match.span("sum")
        is_account = match[0].isdigit() and _ACCOUNT_BEFORE.search(text, max(start - 10, 0), start)
        if not (is_account or any(figure.start < end and start < figure.end for figure in marked)):
            yield Figure(start, end, money.number(match["sum"]), None)
