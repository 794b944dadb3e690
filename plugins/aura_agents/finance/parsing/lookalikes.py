"""Messages that speak of money although none moved. Each kind has its own test."""

import re

from aura_agents.finance.parsing.case import Case
from aura_agents.finance.parsing.holders import WALLET
from aura_agents.finance.parsing.patterns import regex
from aura_agents.finance.parsing.phrasing import DATE, MONTH, words


def did_not_happen(case: Case) -> bool:
    kinds = (_is_code, _is_offer, _has_failed, _is_still_to_come, _is_notice, _is_recap, _is_bait, _is_not_from_a_bank)
    return any(is_kind(case) for is_kind in kinds)


def is_noise(text: str) -> bool:
    """Whether even a balance in it is not to be believed."""
    return bool(_GIVES_A_CODE.search(text) or _WRITTEN_BY_A_PERSON.search(text))


def is_advertising(text: str) -> bool:
    return bool(_OFFER.search(text) or _LURE.search(text))


_CODE = r"otp|one[ -]?time (?:password|pin|code)|(?:verification|security|secret|auth\w{0,10}) code|passcode"
_ABOUT_A_CODE = words(rf"(?<!without )(?<!without pin/)(?<!w/o )(?<!no )(?:{_CODE})")
_GIVES_A_CODE = words(
    r"(?:otp|password|passcode|(?:verification|security|secret) code)(?: is)?[ :-]{1,3}\d{4,8}(?!\d)"
    r"|(?<![\d.,x*])\d{4,8} is (?:the |your )?(?:\w{1,12} )?(?:otp|one[ -]?time|code|pin)"
)


def _is_code(case: Case) -> bool:
    return bool(_ABOUT_A_CODE.search(case.clause))


_OFFER = words(
    r"pre-?(?:approved|qualified)|apply|eligible|use code|coupons?|vouchers?|win|won|convert|into emis?"
    r"|avail(?![. ]{0,2}(?:bal|l))|refer (?:a|your|and)|you(?:'ve| have)? saved|to your e-?mail|(?<=\d )off"
    r"|(?:get|earn|save|enjoy)(?: (?:a|an|flat|extra|assured|instant))? (?:rs|inr|₹|\d|up ?to|flat|cashback)"
    r"|(?:spend|shop for|(?<!to )(?<!& )pay|add) (?:just |only )?(?:rs|inr|₹)|\d{1,2}% (?:off|cashback)"
    r"|(?:with)?in (?:just )?(?:\d{1,2} )?(?:seconds|secs|minutes|mins)"
)


def _is_offer(case: Case) -> bool:
    return bool(_OFFER.search(case.clause))


FAILURE = words(
    r"fail(?:ed|ure)|declin(?:ed|e)|unsuccessful|rejected|denied|bounced?|dishonou?red|returned|insufficient|cancell?ed"
    r"|could ?n[o']t|cannot|unable|timed? ?out|refused|aborted|error|expired|incorrect|invalid|wrong|exceed(?:s|ed)"
    r"|(?:not|didn't) go through"
    r"|(?:not|\w{2,6}n't) (?:be |been )?"
    r"(?:processed|completed|successful|approved|allowed|permitted|authori[sz]ed|honou?red|executed|cleared|done)"
)
_FAILED_AFTER_ALL = words(
    r"(?:status\W{1,3}|(?<!if )(?:tr?xn|transaction|payment|it|this) (?:has |was |is )?(?:been )?)"
    r"(?:failed|declined|unsuccessful|pending|rejected)|reason ?:"
)
_BECAUSE = words(r"for|of|against|towards|as|to|being|since|because")
_A_PAYMENT = regex(r" (?:\w{1,12} )?(?:tr?xn|trans|pay|order)", re.IGNORECASE)
_FEE = words(r"charges?|chgs?|chrgs?|fees?|penalty")


def _has_failed(case: Case) -> bool:
    """Money may well move because of a failure: it comes back, or a fee is taken."""
    claim, told = case.claim, case.told
    failure = FAILURE.search(told)
    if failure is None:
        return not claim.is_refund and bool(_FAILED_AFTER_ALL.search(case.comment))
    if claim.direction == "debit":
        return not (claim.form == "verb" and claim.word["out"] and _FEE.search(told))
    if claim.form == "noun":
        return not (claim.is_refund and _A_PAYMENT.match(told, failure.end()))
    is_cause = failure.start() <= claim.word.start() or _BECAUSE.search(told, claim.word.end(), failure.start())
    return not (claim.is_refund or is_cause)


_REQUEST = words(
    r"(?<!as )requested|requesting|(?:collect|payment|money|mandate|autopay) request|request (?:for|of|from|to)"
    r"|payment link|(?:to|please|pls|kindly) (?:approve|authori[sz]e|confirm)|(?:please|pls|kindly) pay"
    r"|approval(?! code)"
)
_PROMISE = words(
    r"initiated|(?:will|should|shall|may) (?:be |get )?(?:reflect\w{0,2}|credited|reach|appear|show|take)"
    r"|\d (?:(?:working|business|bank) )?days"
)
_AWAITS_THE_PERSON = words(
    r"(?:keep|maintain|ensure)[^.]{0,30}(?:balance|bal|funds|funded)|fund (?:the|your)"
    r"|(?:please|pls|kindly) (?:confirm|submit|approve)"
    r"|reply (?:y|yes)|to (?:approve|accept|authori[sz]e)"
)
_HAS_BALANCE = words(r"(?:av\w{1,7})?bal(?:ance)?")
_CHEQUE = words("cheque|chq")
_UNCLEARED = words(r"subject to|(?:for|under|in) clearing|(?:will|to) be (?:cleared|credited)|on reali[sz]ation")
_HELD = words(r"(?:is|been|kept|put) (?:on hold|blocked|frozen)|(?:hold|lien|blocked) (?:amount|amt|of)")


def _is_still_to_come(case: Case) -> bool:
    claim, told = case.claim, case.told
    if _HELD.search(told) or (claim.direction == "credit" and _CHEQUE.search(told) and _UNCLEARED.search(case.text)):
        return True
    if claim.is_refund and "credited" not in case.word:
        # A shop's word that it has sent a refund names no account of the person's, or tells them to wait.
        is_promised = _PROMISE.search(case.text) or (claim.form == "noun" and case.holder.instrument is None)
        if is_promised and not (case.holder.last4 and case.is_plain) and not _HAS_BALANCE.search(case.text):
            return True
    if case.is_plain:
        return False
    if case.is_traceable:
        return bool(_REQUEST.search(told)) and "success" not in told.lower()
    return bool(_REQUEST.search(told) or _AWAITS_THE_PERSON.search(case.comment))


_NOTICE = words(
    r"reminder|overdue|(?:is|are|falls?|was) due|due (?:on|by|for|date|today|tomorrow)|payable|unpaid"  # bills
    r"|statement|stmt|generated|issued(?! by debit)|details (?:for|of)|ensure|maintain|avoid"
    r"|scheduled|upcoming|will|shall|tomorrow|pre-?debit|expected|confirmed for \d\d?"  # plans
    r"|created|registered|registration|revoked|paused|resumed|modified|set ?up|set(?! at)|stopped"
    r"|stop payment"  # mandates
    r"|cancellation|deleted|deregistered|activation|confirmation|gift card worth|in rewards"
    r"|(?:de)?activated|enabled|disabled|changed|updated to|increased|reduced"
    r"|mandate (?:of|for)(?![^|]{0,100}(?:executed|processed))"
    r"|(?:un)?blocked|hold|held|reserved|lien|freeze|frozen|marked|released"  # holds
    r"|initiated|placed|pending|awaiting|awaited|submitted|presented|being|attempt\w{0,2}"  # on the way
    r"|(?:under|in) (?:process|progress|clearing)|processing(?! fee)"
    r"|matur\w{1,4}|renew(?:ed|s)|booked|opened|accrued|converted|conversion|emi booking|sanctioned|waived|revised"
    r"|(?:mandate|loan|limit|advance|application|refund)[^|]{0,80}(?:approved|accepted)"
)
_TARIFF = words(
    rf"w\.e\.f|with effect|effective|(?:^|, )from (?:{DATE})|per (?:month|annum|day|tr?xn|transaction)"
    r"|every (?:day|week|month|year)"
)
_DATE = regex(DATE, re.IGNORECASE)
_HABITUAL = words(r"(?:is|are) (?:charged|levied|debited|deducted)")
_FEE_RULE = words(r"(?:is|are) (?:charged|levied) (?:after|if|when|for|per|beyond|on (?:all|each|every))")


def _is_notice(case: Case) -> bool:
    # "Is charged", with no date, may state a rule.
    is_habitual = _HABITUAL.search(case.told) and not _DATE.search(case.told, case.claim.amount.start)
    is_a_rule = is_habitual and (_AWAITS_THE_PERSON.search(case.comment) or _FEE_RULE.search(case.told))
    is_tariff = not case.is_traceable and (is_a_rule or _TARIFF.search(case.clause))
    return bool(is_tariff or (not case.is_plain and _NOTICE.search(case.told)))


_HISTORY = words(
    r"mini ?(?:statement|stmt)|last (?:\w{1,5} )?(?:tr?xns?|transactions?)|summary|certificate"
    r"|complaint|(?:your|the) dispute for"
)
_PERIOD = words(
    rf"(?:this|last) (?:month|week|year)|in {MONTH}|so far|till date|in total|total (?:amount )?spen[dt]s?"
    r"|billing cycle|(?:of|from) your (?:\w{1,9} )?limit"
)


def _is_recap(case: Case) -> bool:
    is_a_total = (case.claim.form == "noun" or case.word in ("spent", "used", "paid")) and _PERIOD.search(case.clause)
    return bool(is_a_total or _HISTORY.search(case.told) or (case.told.endswith("?") and not case.is_traceable))


_WARNING = words(r"beware|fraud(?:sters?|ulent)|scam\w{0,4}|fake|lottery|prize|jackpot")
_LURE = words(
    r"(?:claim|withdraw|join|play|shop|order|redeem|register) (?:\w{1,5} )?(?:now|today|here)|rummy"
    r"|to (?:withdraw\w{0,2}|claim|release|receive it)|directly (?:withdraw|move)|welcome (?:cash|bonus)|use code"
    r"|by mistake|wrongly|mistakenly|(?:update|complete|verify) (?:your )?(?:kyc|pan|details)"
    r"|(?:on|for) (?:orders?|purchases?) (?:above|of)|(?:on|for) your next"
)
_STORE_CREDIT = words(r"promo\w{0,6}|valid (?:till|until|for|up ?to)|expir\w{1,3}|use (?:it|before|by)|bonus|coins")


def _is_bait(case: Case) -> bool:
    if _WARNING.search(case.clause):
        return True
    if case.claim.direction == "debit":
        return False
    is_store_credit = not (case.holder.last4 or case.claim.is_refund) and _STORE_CREDIT.search(case.text)
    return bool(is_store_credit or (_LURE.search(case.text) and not (case.is_traceable and case.holder.last4)))


_WRITTEN_BY_A_PERSON = regex(r"\b[Ii](?: have|'ve| had| just)? (?:sent|paid|transferred|deposited|received|spent)")
_OWN_WORDS = regex(  # MY in capitals begins a shop's name
    r"(?<![\w./-])(?:[Ii]|[Mm][ey]|[Pp]l[sz]|[Bb]ro|check (?:once|and|it)|kindly confirm|owes?)(?![\w./-])"
)
_SALES_TALK = words(
    r"hurry|tn?c|t&cs?|free|flat|points|congrat\w{1,9}|join|download|sign up|(?<!buy )now|claim|offers?|up ?to|loan"
    r"|fraud|never"
)
_AN_ORDER = words(r"order|pnr|booking|ticket|deliver\w{1,3}|invoice|shopping at|talktime|data|validity")
_MASKED = regex(r"[x*.]\d{3}|(?:a/c|acc?t?|card|ending)\D{0,6}\d{3,4}\b", re.IGNORECASE)
_A_PHONE = regex(r"\b\d\d[x*]{4}\d{4}\b", re.IGNORECASE)
_FUND_UNITS = words(r"folio|nav")
_IN_ANOTHER_HOLDING = words(
    r"loan (?:a/c|acc?t?|account) \S{1,20} (?:is |has been )?debited (?:with|by)"
    r"|(?:credited|added|debited) (?:to|in|from) (?:your )?(?:nps|pran|e?pf|demat|trading|folio)"
)
_ANOTHER_HOLDING = words(r"folio|nav|units|pran|passbook|demat|uan|epfo?|trading|tds|itr|pan|challan|policy|talktime")
_A_PREPAID_SERVICE = words(r"talktime|validity|main bal(?:ance)?|meter|(?:equity|trading|demat) (?:a/c|account)")


def _is_not_from_a_bank(case: Case) -> bool:
    """A shop, a fund or a friend. With no account, reference or balance to vouch for it, all of its words count."""
    told, text = case.told, case.text
    if (case.claim.form == "noun" or (case.word == "paid" and not case.is_traceable)) and _FUND_UNITS.search(text):
        return True
    if _IN_ANOTHER_HOLDING.search(told) or (
        _ANOTHER_HOLDING.search(told) and not (case.holder.last4 and case.is_plain)
    ):
        return True
    if _A_PREPAID_SERVICE.search(text) and not (_MASKED.search(_A_PHONE.sub("", told)) or WALLET.search(told)):
        return True
    if case.holder.last4 or case.is_traceable:
        return False
    # Bait is money coming in, so an advertisement after a debit is no sign.
    is_selling = _SALES_TALK.search(told if case.claim.direction == "debit" else text)
    is_from_a_shop = _AN_ORDER.search(text) and not WALLET.search(text)
    return bool(is_selling or is_from_a_shop or _OWN_WORDS.search(text.partition("|")[0]))
