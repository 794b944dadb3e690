"""The words by which a sentence stops short of saying that something happened once. English has few of them."""

import re

from aura_agents.finance.parsing.case import SUM, Case
from aura_agents.finance.parsing.patterns import regex
from aura_agents.finance.parsing.phrasing import AUXILIARY, JOINT, MONTH, PREPOSITION, words

_NEGATION = words(
    r"not|\w{2,6}n't|never|nothing|none|neither|nor|yet"
    r"|(?:no|nil|zero)(?= (?:\w{1,9} )?(?:money|amount|funds?|sum|charges?|fees?))"
)
_MODAL = words(r"will|shall|would|could|can|might|must|should|may(?= (?:be|have|get|also|not))|\w{1,4}'ll")
_CONDITION = words(
    r"if|unless|when(?:ever)?|once|until|whether|suppose|imagine|in case|provided|assuming|who(?:ever)?|had you"
    r"|regarding|saying|claiming|says|any|every|each|(?:more|less) than|or (?:more|above)|at ?least|sample|example"
)
_QUESTION = regex(r" ?(?:did|do|does|was|were|is|are|has|have|had|why|how|what) (?!been|\w{2,12}ed\b)", re.I)
_COMMAND = regex(
    r" ?(?!(?:dear|hi|hello|alert|update|info|from|to|in|on|for|as|at|of|with|by|via|towards|against|per|after"
    r"|today|yesterday|also|now|\w{1,9}(?:ed|ly|bank))\b)"
    r"(?-i:[A-Z]?[a-z]{2,12}) (?:the|your|this|that|an?|\d{4,8}(?= to)) ",
    re.IGNORECASE,
)
_A_DEAL = regex(  # "Send Rs 1, and Rs 50 is credited"
    r" ?(?:send|make|use|spend|pay|add|shop|buy|load|refer|invite|open|book|scan|link) (?!of |later).*(?:,| and) ", re.I
)


def is_hedged(case: Case, lead: str) -> bool:
    """Denied, foretold, supposed, asked or commanded."""
    clause = JOINT.split(lead)[-1]
    command = _COMMAND.match(clause)
    if command and not AUXILIARY.search(clause, command.end()):  # with one, its first word is a greeting or a name
        return True
    if _CONDITION.search(lead) or _QUESTION.match(clause) or (_A_DEAL.match(lead) and not case.is_traceable):
        return True
    # A fee or a refund is often for something that did not happen.
    predicate = PREPOSITION.split(clause)[-1] if _FOR_A_FAULT.search(clause) else clause
    return is_denied_or_foretold(_SUBJECTS_FAULT.sub("", predicate))


def is_denied_or_foretold(text: str) -> bool:
    return bool(_NEGATION.search(text) or _MODAL.search(text))


_FOR_A_FAULT = words(r"charges?|fees?|penalty|refund|reversal|compensation")
_SUBJECTS_FAULT = words(r"(?:for|as|that|which|cash|was) not \w{1,15}")
_SPAN = r"(?:day|week|weekend|fortnight|month|quarter|year|cycle|season|fy)s?"
_PERIOD = words(
    rf"(?:this|last|past|previous|current) (?:\w{{1,9}} )?{_SPAN}|now spent|milestone"
    rf"|(?:in|during) (?:the )?(?:{_SPAN}|q[1-4]|20\d\d|{MONTH})"
    r"|so far|(?:till|to|until) (?:date|today|now)|since|between|across|out of|recently|already|altogether|in total"
    r"|total of|on average|lifetime|(?:was|were) last|highest|biggest|largest"
    r"|digest|recap|round-?up|wrap(?:-?up)?"
    r"|spends|payments(?! bank)|purchases|transactions|tr?xns|debits|credits|withdrawals|transfers"
)
_HABIT = words(
    rf"(?:every|each|per) (?!your|the)\w{{1,12}}|{SUM} each|an? {_SPAN}(?! ago)|on (?:all|any|spends)"
    r"|\w{3,9}ed (?:dai|week|month|quarter|year|annual)ly|usually|normally|typically|generally|always|often"
)
_FOR_A_MONTH = words(rf"{SUM} for (?:{MONTH}|th\w{{1,2}} {_SPAN})")
_PURPOSE = regex(
    rf"\b(?:for|towards|being|of|as(?= (?:\w{{1,9}} )?(?:fee|charge|per|you))) (?!every|each|all|{SUM})"
    rf"[^{SUM}]*?(?={SUM}|\b\w{{3,9}}ed\b|$)",
    re.IGNORECASE,
)


def is_repeated(case: Case, sentence: str) -> bool:
    """A total or a tariff. One payment may well be for a period, as interest is."""
    if case.is_plain and (case.is_traceable or (case.claim.is_refund and case.holder.last4 and case.names_other_side)):
        return False
    is_a_bill = case.word == "billed" and _FOR_A_MONTH.search(sentence)
    sentence = sentence if case.word in ("spent", "used") else _PURPOSE.sub("", sentence)
    return bool(is_a_bill or _PERIOD.search(sentence) or _HABIT.search(sentence))
