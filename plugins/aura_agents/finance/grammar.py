"""Whether a message states, as a fact, that a sum moved once.

Look-alikes cannot be listed, so these tests ask for what an alert has. Each rests on a closed class of words: those
that hedge a clause, those that name money, or those that a ledger line is made of. An unknown word is no evidence.
"""

import re

from aura_agents.finance.case import Case
from aura_agents.finance.claims import COMPLETED
from aura_agents.finance.phrasing import MONTH, words

_SUM = "¤"  # stands for the amount in a clause
_LONGEST_CODE = 3  # letters, as in a currency
_STRANGE_WORDS = 1  # allowed after the verb of an alert that has no date, reference, balance or name


def states_a_payment(case: Case) -> bool:
    lead, rest = case.around_word(_SUM)
    if _is_hedged(case, lead, rest) or _is_repeated(case, f"{lead}{case.word}{rest}"):
        return False
    if not (case.is_traceable or _AUXILIARY.search(lead)) and _has_a_strange_verb(case, rest):
        return False
    if case.claim.form == "noun":
        return _is_a_record(case, f"{lead}{case.claim.word[0]}{rest}")
    is_the_news = _is_said_of_money(case, lead, rest) and not _only_describes(lead, rest)
    return is_the_news and (case.has_particulars or len(_strange_words(rest, _A_PURPOSE)) <= _STRANGE_WORDS)


_JOINT = re.compile(
    r"[,;:*] |:(?!\d)| [-&] | (?:and|so|but|hence|therefore) |\b(?:inform|note|confirm|advise)\w{0,2}(?: you)? that ",
    re.IGNORECASE,
)
_NEGATION = words(
    r"not|\w{2,6}n't|never|nothing|none|neither|nor|yet"
    r"|(?:no|nil|zero)(?= (?:\w{1,9} )?(?:money|amount|funds?|sum|charges?|fees?))"
)
_MODAL = words(r"will|shall|would|could|can|might|must|should|may(?= (?:be|have|get|also|not))|\w{1,4}'ll")
_CONDITION = words(
    r"if|unless|when(?:ever)?|once|until|whether|suppose|imagine|in case|provided|assuming|who(?:ever)?|had you"
    r"|regarding|saying|claiming|says|any|every|each|(?:more|less) than|or (?:more|above)|at ?least|sample|example"
)
_QUESTION = re.compile(r" ?(?:did|do|does|was|were|is|are|has|have|had|why|how|what) (?!been|\w{2,12}ed\b)", re.I)
_COMMAND = re.compile(
    r" ?(?!(?:dear|hi|hello|alert|update|info|from|to|in|on|for|as|at|of|with|by|via|towards|against|per|after"
    r"|today|yesterday|also|now"
    r"|\w{1,9}(?:ed|ly|bank))\b)(?-i:[A-Z]?[a-z]{2,12}) (?:the|your|this|that|an?|\d{4,8}(?= to)) ",
    re.IGNORECASE,
)


def _is_hedged(case: Case, lead: str, rest: str) -> bool:
    """Denied, foretold, supposed, asked or commanded."""
    clause = _JOINT.split(lead)[-1]
    if _CONDITION.search(lead) or _QUESTION.match(clause) or _COMMAND.match(clause):
        return True
    # A fee or a refund is often for something that did not happen.
    predicate = _PREPOSITION.split(clause)[-1] if _FOR_A_FAULT.search(clause) else clause
    return bool(_NEGATION.search(_SUBJECTS_FAULT.sub("", predicate)) or _MODAL.search(predicate))


_FOR_A_FAULT = words(r"charges?|fees?|penalty|refund|reversal|compensation")
_SUBJECTS_FAULT = words(r"(?:for|as|that|which|cash|was) not \w{1,15}")
_SPAN = r"(?:day|week|weekend|fortnight|month|quarter|year|cycle|season|fy)s?"
_PERIOD = words(
    rf"(?:this|last|past|previous|current) (?:\w{{1,9}} )?{_SPAN}|now spent|milestone"
    rf"|(?:in|during) (?:the )?(?:{_SPAN}|q[1-4]|20\d\d|{MONTH})"
    r"|so far|(?:till|to|until) (?:date|today|now)|since|between|across|out of|recently|already|altogether|in total"
    r"|total of|on average|lifetime|(?:was|were) last|digest|recap|round-?up|wrap(?:-?up)?"
    r"|spends|payments(?! bank)|purchases|transactions|tr?xns|debits|credits|withdrawals|transfers"
)
_HABIT = words(
    rf"(?:every|each|per) (?!your|the)\w{{1,12}}|{_SUM} each|an? {_SPAN}(?! ago)|on (?:all|any|spends)"
    r"|\w{3,9}ed (?:dai|week|month|quarter|year|annual)ly|usually|normally|typically|generally|always|often"
)
_FOR_A_MONTH = words(rf"{_SUM} for (?:{MONTH}|th\w{{1,2}} {_SPAN})")
_PURPOSE = re.compile(
    r"\b(?:for|towards|being|of|as(?= (?:\w{1,9} )?(?:fee|charge|per|you))) (?!every|each|all|¤)[^¤]*?(?=¤"
    r"|\b\w{3,9}ed\b|$)",
    re.IGNORECASE,
)


def _is_repeated(case: Case, sentence: str) -> bool:
    """A total or a tariff. One payment may well be for a period, as interest is."""
    if case.is_traceable and case.is_plain:
        return False
    is_a_bill = case.word == "billed" and _FOR_A_MONTH.search(sentence)
    sentence = sentence if case.word in ("spent", "used") else _PURPOSE.sub("", sentence)
    return bool(is_a_bill or _PERIOD.search(sentence) or _HABIT.search(sentence))


_MONEY = words(
    r"amount|amt|sum|money|funds?|cash|tr?xn?|tran|transaction|payment|pymt|purchase|spend|transfer|remittance|debit"
    r"|credit|dr|cr|deposit|withdrawal|w/d|wdl|pur|pos|ecom|upi|imps|neft|rtgs|nach|ach|ecs|aeps|cheque|chq|dd|draft"
    r"|refund|reversal|chargeback|cashback|interest|int|salary|pension|wages|stipend|dividend|proceeds|payout"
    r"|settlement|subsidy|scholarship|reimbursement|rent|bill|emi|instal?lment|premium|sip|fees?|charges?|chgs?|chrgs?"
    r"|penalty|tax|gst|toll|fare|top-?up|recharge|load|auto-?pay|auto-?debit|sweep(?:-?in|-)?|inward|outward|advance"
    r"|repayment|subscription"
    r"|donation|contribution|surcharge|markup|amc|same|it"
)
_INSTRUMENT = words(r"a/c|acc?t?|account|sb|[a-z]{0,8}card|[cd]c|wallet|fastag|tag|balance|lite|vpa")
_ORDER = words(r"mandate|instruction|si")
_PERSON = words(r"you|we|u|you've|we've|customer|user|cardmember|cardholder")
_PREPOSITIONS = (
    r"of|for|from|to|in|into|on|at|by|with|via|vide|using|thru|through|towards|against|under|worth|amounting|dated"
    r"|favou?ring|linked|ending|as"
)
_PREPOSITION = words(_PREPOSITIONS)
_AUXILIARY = words(r"is|are|was|were|has|have|had|been|stands|got")
_END_OF_SUBJECT = words(rf"{_PREPOSITIONS}|{_AUXILIARY.pattern}|success\w{{0,5}}|just|now")
_NOT_A_HEAD = words(r"no|number|num|ref|id|auto|only|\w{3,12}ly|[x-]+|n+|the|an?|your|alert|update|bank|dear")
_WORD = re.compile(r"(?<![\w@/'])[a-z][a-z/'-]*(?![\w@])", re.IGNORECASE)
_SLASH = re.compile(r"(?<=[A-Za-z]{2})/")
_TAKES_THE_SUM = re.compile(
    rf"(?: (?:you|_+|back))?(?: (?:by|for|with|of))?(?: (?:an? )?\w{{1,9}} of)?\W{{0,3}}{_SUM}", re.I
)
_ONLY_OF_MONEY = words(r"debited|credited|withdrawn|deducted|refunded|reversed|levied|recovered|disbursed|remitted")
_DONE_TO_AN_INSTRUMENT = words(r"charged|billed|used|swiped|(?:re)?loaded|recharged|topped[ -]up")
_FOR_THE_SUM = re.compile(rf"(?:\b(?:for|of|with|by|amt|amount|worth)\W{{1,3}}|\n){_SUM}", re.IGNORECASE)
_MEASURE = words(r"points?|pts|coins|miles|units|shares|stars|data|[gm]b|cover|limit|voucher|coupon|line")
_INTO_A_MEASURE = words(
    r"(?:to|from) your (?:\w{1,12} ){0,2}(?:limit|cover|(?<!account )(?<!card )number|score|bill|statement|cart|plan)"
)


def _subject(lead: str) -> str:
    """The words of the last noun phrase that begins a clause. A clause with none shares the one before it."""
    phrases = (_END_OF_SUBJECT.split(clause, maxsplit=1)[0] for clause in reversed(_JOINT.split(lead)))
    return next((phrase for phrase in phrases if _SUM in phrase or _head(phrase)), "")


def _head(subject: str) -> str:
    return next(
        (word for word in reversed(_WORD.findall(_SLASH.sub(" ", subject))) if not _NOT_A_HEAD.fullmatch(word)), ""
    )


def _is_said_of_money(case: Case, lead: str, rest: str) -> bool:
    """Requests are received too, and cards sent. The sum must be the verb's subject or object."""
    subject = _subject(lead)
    head = _head(subject)
    if _INTO_A_MEASURE.match(rest.lstrip()):
        return False
    if _ONLY_OF_MONEY.match(case.word):
        return not _MEASURE.fullmatch(head)
    if _SUM in subject:  # in "Rs 500 gift card", it is only a size
        sized = _head(subject.partition(_SUM)[2])
        return not sized.islower() or bool(_MONEY.fullmatch(sized)) or len(sized) <= _LONGEST_CODE
    if not head or _MONEY.fullmatch(head):
        return head.lower() != "bill" or case.word == "paid"
    if _PERSON.fullmatch(head):
        return bool(_TAKES_THE_SUM.match(rest) or case.word in ("used", "swiped", "spent", "paid", "charged"))
    if _INSTRUMENT.fullmatch(head):
        return bool(
            _TAKES_THE_SUM.match(rest) or (_DONE_TO_AN_INSTRUMENT.match(case.word) and _FOR_THE_SUM.search(rest))
        )
    is_a_heading = not _AUXILIARY.search(lead) and _SUM not in lead  # such as the bank's name
    is_a_payer = case.claim.direction == "credit" and case.word != "received"
    return bool(_TAKES_THE_SUM.match(rest)) and (is_a_heading or is_a_payer or case.word == "charged")


_SUBORDINATE = words(r"after|as|since|because|which|that")
_HAS_A_PREDICATE = re.compile(rf"(?:{_AUXILIARY.pattern}|'ve) (?!been|got)\w{{3,12}}(?<!ly) .*{_SUM} $", re.IGNORECASE)
_FINITE = words(r"is|are|was|were|has|have|needs|remains|can|will")
_NEW_SUBJECT = words(
    r"\w{0,9}bal(?:ance)?|limit|lmt|ref\w{0,6}|rrn|utr|id|no|number|you|as|which|that|it|since|because"
)


def _only_describes(lead: str, rest: str) -> bool:
    """In "Rs 500 debited on 3 June is under review", the news is the review."""
    if _HAS_A_PREDICATE.search(_SUBORDINATE.split(_JOINT.split(lead)[-1])[-1]):
        return True
    clause = re.split(r"[.(](?=\D)|-(?<!\d-)(?=\D)|\n", _JOINT.split(rest)[0])[0]
    finite = _FINITE.search(clause)
    if finite is None or _AUXILIARY.search(lead) or _OUTCOME.search(clause, finite.end()):
        return False
    return not _NEW_SUBJECT.search(clause[: finite.start()])


_OUTCOME = words(
    r"success(?:ful(?:ly)?)?|made|done|processed|completed?|approved|executed|cleared|passed|honou?red|posted|applied"
    r"|confirmed|authori[sz]ed|incurred|landed|went|gone|collected|settled|effected|debited|credited|reversed"
    r"|refunded|received|paid"
)
_PARTICIPLE = re.compile(r"(?<![\w@/.-])[a-z]{3,12}ed(?![\w@/-])")
_ADJECTIVE = words(
    r"linked|dated|used|issued|updated|limited|ended"
    r"|\w{3,12}ed (?:[a-z]{3,4} )?(?:tr?xn|transaction|payment|order|amount)"
)
_LEDGER_WORD = words(
    rf"{_MONEY.pattern}|{_INSTRUMENT.pattern}|{_PREPOSITIONS}|{_NOT_A_HEAD.pattern}|{_PERSON.pattern}|{MONTH}"
    r"|rs|inr|av[a-z]{1,7}|bal|clr|total|new|current|limit|lmt|is|and|date|dt|time|hrs|[ap]m|today|atm|had|after"
    r"|mob(?:ile)?|online|international|contactless|savings?|branch|info|rrn|utr|reference|merchant|name|type|mode"
    r"|has|have|been|back|without|quarter|period|[a-z]{1,3}"
)
_A_PURPOSE = re.compile(r"\b(?:for|towards|as|since|because|being|due to|against|and)\b.*", re.IGNORECASE)
_A_NAME = re.compile(r"\b(?:to|at|from|for|towards|by|via)(?: [a-z]{1,20}){1,5}", re.IGNORECASE)
_LIKE_A_VERB = re.compile(
    rf"(?:(?<=[\d_] )[a-z]{{4,12}}(?<!ing)(?<!ly)|(?<= )[a-z]{{3,12}}s)(?= (?:{_PREPOSITIONS}|the|an?|your?|Rs|INR"
    r"|₹)\b)"
)
_CARRIED_OUT = words(r"processed|executed|completed")
_INTRODUCES_A_PAYMENT = words(
    r"thank(?:s| you)? for|after|you(?:'ve| have)? (?:made|did|done)|that was|we(?:'ve| have)"
)


def _is_a_record(case: Case, sentence: str) -> bool:
    """With no verb of payment, the subject must be a payment, and nothing said of it but that it took place."""
    if _NEGATION.search(sentence) or _MODAL.search(sentence):
        return False
    if any(not _OUTCOME.fullmatch(word) for word in _PARTICIPLE.findall(_ADJECTIVE.sub("", sentence))):
        return False
    before, has_sum, after = sentence.partition(_SUM)
    subject = _subject(before + has_sum)
    head = _head(subject)
    if head.lower() == "request":
        return case.is_traceable and bool(_CARRIED_OUT.search(after))
    is_known = any(kind.fullmatch(head) for kind in (_MONEY, _INSTRUMENT, _ORDER, _PERSON, _OUTCOME))
    if not (_SUM in subject or not head or is_known or _INTRODUCES_A_PAYMENT.search(before)):
        return False
    return bool(COMPLETED.search(case.told)) or case.text.islower() or not _strange_words(sentence, _A_NAME)


def _has_a_strange_verb(case: Case, rest: str) -> bool:
    """As "qualifies" in "Rs 900 spent on Card 1234 qualifies for". Without capitals, it might be a name."""
    verbs = " ".join(_LIKE_A_VERB.findall(_A_NAME.sub("", rest)))
    return not case.text.islower() and bool(_strange_words(verbs, _A_NAME))


def _strange_words(text: str, free_text: re.Pattern[str]) -> list[str]:
    """The bank's own words are in small letters."""
    prose = (word for word in _WORD.findall(free_text.sub("", text)) if word.islower())
    return [word for word in prose if not (_LEDGER_WORD.fullmatch(word) or _OUTCOME.fullmatch(word))]
