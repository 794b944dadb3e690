"""Labels a message by rule. It reads a bounded part of the text, so no message is slow."""

import re
from typing import Literal

from msgspec import Struct

from aura_agents.comms import requests
from aura_agents.comms.text import footer, own_words, regular, sentences

Label = Literal["ACTIONABLE", "SOCIAL", "BROADCAST", "TRANSACTIONAL", "SPAM"]

_SENDER_CHARS = 320
_SPAM_POINTS = 3
_REQUEST_URGENCY = 0.5
_MONEY = r"(?:\b(?:rs|inr|usd|eur|gbp|aed)[.:]? ?|[₹$€£] ?)\.?\d"

_MACHINE_ADDRESS = re.compile(
    r"no[-_.]?reply|do[-_.]?not[-_.]?reply|mailer-daemon"
    r"|\b(?:newsletters?|news|offers?|deals|promos?|promotions|marketing|alerts?|notifications?|updates?|digest"
    r"|orders?|receipts?|confirm(?:ation)?s?|tracking|automated|mailer)(?:[-+._][\w+.-]{0,40})?@",
    re.I,
)
# A firm's shared mailbox sends mail by the thousand, but a person may answer from it.
_SHARED_ADDRESS = re.compile(
    r"(?:^|[<\s._-])(?:info|hello|hi|hey|team|(?:customer)?(?:care|support|service)|help|billing|invoices?|payments?"
    r"|bookings?|reservations?|tickets?|feedback|surveys?|reviews|store|shop|sales|rewards|community|welcome|e?mail)@",
    re.I,
)
_REPLY = re.compile(r"\s*(?:re|fwd?) ?:", re.I)
_SMS_HEADER = re.compile(r"[A-Z]{2}-[A-Za-z0-9]{5,9}(?:-[A-Z])?|\d{4,6}")
_CODE = re.compile(
    r"\b(?:otp|one.time (?:password|passcode|pin)|(?:verification|security|login|sign.in) code)\b.{0,80}\b\d{4,8}\b"
    r"|\b\d{4,8} is (?:your|the) .{0,40}\b(?:otp|code|password)\b",
    re.S,
)
_AMOUNT = re.compile(rf"{_MONEY}|\d\.\d\d?\b")
_MOVED = re.compile(
    r"\b(?:debit(?:ed)?|credited|withdrawn|spent|paid|sent|received|refund(?:ed)?|reversed|charged|deposited|due|dr|cr"
    r"|transferred|declined|failed|blocked|payment|txn|transaction|balance|bal)\b"
)
_BOOKS = re.compile(
    r"\b(?:a/c|acct?|avl|avbl|tr?xn|utr|imps|neft|rtgs|ref(?:erence)? ?(?:no|number)|total paid|amount due)\b"
    r"|(?:[x*] ?|\bcard |\bending (?:in |with )?)\d{3,5}\b|\bnot (?:you|u)\?"
)
_NOTICE = re.compile(
    r"\b(?:your|ur) (?:[\w#-]{1,20} ){0,3}(?:order|parcel|package|shipment|booking|ticket|ride|recharge|payment|refund"
    r"|statement|bill|reservation|password|subscription)\b.{0,60}"
    r"\b(?:shipped|dispatched|delivered|confirmed|placed|successful|generated|processed|on its way|renewed|changed)"
    r"|\bout for delivery\b|\bthank(?:s| you) for your (?:order|purchase|payment)\b|^your (?:\w{1,20} )?receipt\b"
    r"|\border confirmation\b|\bpnr\b.{0,10}\d{6}"
)
_PURCHASE = re.compile(r"\b(?:receipt|invoice|order(?:ing)?|purchase|payment|booking|trip|ride|riding|shopping)\b")
_TOTAL = re.compile(rf"\b(?:total|paid|charged|amount|fare)\b[^\d.?!]{{0,24}}{_MONEY}|\d (?:was )?(?:paid|charged)\b")
_PERSONAL = re.compile(r"\b(?:i|me|(?:can|could|would) you|approve|reimburse)\b")
_BULK = re.compile(
    r"\b(?:unsubscribe|opt.out|view (?:this \w{1,9} )?in (?:your )?browser|(?:email|your) preferences"
    r"|you(?: are|'re) receiving this|you received this|mailing list|dear (?:valued )?(?:customer|user|subscriber)"
    r"|automated (?:message|e?mail)|do not reply|(?:forward|share|send) (?:this|it) (?:\w{1,9} )?(?:to|with)"
    r" (?:\d{1,3}|all your|everyone you)|forwarded (?:as received|many times)|reply stop)\b"
)
_ANNOUNCEMENT = re.compile(
    r"\b(?:newsletter|announcement|(?:pleased|happy|excited) to announce|this is to inform|hereby|public notice"
    r"|(?:will (?:be|remain)|is|are) closed|scheduled maintenance|breaking news|(?:weekly|daily) digest|advisory"
    r"|dear (?:all|students|residents|parents|members))\b|^(?:notice|attention|fyi)\b"
)
_SUMMONS = re.compile(r"\b(?:action (?:required|needed)|requested your|assigned to you)\b")
_AT_STAKE = re.compile(r"\b(?:deadline|(?:over)?due(?! to)|failed|declined)\b")
_BANK_VOICE = re.compile(r"\b(?:debited|credited|withdrawn|avb?l|bal|(?:amount|amt) due|not (?:\w{4} by )?(?:you|u))\b")
_LINK = re.compile(r"https?://|\bwww\.|\w\.[a-z]{2,4}/\w")
# Each kind of sales talk counts once. People use any one of them, so it takes several to make spam.
_SALES_TALK = tuple(
    (points, re.compile(pattern))
    for points, pattern in (
        (2, r"(?:\d ?%|\d\d) ?(?:off|discount|cashback)\b|\bbuy ?\d ?get\b|\b(?:flat|up ?to) (?:rs\.? ?|₹|\$)?\d"),
        (2, r"\bt ?& ?cs?\b|\btnc\b|\b(?:terms|conditions) apply\b|\b(?:use|promo|coupon) code\b"),
        (2, r"\bclick\b|\btap (?:here|to|now)\b|\bdial \*?\d|\bgive a missed call\b"),
        (2, r"\b(?:shop|buy|order|claim|recharge|apply|download|subscribe|act|play|watch|grab|avail|get) now\b"),
        (2, r"\byou(?:'ve| have)? (?:won|been selected)\b|\b(?:lottery|jackpot|pre-?approved|lucky (?:draw|winner))"),
        (2, r"\b(?:earn|make) (?:money|(?:rs\.? ?|₹|\$)\d)|\bguaranteed (?:returns?|profit|income)|\bdouble your\b"),
        (2, r"\b(?:kyc|account|card|sim)\b.{0,40}\b(?:suspended|deactivated|will be blocked|expired)"),
        (1, r"\b(?:offers?|sale|deals?|discounts?|cashback|vouchers?|coupons?)\b"),
        (1, r"\b(?:hurry|limited (?:time|period)|last chance|don'?t miss|(?:today|weekend) only|valid (?:till|for))\b"),
        (1, r"\b(?:claim|redeem|prizes?|rewards?|bonus|win|loan)\b"),
        (1, r"\b(?:exclusive|unlimited|congratulations|congrats)\b|\d ?gb\b"),
        (1, r"(?<!feel )(?<!you )(?<!u )(?<!am )(?<!'m )\bfree\b"),
        (1, _MONEY),
    )
)


class Verdict(Struct, frozen=True):
    label: Label
    urgency: float


def classify(text: str, sender: str = "", subject: str = "") -> Verdict:
    own = f"{own_words(subject)}\n{own_words(text)}".strip()
    lower = own.lower()
    sender = sender[:_SENDER_CHARS].strip()
    from_machine = bool(_MACHINE_ADDRESS.search(sender) or _SMS_HEADER.fullmatch(sender))
    is_reply = bool(_REPLY.match(subject))
    from_firm = not is_reply and bool(_SHARED_ADDRESS.search(sender))
    is_bulk = bool(_BULK.search(f"{lower}\n{footer(text).lower()}"))

    if _CODE.search(lower):
        return Verdict("TRANSACTIONAL", 0.4)
    sales = sum(points for points, pattern in _SALES_TALK if pattern.search(lower))
    if sales:
        sales += (
            (from_machine or from_firm or is_bulk)
            + bool(_LINK.search(lower))
            + 2 * (from_machine and sender.endswith("-P"))
        )
    said = [regular(sentence) for sentence in sentences(own)]
    asked = any(map(requests.asks, said))
    moved_money = bool(_AMOUNT.search(lower) and _MOVED.search(lower))
    is_record = bool((moved_money and _BOOKS.search(lower)) or _NOTICE.search(lower))

    # A bank's alert carries an amount, a link and an advertisement of its own.
    if sales >= _SPAM_POINTS + 3 * is_record:
        return Verdict("SPAM", 0.0)
    # Whoever sends a receipt, "keep this for your records" and "rate your driver" need no answer.
    is_receipt = bool(subject and not is_reply and _PURCHASE.search(lower) and _TOTAL.search(lower))
    is_summons, is_at_stake = bool(_SUMMONS.search(lower)), bool(_AT_STAKE.search(lower))
    needs_attention = is_summons or is_at_stake
    if is_receipt and not (needs_attention or _PERSONAL.search(lower)):
        return Verdict("TRANSACTIONAL", 0.2)
    # "Call us if this was not you" asks nothing, and nor does most of what machines send.
    automatic = from_machine or from_firm or is_bulk or (is_record and bool(_BANK_VOICE.search(lower)))
    if (automatic and moved_money) or (is_record and (automatic or not asked)):
        return Verdict("TRANSACTIONAL", 0.4 if needs_attention else 0.2)
    if asked and (is_summons or (is_at_stake and not is_bulk) or not automatic):
        return Verdict("ACTIONABLE", round(_REQUEST_URGENCY + requests.haste(" ".join(said)), 2))
    if automatic or _ANNOUNCEMENT.search(lower):
        return Verdict("BROADCAST", 0.1)
    return Verdict("SOCIAL", 0.1)
