"""Whether a message states, as a fact, that a sum moved once.

Look-alikes cannot be listed, so these tests ask for what an alert has. Each rests on a closed class of words, such as
those that name money or those that a ledger line is made of. An unknown word is no evidence.
`lead` is the sentence up to the word that tells of the payment, and `rest` is what follows that word.
"""

import re

from aura_agents.finance.parsing import hedges
from aura_agents.finance.parsing.case import SUM, Case
from aura_agents.finance.parsing.claims import COMPLETED
from aura_agents.finance.parsing.patterns import regex
from aura_agents.finance.parsing.phrasing import AUXILIARY, JOINT, MONTH, PREPOSITIONS, words

_LONGEST_CODE = 3  # letters, as in a currency
_STRANGE_WORDS = 1  # allowed after the verb of an alert that has no date, reference, balance or name


def states_a_payment(case: Case) -> bool:
    lead, rest = case.around_word()
    if hedges.is_hedged(case, lead) or hedges.is_repeated(case, f"{lead}{case.word}{rest}"):
        return False
    if not (case.is_traceable or AUXILIARY.search(lead)) and _has_a_strange_verb(case, rest):
        return False
    if case.claim.form == "noun":
        return _is_a_record(case, f"{lead}{case.claim.word[0]}{rest}")
    is_the_news = _is_said_of_money(case, lead, rest) and not _only_describes(lead, rest)
    return is_the_news and (case.has_particulars or _needs_no_particulars(case, lead, rest))


_MONEY = words(
    r"amount|amt|sum|money|funds?|cash|tr?xn?|tran|transaction|pay(?:ment)?|pymt|purchase|spend|transfer|remittance"
    r"|debit"
    r"|credit|dr|cr|deposit|withdrawal|w/d|wdl|pur|pos|ecom|upi|imps|neft|rtgs|nach|ach|ecs|aeps|cheque|chq|dd|draft"
    r"|refund|reversal|chargeback|cashback|interest|int|salary|pension|wages|stipend|dividend|proceeds|payout"
    r"|settlement|subsidy|scholarship|reimbursement|rent|bill|emi|instal?lment|premium|sip|fees?|charges?|chgs?|chrgs?"
    r"|penalty|tax|gst|toll|fare|top-?up|recharge|load|auto-?pay|auto-?debit|sweep(?:-?in|-)?|inward|outward|advance"
    r"|repayment|subscription|donation|contribution|surcharge|markup|amc|bonus|arrears|renewal|same|it"
)
_INSTRUMENT = words(r"a/c|acc?t?|account|sb|[a-z]{0,8}card|[cd]c|wallet|fastag|tag|balance|lite|vpa")
_ORDER = words(r"mandate|instruction|si")
_PERSON = words(r"you|we|u|you've|we've|customer|user|cardmember|cardholder")
_END_OF_SUBJECT = words(rf"{PREPOSITIONS}|{AUXILIARY.pattern}|success\w{{0,5}}|just|now")
_NOT_A_HEAD = words(r"no|number|num|ref|id|auto|only|\w{3,12}ly|[x-]+|n+|the|an?|your|alert|update|bank|dear")
_WORD = regex(r"(?<![\w@/'])[a-z][a-z/'-]*(?![\w@])", re.IGNORECASE)
_SLASH = regex(r"(?<=[A-Za-z]{2})/")
_TAKES_THE_SUM = regex(rf"(?: (?:you|_+|back))?(?: (?:by|for|with|of))?(?: (?:an? )?\w{{1,9}} of)?\W{{0,3}}{SUM}", re.I)
_ONLY_OF_MONEY = words(r"debited|credited|withdrawn|deducted|refunded|reversed|levied|recovered|disbursed|remitted")
_MOSTLY_OF_MONEY = words(r"paid|spent|deposited|charged|billed|collected|swept|transferr?ed")
_OF_THE_SUM = regex(rf"\b(?:of|for|amounting to|worth) {SUM}", re.IGNORECASE)
_THROUGH_AN_ACCOUNT = words(
    r"(?:from|in|into|using|posted to) (?:(?!our |for )\w{1,12} ){0,4}(?:a/c|acc?t?|account|wallet)"
)
_A_PAPER = words(r"request|application|instruction|mandate|form|letter|receipt|advice|statement|link|offer|details")
_DONE_TO_AN_INSTRUMENT = words(r"charged|billed|used|swiped|(?:re)?loaded|recharged|topped[ -]up")
_FOR_THE_SUM = regex(rf"(?:\b(?:for|of|with|by|amt|amount|worth)\W{{1,3}}|\n){SUM}", re.IGNORECASE)
_MEASURE = words(r"points?|pts|coins|miles|units|shares|stars|data|[gm]b|cover|limit|voucher|coupon|line")
_INTO_A_MEASURE = words(
    r"(?:to|from) your (?:\w{1,12} ){0,2}(?:limit|cover|(?<!account )(?<!card )number|score|bill|statement|cart|plan)"
)


def _subject(lead: str) -> str:
    """The words of the last noun phrase that begins a clause. A clause with none shares the one before it."""
    phrases = (_END_OF_SUBJECT.split(clause, maxsplit=1)[0] for clause in reversed(JOINT.split(lead)))
    return next((phrase for phrase in phrases if SUM in phrase or _head(phrase)), "")


def _head(subject: str) -> str:
    found = _WORD.findall(_SLASH.sub(" ", subject))
    return next((word for word in reversed(found) if not _NOT_A_HEAD.fullmatch(word)), "")


def _is_said_of_money(case: Case, lead: str, rest: str) -> bool:
    """Requests are received too, and cards sent. The sum must be the verb's subject or object."""
    subject = _subject(lead)
    head = _head(subject)
    if _INTO_A_MEASURE.match(rest.lstrip()):
        return False
    if _ONLY_OF_MONEY.match(case.word):
        return not _MEASURE.fullmatch(head)
    if SUM in subject:  # in "Rs 500 gift card", it is only a size
        sized = _head(subject.partition(SUM)[2])
        return not sized.islower() or bool(_MONEY.fullmatch(sized)) or len(sized) <= _LONGEST_CODE
    if not head or _MONEY.fullmatch(head):
        return head.lower() != "bill" or case.word == "paid"
    if _is_a_sum_by_another_name(case, lead, rest):
        return True
    if _PERSON.fullmatch(head):
        return bool(_TAKES_THE_SUM.match(rest) or case.word in ("used", "swiped", "spent", "paid", "charged"))
    if _INSTRUMENT.fullmatch(head):
        is_put_to_use = _DONE_TO_AN_INSTRUMENT.match(case.word) and _FOR_THE_SUM.search(rest)
        return bool(is_put_to_use or _TAKES_THE_SUM.match(rest))
    is_a_heading = not AUXILIARY.search(lead) and SUM not in lead  # such as the bank's name
    is_a_payer = case.claim.direction == "credit" and case.word != "received"
    return bool(_TAKES_THE_SUM.match(rest)) and (is_a_heading or is_a_payer or case.word == "charged")


def _is_a_sum_by_another_name(case: Case, lead: str, rest: str) -> bool:
    """Anything "of Rs 500" is money if it is paid, or passes into or out of an account."""
    if not _OF_THE_SUM.search(lead) or _A_PAPER.search(_subject(lead)):
        return False
    return bool(_MOSTLY_OF_MONEY.match(case.word) or _THROUGH_AN_ACCOUNT.search(rest))


_SUBORDINATE = words(r"after|as|since|because|which|that")
_HAS_A_PREDICATE = regex(rf"(?:{AUXILIARY.pattern}|'ve) (?!been|got)\w{{3,12}}(?<!ly) .*{SUM} $", re.IGNORECASE)
_FIELD_BREAK = regex(r"[.(](?=\D)|(?<!\d)-(?=\D)|\n")
_FINITE = words(r"is|are|was|were|has|have|needs|remains|can|will")
_NEW_SUBJECT = words(
    r"\w{0,9}bal(?:ance)?|limit|lmt|ref\w{0,6}|rrn|utr|id|no|number|you|as|which|that|it|since|because"
)


def _only_describes(lead: str, rest: str) -> bool:
    """In "Rs 500 debited on 3 June is under review", the news is the review."""
    if _HAS_A_PREDICATE.search(_SUBORDINATE.split(JOINT.split(lead)[-1])[-1]):
        return True
    clause = _FIELD_BREAK.split(JOINT.split(rest)[0])[0]
    finite = _FINITE.search(clause)
    if finite is None or AUXILIARY.search(lead) or _OUTCOME.search(clause, finite.end()):
        return False
    return not _NEW_SUBJECT.search(clause[: finite.start()])


_OUTCOME = words(
    r"success(?:ful(?:ly)?)?|made|done|processed|completed?|approved|executed|cleared|passed|honou?red|posted|applied"
    r"|confirmed|authori[sz]ed|incurred|landed|went|gone|collected|settled|effected|debited|credited|reversed"
    r"|refunded|received|paid|dispensed"
)
_PARTICIPLE = regex(r"(?<![\w@/.-])[a-z]{3,12}ed(?![\w@/-])")
_ADJECTIVE = words(
    r"linked|dated|used|issued|updated|limited|ended"
    r"|\w{3,12}ed (?:[a-z]{3,4} )?(?:tr?xn|transaction|payment|order|amount)"
)
_LEDGER_WORD = words(
    rf"{_MONEY.pattern}|{_INSTRUMENT.pattern}|{PREPOSITIONS}|{_NOT_A_HEAD.pattern}|{_PERSON.pattern}|{MONTH}"
    r"|rs|inr|av[a-z]{1,7}|bal|clr|total|new|current|limit|lmt|is|and|date|dt|time|hrs|[ap]m|today|atm|had|after"
    r"|mob(?:ile)?|online|international|contactless|savings?|branch|info|rrn|utr|reference|merchant|name|type|mode"
    r"|tap|scan"
    r"|has|have|been|back|sent|spent|transferred|without|quarter|period|[a-z]{1,3}"
)
_A_PURPOSE = regex(r"\b(?:for|towards|as|since|because|being|due to|against|and)\b.*", re.IGNORECASE)
_A_NAME = regex(r"\b(?:to|at|from|for|towards|by|via)(?: [a-z]{1,20}){1,5}", re.IGNORECASE)
_LIKE_A_VERB = regex(
    rf"(?:(?<=[\d_] )[a-z]{{4,12}}(?<!ing)(?<!ly)|(?<= )[a-z]{{3,12}}s)"
    rf"(?= (?:{PREPOSITIONS}|the|an?|your?|Rs|INR|₹)\b)"
)
_IN_THE_PAST = words(r"was|were|been")
_IN_THE_PRESENT = words(r"is|are")
_ON_AN_OCCASION = words(r"after|before|upon|if|when(?:ever)?|once|unless")
_AN_ENTRY = words(rf"[dc]r\W{{1,2}}{SUM}|{SUM} [dc]r")
_CARRIED_OUT = words(r"processed|executed|completed")
_INTRODUCES_A_PAYMENT = words(
    r"thank(?:s| you)? for|after|you(?:'ve| have)? (?:made|did|done)|that was|we(?:'ve| have)"
)


def _is_a_record(case: Case, sentence: str) -> bool:
    """With no verb of payment, the subject must be a payment, and nothing said of it but that it took place."""
    if hedges.is_denied_or_foretold(sentence):
        return False
    if any(not _OUTCOME.fullmatch(word) for word in _PARTICIPLE.findall(_ADJECTIVE.sub("", sentence))):
        return False
    before, has_sum, after = sentence.partition(SUM)
    subject = _subject(before + has_sum)
    head = _head(subject)
    if head.lower() == "request":
        return case.is_traceable and bool(_CARRIED_OUT.search(after))
    is_paid_for = _is_a_sum_by_another_name(case, before + has_sum, after) and _OUTCOME.search(after)
    if case.is_traceable and (is_paid_for or _AN_ENTRY.search(sentence)):
        return True
    is_known = any(kind.fullmatch(head) for kind in (_MONEY, _INSTRUMENT, _ORDER, _PERSON, _OUTCOME))
    if not (SUM in subject or not head or is_known or _INTRODUCES_A_PAYMENT.search(before)):
        return False
    return bool(COMPLETED.search(case.told)) or case.text.islower() or not _strange_words(sentence, _A_NAME)


def _needs_no_particulars(case: Case, lead: str, rest: str) -> bool:
    """With no date, reference, balance or name, it must be in the past tense, or say next to nothing else."""
    if _IN_THE_PAST.search(lead) and _ONLY_OF_MONEY.match(case.word) and case.holder.last4:
        return True
    is_a_rule = _IN_THE_PRESENT.search(lead) and _ON_AN_OCCASION.search(rest)
    return not is_a_rule and len(_strange_words(rest, _A_PURPOSE)) <= _STRANGE_WORDS


def _has_a_strange_verb(case: Case, rest: str) -> bool:
    """As "qualifies" in "Rs 900 spent on Card 1234 qualifies for". Without capitals, it might be a name."""
    verbs = " ".join(_LIKE_A_VERB.findall(_A_NAME.sub("", rest)))
    return not case.text.islower() and bool(_strange_words(verbs, _A_NAME))


def _strange_words(text: str, free_text: re.Pattern[str]) -> list[str]:
    """The bank's own words are in small letters."""
    prose = (word for word in _WORD.findall(free_text.sub("", text)) if word.islower())
    return [word for word in prose if not (_LEDGER_WORD.fullmatch(word) or _OUTCOME.fullmatch(word))]
