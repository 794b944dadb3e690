"""Messages that speak of money although none moved in the person's account."""

import re

from aura_agents.finance.claims import Claim
from aura_agents.finance.phrasing import words

_CODE_WORD = r"otp|one[ -]?time (?:password|pin|code)|(?:verification|security|secret|auth\w{0,10}) code|passcode"
_ABOUT_A_CODE = words(rf"(?<!without )(?<!without pin/)(?<!w/o )(?<!no )(?:{_CODE_WORD})")
_GIVES_A_CODE = words(
    r"(?:otp|password|passcode|(?:verification|security|secret) code)(?: is)?[ :-]{1,3}\d{4,8}(?!\d)"
    r"|(?<![\d.,x*])\d{4,8} is (?:the |your )?(?:\w{1,12} )?(?:otp|one[ -]?time|code)"
)

_OFFER = words(
    r"pre-?(?:approved|qualified)|apply|eligible|use code|coupons?|vouchers?|win|won|convert"
    r"|avail(?![. ]{0,2}(?:bal|l))|(?:get|earn|save|enjoy)(?: (?:a|an|flat|extra|assured|instant))? (?:rs|inr|₹|\d"
    r"|up ?to|flat|cashback)|(?:spend|shop for|(?<!to )pay|add) (?:just |only )?(?:rs|inr|₹)|\d{1,2}% (?:off|cashback)"
    r"|(?<=\d )off|into emis?|refer (?:a|your|and)|you(?:'ve| have)? saved|to your e-?mail"
)
_LURE = words(
    r"(?:claim|withdraw|join|play|shop|order|redeem|register) (?:\w{1,5} )?(?:now|today|here)"
    r"|to (?:withdraw\w{0,2}|claim)|directly (?:withdraw|move)|welcome (?:cash|bonus)|use code|by mistake|wrongly"
    r"|mistakenly|rummy|(?:update|complete)"
    r" (?:your )?kyc|(?:on|for) (?:your next )?(?:orders?|purchases?) (?:above|of)|(?:on|for) your next"
)
_SALES_TALK = words(
    r"hurry|tn?c|t&cs?|valid (?:till|until|for)|expir\w{1,3}|bonus|free|flat|points|congrat\w{1,9}|join|download"
    r"|sign up|(?<!buy )now|claim|offers?|up ?to|loan|fraud\w{0,5}|scam\w{0,4}|beware|fake|never"
)
_WRITTEN_BY_A_PERSON = re.compile(r"\b[Ii](?: have|'ve| had| just)? (?:sent|paid|transferred|deposited|received|spent)")
_OWN_WORDS = re.compile(r"(?<![\w./-])(?:[Ii]|[Mm][ey]|[Pp]l[sz]|[Bb]ro)(?![\w./-])")  # MY begins a shop's name

_REQUEST = words(
    r"(?<!as )requested|requesting|(?:collect|payment|money|mandate|autopay) request|request (?:for|of|from|to)"
    r"|payment link|(?:to|please|pls|kindly) (?:approve|authori[sz]e|confirm)|(?:please|pls|kindly) pay"
    r"|approval(?! code)"
)
_NOTICE = words(
    r"reminder|overdue|statement|stmt|(?:is|are|falls?|was) due|due (?:on|by|for|date|today|tomorrow)|scheduled"
    r"|upcoming|will|shall|tomorrow|pre-?debit|created|registered|registration|revoked|paused|resumed|modified|set ?up"
    r"|set|stopped|(?:de)?activated|enabled|disabled|(?:un)?blocked|hold|held|reserved|lien|stop payment|initiated"
    r"|placed|pending|awaiting|submitted|presented|(?:under|in) (?:process|progress|clearing)|processing(?! fee)|being"
    r"|generated|issued(?! by debit)|matur\w{1,4}|renew(?:ed|s)|converted|sanctioned|ensure|maintain|avoid|revised"
    r"|w\.e\.f|effective|attempt\w{0,2}|booked|opened|unpaid|waived|details (?:for|of)"
    r"|(?:mandate|loan|limit|advance|application)[^|]{0,80}(?:approved|accepted)"
    r"|(?:a|the) mandate (?:of|for)|per (?:month|annum|day|tr?xn|transaction)"
)
_SUMMARY = words(
    r"(?:this|last) (?:month|week|year)|so far|till date|in total|total spends?|(?:of|from) your (?:\w{1,9} )?limit"
)
_HISTORY = words(
    r"mini ?(?:statement|stmt)|last (?:\w{1,5} )?(?:tr?xns?|transactions?)|complaint|every (?:day|week|month)"
    r"|(?:your|the) dispute for"
)
_EVERYDAY_VERBS = ("sent", "received", "added", "used", "got")  # statements are sent too, and requests received
_FROM_AN_ACCOUNT = words(r"(?:from|using|via) (?:\w{1,12} ){0,4}(?:a/c|acc?t?|account)")
_ASIDE = re.compile(r", | & | and | - ", re.IGNORECASE)
_AN_ORDER = words(r"order|pnr|booking|ticket|deliver\w{1,3}|invoice|talktime|data|validity")
_FAILURE = words(
    r"fail(?:ed|ure)|declin(?:ed|e)|unsuccessful|rejected|denied|bounced?|dishonou?red|returned|insufficient|cancell?ed"
    r"|could ?n[o']t|cannot|unable|timed out|expired|incorrect|invalid|wrong|exceed(?:s|ed)"
    r"|(?:did not|didn't) go through|(?:not|\w{2,6}n't) (?:be |been )?(?:processed|completed|successful|approved"
    r"|allowed|permitted|authori[sz]ed|honou?red)"
)
_FAILED_AFTER_ALL = words(
    r"(?:status\W{1,3}|(?<!if )(?:tr?xn|transaction|payment|it|this) (?:has |was |is )?(?:been )?)"
    r"(?:failed|declined|unsuccessful|pending|rejected)|reason ?:"
)
_FAILED_ONE = words(r"(?:for|of|against|towards|as|to|being|since|because)")
_FEE = words(r"charges?|chgs?|chrgs?|fees?|penalty")
_PROMISE = words(
    r"initiated|(?:will|should|shall|may) (?:be |get )?(?:reflect\w{0,2}|credited|reach|appear|show)"
    r"|\d (?:working|business|bank) days"
)
_KEEP_FUNDS = words(r"(?:keep|maintain|ensure)[^.]{0,30}(?:balance|bal|funds|funded)")
_NOT_A_BANK_ACCOUNT = words(r"credited (?:to|in) your (?:nps|pran|e?pf|demat|trading|folio)")
_OTHER_HOLDING = words(
    r"folio|nav|units|pran|passbook|demat|uan|epfo?|trading|tds|itr|pan|challan|policy|talktime|data"
)

# The other side's word that money arrived: the holder's own bank has reported it already.
_TO_SOMEONE_ELSE = words(
    r"(?:credited|deposited|delivered)(?: \w{1,12}ly)? (?:to|in|into) (?:the |your )?(?:beneficiary|benef|bene|payee)"
    r"|sent by you|beneficiary(?:'s)? [^|]{0,50}credited"
    r"|(?:received|credited)[^|]{0,80} from your (?:\w{1,12} ){0,3}(?:a/c|acct?|account)"
    r"|your (?:neft|rtgs|imps|fund transfer|transfer|remittance)(?![^|]{0,160}(?:to|in) your)"
    r"|(?:neft|rtgs|imps)[^|]{0,80}credited to (?!your|(?:\w{1,12} ){0,3}(?:a/c|acc?t?|account))\w{1,20}"
    r"|(?:credited|received|deposited) (?:to|in|into|for) (?:your )?(?:\w{1,12} ){0,2}loan"
)
_THANKS_FOR_PAYING = words(
    r"we(?: have|'ve)? received|received your|(?:for|of) (?:your|the|making (?:a|the)) (?:\w{1,12} )?payment|for paying"
    r"|receipt (?:no|number|of)"
)
_A_DEBT = words(
    r"(?:credit ?)?card|[a-z]{2,8}card|cc|loan|policy|premium|bill|connection|postpaid|prepaid (?:no|number|mobile)"
    r"|broadband|dth|consumer|subscription|order|invoice|dues?|emi"
)
_PAYING = words(r"payment|pymt|bill|emi|premium|instal?lment|repayment|towards your|recharged?")
_TOWARDS_A_DEBT = words(
    r"(?:payment[^|]{0,60}|paid) (?:towards|to) your (?:\w{1,12} ){0,4}card"
    r"|card (?:bill|dues)|your (?:loan|credit card payment)"
    r"|your payment of [^ ]{1,12} ?[\d,.]{0,16} (?:for|on|against) (?:\w{1,12} ){0,4}card(?![^|]{0,30} (?:at|to) )"
)
_HOLDERS = words(r"your?|a/c|acc?t?|account|wallet")
_REWARD = words(r"cashback|waiver|reward|credit of")
_A_PURSE = words(r"wallet|fastag|tag|upi lite|(?:prepaid|meal|gift|forex|metro|travel) card|pay (?:balance|later)")
_INTO_AN_ACCOUNT = words(
    r"(?:to|in|into) (?:your )?(?:(?!loan|card)\w{1,12} ){0,4}(?:a/c|acc?t?|account)\W{0,3}(?:no\W{0,3}"
    r"|ending )?\d{0,4}[x*.]{1,16}|(?<!loan )(?<!card )(?:a/c|acc?t?|account)[^|]{0,30} credited"
)


def is_noise(text: str) -> bool:
    """Whether even a balance in it is not to be believed."""
    return bool(_GIVES_A_CODE.search(text) or _WRITTEN_BY_A_PERSON.search(text))


def is_advertising(text: str) -> bool:
    return bool(_OFFER.search(text) or _LURE.search(text))


def did_not_happen(claim: Claim, text: str, *, names_account: bool, is_traceable: bool) -> bool:
    """A message `is_traceable` if it has a reference or a balance. With neither, nor an account, all of it counts."""
    told, comment, word = text[: claim.end], text[claim.end :], claim.word[0].lower()
    is_plain = claim.form == "verb" and (word not in _EVERYDAY_VERBS or bool(_FROM_AN_ACCOUNT.search(told)))
    is_promised = claim.is_refund and "credited" not in word and _PROMISE.search(text)
    is_spent = claim.direction == "debit"  # bait is money coming in, so an advertisement after a debit is no sign
    aside = _ASIDE.search(told, max(claim.word.end(), claim.amount.end))
    clause = told[: aside.start()] if aside and is_spent and claim.form == "verb" and names_account else told
    doubts = (
        _ABOUT_A_CODE.search(clause) or _OFFER.search(clause) or _HISTORY.search(told),
        _has_failed(claim, told, comment),
        not is_plain
        and (_NOTICE.search(told) or (_REQUEST.search(told) and not (is_traceable and "success" in told.lower()))),
        (claim.form == "noun" or word in ("spent", "used", "paid")) and _SUMMARY.search(told),
        not is_traceable and (told.endswith("?") or (claim.direction == "credit" and _LURE.search(text))),
        is_promised and not (names_account and claim.form == "verb"),
        claim.form == "noun" and not is_traceable and _KEEP_FUNDS.search(comment),
        _NOT_A_BANK_ACCOUNT.search(told),
        _OTHER_HOLDING.search(told) and not (names_account and is_plain),
        not (names_account or is_traceable) and _is_not_from_a_bank(text, told if is_spent else text),
    )
    return any(doubts)


def is_acknowledgement(claim: Claim, text: str) -> bool:
    """Whether the payee, or the bank on the payee's behalf, says that the person's money has arrived."""
    told = text[: claim.end]
    if claim.is_refund or _REWARD.search(told):
        return False
    if claim.direction == "debit":
        is_receipt = _THANKS_FOR_PAYING.search(told) or _TOWARDS_A_DEBT.search(told)
        is_paid = claim.form == "noun" or claim.word[0].lower() == "paid"
        return is_paid and bool(is_receipt) and not _FROM_AN_ACCOUNT.search(told)
    subject = told[: claim.word.start()]
    if subject.lower().endswith(" has ") and claim.word[0].lower() == "received" and not _HOLDERS.search(subject):
        return True
    if _TO_SOMEONE_ELSE.search(told):
        return not _FAILURE.search(told)
    if _A_PURSE.search(told) or _INTO_AN_ACCOUNT.search(told):
        return False
    is_paying = _PAYING.search(told) or _THANKS_FOR_PAYING.search(text) or claim.word[0].lower() == "received"
    return bool(_THANKS_FOR_PAYING.search(told) or (is_paying and _A_DEBT.search(told)))


def _is_not_from_a_bank(text: str, pitch: str) -> bool:
    is_from_a_shop = _AN_ORDER.search(text) and not _A_PURSE.search(text)
    return bool(is_from_a_shop or _SALES_TALK.search(pitch) or _OWN_WORDS.search(text.partition("|")[0]))


def _has_failed(claim: Claim, told: str, comment: str) -> bool:
    """Money may well move because of a failure: it comes back, or a fee is taken."""
    failure = _FAILURE.search(told)
    if failure is None:
        return not claim.is_refund and bool(_FAILED_AFTER_ALL.search(comment))
    if claim.direction == "debit":
        return not (claim.form == "verb" and claim.word["out"] and _FEE.search(told))
    if claim.form == "noun":
        return not (claim.is_refund and re.match(r" (?:\w{1,12} )?(?:tr?xn|trans|pay|order)", told[failure.end() :]))
    is_cause = failure.start() <= claim.word.start() or _FAILED_ONE.search(told, claim.word.end(), failure.start())
    return not (claim.is_refund or is_cause)
