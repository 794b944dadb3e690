"""Whose account an alert is about, and of what kind it is."""

import re

from msgspec import Struct

from aura_agents.finance.money import Direction
from aura_agents.finance.parsing.patterns import regex
from aura_agents.finance.parsing.phrasing import words
from aura_agents.finance.report import Instrument

_LEAD_REACH = 45

_ACCOUNT = regex(
    r"(?:(?:(?<![a-z])(?:a/c|acc?t?|account|wallet|cc|dc|sb)|card)[ .:#(-]{0,3}"
    r"(?:(?:no|num|number|ending|ends|in|with)[ .:#-]{0,3}){0,3}(?:\d{0,6}[ -]?[x*.•n]{1,16}[ -]?){0,4}"
    r"|(?<![a-z0-9])\d{0,6}(?:x{2,16}|\*{1,16}|x(?=\d{4}\b))|\bending (?:in |with )?)"
    r"(?P<digits>\d{3,18}|(?<=[x*]{2})\d\d)(?![\d*]|x[x\d]|[-/]\d\d[-/]|[.,]\d\d\b(?![-/])|@)",
    re.IGNORECASE,
)
_NOT_AN_ACCOUNT = regex(
    r"\b(?:mob(?:ile)?|phone|dear|hi|folio|policy|pan|aadhaa?r|vehicle|ref|id|order|consumer|umrn)"
    r"(?: (?:no|number))?[ .:+-]{0,3}$",
    re.IGNORECASE,
)
_PREPOSITION = words(
    r"(?P<debit>(?<!debited )(?<!debit )(?<!dr )(?<!charged )(?<!billed )(?<!linked )to|towards|into|beneficiary)"
    r"|(?P<credit>from|by)|to|in|on|using|via|with|thru|through|against|and|at|for|rs|inr"
)
FROM_AN_ACCOUNT = words(r"(?:from|using|via) (?:\w{1,12} ){0,4}(?:a/c|acc?t?|account)")
_YOUR = words("your")
_CARD = regex(r"card(?![a-z])|\bcardmember|\b[cd]c(?![a-z])", re.IGNORECASE)
_OWED = regex(r"credit ?card|\b(?:limit|lmt|outstanding|o/s|cc)\b", re.IGNORECASE)
_LOAN = regex(r"\b(?:loan|deposit|[fr]d|ppf) (?:a/c|acc?t?|account|no|[x*\d])", re.IGNORECASE)
_DEBIT_CARD = regex(r"debit ?card|\b(?:atm|dc)\b|withdraw", re.IGNORECASE)
WALLET = regex(  # "Use UPI Lite" is an advertisement
    r"(?<!\buse )(?<!\btry )(?:wallet|fastag|\btag\b|pay(?:tm)? balance|pay later|upi lite|ola money"
    r"|(?:prepaid|meal|food|gift|forex|travel|metro) card)",
    re.IGNORECASE,
)


class Holder(Struct, frozen=True):
    """The last digits of the person's own account or card, and of the account on the other side."""

    last4: str | None
    instrument: Instrument | None
    other_last4: str | None


class _Mention(Struct, frozen=True):
    last4: str
    naming: str
    is_other_side: bool


def read(text: str, direction: Direction | None, *, has_balance: bool) -> Holder:
    mentions = _mentions(text, direction)
    # Nobody is told the number of another person's card.
    owned = [one for one in mentions if not one.is_other_side or _CARD.search(one.naming) or _YOUR.search(one.naming)]
    own = min(owned, key=_unlikeliness, default=None)
    other = next((one.last4 for one in mentions if one.is_other_side and one is not own), None)
    naming = own.naming if own else text
    instrument: Instrument | None = "account" if own else None
    if WALLET.search(naming):
        instrument = "wallet"
    elif _CARD.search(naming):
        is_debit = _DEBIT_CARD.search(naming) or ((has_balance or _DEBIT_CARD.search(text)) and not _OWED.search(text))
        instrument = "debit_card" if is_debit else "card"
    elif own and _LOAN.search(naming):
        instrument = "locked"
    return Holder(own.last4 if own else None, instrument, other)


def _unlikeliness(mention: _Mention) -> tuple[bool, ...]:
    return mention.is_other_side, bool(_LOAN.search(mention.naming)), not _YOUR.search(mention.naming)


def _mentions(text: str, direction: Direction | None) -> list[_Mention]:
    mentions, previous_end = [], 0
    for match in _ACCOUNT.finditer(text):
        lead = text[max(previous_end, match.start() - _LEAD_REACH) : match.start()]
        if _NOT_AN_ACCOUNT.search(lead):
            continue
        lead = lead.rpartition(", ")[2]
        *_, preposition = None, *_PREPOSITION.finditer(lead)
        naming = lead[preposition.end() if preposition else 0 :] + match[0]
        is_other_side = bool(direction and preposition and preposition[direction])
        mentions.append(_Mention(match["digits"][-4:], naming, is_other_side))
        previous_end = match.end()
    return mentions
