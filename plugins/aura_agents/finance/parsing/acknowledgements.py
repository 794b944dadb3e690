"""The other side's word that the person's money has arrived. Their own bank has reported that payment already."""

from aura_agents.finance.parsing.case import Case
from aura_agents.finance.parsing.holders import FROM_AN_ACCOUNT, WALLET
from aura_agents.finance.parsing.lookalikes import FAILURE
from aura_agents.finance.parsing.phrasing import words

_YOUR_ACCOUNT = r"your (?:\w{1,12} ){0,3}(?:a/c|acc?t?|account)"
_ARRIVED = words(r"credited|deposited|delivered|received")
_BENEFICIARY = words(r"(?<!from )(?:beneficiary|benef|bene)|(?:to|in|into) (?:the )?(?:payee|account of)")
_TO_SOMEONE_ELSE = words(
    rf"sent by you|(?:received|credited)[^|]{{0,80}} from {_YOUR_ACCOUNT}"
    r"|(?:neft|rtgs|imps) confirmation"
    r"|your (?:neft|rtgs|imps|fund transfer|transfer|remittance)(?![^|]{0,160}(?:to|in) your)"
    r"|(?:neft|rtgs|imps)[^|]{0,80}credited to (?!your|(?:\w{1,12} ){0,3}(?:a/c|acc?t?|account))\w{1,20}"
)
_HOLDERS_OWN = words(r"your?|a/c|acc?t?|account|wallet")
_INTO_AN_ACCOUNT = words(
    r"(?:to|in|into) (?:your )?(?:(?!loan|card)\w{1,12} ){0,4}(?:a/c|acc?t?|account)"
    r"\W{0,3}(?:no\W{0,3}|ending )?\d{0,4}[x*.]{1,16}"
    r"|(?<!loan )(?<!card )(?:a/c|acc?t?|account)[^|\d]{0,12}[x*.]\d{2,8}[^|]{0,20} credited"
)
_THANKS = words(
    r"we(?: have|'ve)? received|received your|(?:for|of) (?:your|the|making (?:a|the)) (?:\w{1,12} )?payment"
    r"|for paying|receipt (?:no|number|of)|acknowledge"
)
_PAYING = words(r"payment|pymt|bill|emi|premium|instal?lment|repayment|towards your")
_A_DEBT = words(
    r"[a-z]{0,8}card|cc|loan|policy|premium|bill|connection|postpaid|prepaid (?:no|number|mobile)|broadband|dth"
    r"|consumer|subscription|order|invoice|dues?|emi|tax|fees?|(?:for|towards|against) your"
)
_A_BILLERS_ACCOUNT = words(r"recharged?|(?:account|customer|consumer|ca|subscriber) (?:id|no|number)\W{0,3}\d{5,16}")
_TOWARDS_A_DEBT = words(
    r"(?:payment[^|]{0,60}|paid) (?:towards|to) your (?:\w{1,12} ){0,4}card"
    r"|card (?:bill|dues)|your (?:loan|credit card payment)"
)
_LOAN_ACCOUNT = words(r"loan (?:a/c|acc?t?|account|no)|(?:to|in|for|towards) (?:your )?(?:\w{1,12} )?loan")
_REACHES_THE_CARD = words(r"(?:credited|your payment of [^ ]{1,12} ?[\d,.]{0,16}) to (?:\w{1,12} ){0,4}card")
_STANDING = words(r"standing instruction|mandate|recurring|subscription")
_WITH_A_CARD = words(r"(?:using|via|with|through) (?:\w{1,12} ){0,4}card")
_REWARD = words(r"cashback|waiver|reward|credit of")
_BANKING = words(r"bank|upi|imps|neft|rtgs|[x*]{1,16}\d{3,6}")


def is_acknowledgement(case: Case) -> bool:
    told = case.told
    if case.claim.is_refund or _REWARD.search(told):
        return False
    if _BENEFICIARY.search(told) and _ARRIVED.search(told) and case.word != "debited":
        return not FAILURE.search(told)
    return _echoes_a_debit(case) if case.claim.direction == "debit" else _tells_of_arrival(case)


def _echoes_a_debit(case: Case) -> bool:
    """As in "Your payment towards the card is successful", which names no account that it came from."""
    told = case.told
    if FROM_AN_ACCOUNT.search(told):
        return False
    if case.holder.instrument == "card" and _REACHES_THE_CARD.search(told):
        return True
    if case.claim.form == "verb" and case.word != "paid":
        return False
    is_a_purchase = case.names_other_side or _STANDING.search(told) or _WITH_A_CARD.search(told)
    pays_the_card = case.holder.instrument == "card" and case.word == "payment" and not is_a_purchase
    is_from_a_biller = case.holder.instrument is None and _A_BILLERS_ACCOUNT.search(told)
    return bool(pays_the_card or is_from_a_biller or _THANKS.search(told) or _TOWARDS_A_DEBT.search(told))


def _tells_of_arrival(case: Case) -> bool:
    told, subject = case.told, case.text[: case.claim.word.start()]
    has_received = case.word == "received" and subject.lower().endswith(" has ")
    if (has_received and not _HOLDERS_OWN.search(subject)) or _TO_SOMEONE_ELSE.search(told):
        return not FAILURE.search(told)
    if WALLET.search(told) or _INTO_AN_ACCOUNT.search(told):
        return False
    if _A_BILLERS_ACCOUNT.search(case.text) and not _BANKING.search(case.text):
        return True
    is_paying = _PAYING.search(told) or _THANKS.search(case.text) or case.word == "received"
    return bool(_THANKS.search(told) or _LOAN_ACCOUNT.search(told) or (is_paying and _A_DEBT.search(told)))
