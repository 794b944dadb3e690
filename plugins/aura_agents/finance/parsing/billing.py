"""A purchase abroad may be given in two currencies. The account moves by the billed sum, and a statement shows that."""

import re
from itertools import pairwise

from aura_agents.finance import money
from aura_agents.finance.money import Figure
from aura_agents.finance.parsing.patterns import regex

HOME_CURRENCY = "INR"  # of a message that marks none of its figures
_REACH = 160
_LONGEST_ALERT = 2500

_BILLED = r"equivalent(?: (?:to|of))?|equiv\.?|approx\w{0,7}\.?|i\.e\.?|billed(?: (?:as|at))?|converted to|charged as"
_BESIDE = regex(rf"[ ,]{{0,2}}(?:[|/(=~≈\[] ?(?:(?:{_BILLED})[ :]{{1,2}})?|(?:{_BILLED})[ :]{{1,2}})", re.IGNORECASE)
_LATER = regex(rf"(?:\(|(?:{_BILLED})(?: amount)?(?: is)?[ :]{{1,2}})$", re.IGNORECASE)
_SAYS_BILLED = regex(_BILLED, re.IGNORECASE)
_CLOSE = regex(r" ?[)\]]")


def in_billed_currency(text: str) -> str:
    """With the billed sum in place of the first pair, where there is one."""
    figures = list(money.figures(text[:_LONGEST_ALERT]))
    for at, (one, other) in enumerate(pairwise(figures)):
        between = text[one.end : other.start]
        is_beside = _BESIDE.fullmatch(between)
        if one.currency != other.currency and (is_beside or (len(between) < _REACH and _LATER.search(between))):
            billed = _billed(one, other, between, figures[at + 2 :])
            end = close.end() if (close := _CLOSE.match(text, other.end)) else other.end
            kept = "" if is_beside else _LATER.sub("", between).rstrip(" (")
            return text[: one.start] + text[billed.start : billed.end] + kept + text[end:]
    return text


def _billed(one: Figure, other: Figure, between: str, later: list[Figure]) -> Figure:
    """A balance or a limit is in the account's currency. With nothing to go by, the conversion comes second."""
    for currency in [figure.currency for figure in later]:
        if currency in (one.currency, other.currency):
            return one if currency == one.currency else other
    return one if one.currency == HOME_CURRENCY and not _SAYS_BILLED.search(between) else other
