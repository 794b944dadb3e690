"""Whether a message comes from someone who keeps the person's money."""

import re

from aura_agents.finance.parsing import phrasing
from aura_agents.finance.parsing.case import Case
from aura_agents.finance.parsing.patterns import regex
from aura_agents.finance.parsing.phrasing import words

# In India a header that ends in -P, or is all digits, is registered for promotions.
_PERSON_OR_PROMOTER = regex(r"\+?[\d ()-]{10,20}|[A-Z]{2}-(?:\w{3,9}-P|\d{6})", re.IGNORECASE)
_BANK_SENDER = regex(
    r"bank|bnk|bk\b|pay|ca?rd|upi|sbi|hdfc|icici|axis|kotak|pnb|bob|boi|idfc|idbi|indus|union|fed|rbl|iob|hsbc"
    r"|citi|amex|phonpe|phonepe|mobik|frchrg|simpl|slice|slce|jupit|olam|lazyp|sfb"
    r"|m-?pesa|gcash|bkash|nagad|momo|easypaisa|jazzcash|ecocash",
    re.IGNORECASE,
)
_SIGNED_BY_A_BANK = regex(r"[A-Z][A-Za-z]{1,20} (?:Bank|BANK|SFB)\b")
_BANKING = words(
    r"upi|imps|neft|rtgs|nach|ecs|atm|vpa|bank|a/c|acc?t?|account|[a-z]{0,8}card|wallet|fastag|bal(?:ance)?|debited"
    r"|[a-z]{2,8}pay|pay ?later|paytm|phonepe|simpl|postpaid|[x*]{2,16}\d{3,6}"
)
_BANKERS_WORDS = words(r"spent|debited|withdrawn|credit card")
_LONGEST_ALERT = 1000
_A_TRANSACTION_ID = regex(
    r"\b(?:tr?xn?|trans(?:action)?|ref(?:erence)?)\.? ?(?:id|no|number)?[ .:#]{1,3}(?=[a-z]*\d)\w{8}", re.I
)
_A_SERVICE = words(r"recharge|bill|main bal(?:ance)?|talktime|meter|plan|game|winnings?|points|coins|order|invoice")
_A_CUSTOMER_NUMBER = words(r"your (?:(?!bank|sav|cur|sb)\w{1,12} ){1,3}account (?:no\W{1,2})?\d{7,16}")


def is_never_a_bank(sender: str) -> bool:
    """A phone, an advertiser, or an address that names no bank, as a bank's RCS address does."""
    return bool(_PERSON_OR_PROMOTER.fullmatch(sender.strip())) or ("@" in sender and not _BANK_SENDER.search(sender))


def is_a_bank(sender: str, text: str) -> bool:
    return bool(_BANK_SENDER.search(sender[:40]) or _SIGNED_BY_A_BANK.search(text))


def speaks_of_banking(text: str) -> bool:
    return bool(_BANKING.search(text))


def speaks_as_a_wallet(case: Case, original: str, *, has_balance: bool) -> bool:
    """It has no account's digits to show, but numbers the payment and gives what is left."""
    is_numbered = _A_TRANSACTION_ID.search(original, 0, _LONGEST_ALERT)
    return bool(has_balance and is_numbered and case.claim.form == "verb" and not _A_SERVICE.search(case.text))


def speaks_as_a_bank(case: Case, original: str) -> bool:
    """For an unknown sender. Shops and phone companies keep accounts too, but write their numbers in full."""
    holder = case.holder
    is_bare_credit = case.claim.direction == "credit" and not (case.is_traceable or case.names_other_side)
    if is_bare_credit and phrasing.has_link(original):
        return False  # bait
    has_number = holder.last4 and not _A_CUSTOMER_NUMBER.search(case.told)
    return bool(has_number or holder.instrument == "wallet" or _BANKERS_WORDS.search(case.told))
