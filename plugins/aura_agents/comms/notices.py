"""The fixed phrases by which codes, alerts, receipts and bulk mail give themselves away."""

import re

from msgspec import Struct

from aura_agents.comms.phrases import Phrases
from aura_agents.comms.text import GLANCE_CHARS

_OPENING_CHARS = 200
_MONEY = r"(?:\b(?:rs|inr|usd|eur|gbp|aed)[.:]? ?|[₹$€£] ?)\.?\d"
_CODE_AFTER = Phrases(
    "otp",
    r"one[\s\S]time (?:password|passcode|pin)",
    "verification code",
    "security code",
    "login code",
    r"sign[\s\S]in code",
    end=r"\b[\s\S]{0,80}\b\d{4,8}\b",
)
_CODE_BEFORE = re.compile(r"\b\d{4,8} is (?:your|the) .{0,40}\b(?:otp|code|password)\b", re.S)
_AMOUNT = re.compile(rf"{_MONEY}|\d\.\d\d?\b")
_MOVED = Phrases(
    *("debit(?:ed)?", "credited", "withdrawn", "spent", "paid", "sent", "received", "refund(?:ed)?", "reversed"),
    *("charged", "deposited", "due", "dr", "cr", "transferred", "declined", "failed", "blocked", "payment"),
    *("txn", "transaction", "bal(?:ance)?"),
)
_BOOKS = re.compile(
    r"\b(?:a/c|acct?|avl|avbl|tr?xn|utr|imps|neft|rtgs|ref(?:erence)? ?(?:no|number)|total paid|amount due)\b"
    r"|(?:[x*] ?|\bcard |\bending (?:in |with )?)\d{3,5}\b|\bnot (?:you|u)\?"
)
_PROGRESS = (
    r"(?:[\w#-]{1,20} ){0,3}(?:order|parcel|package|shipment|booking|ticket|ride|recharge|payment|refund"
    r"|statement|bill|reservation|password|subscription)\b.{0,60}"
    r"\b(?:shipped|dispatched|delivered|confirmed|placed|successful|generated|processed|on its way|renewed|changed)\w*"
)
_NOTICE = Phrases(
    f"your {_PROGRESS}",
    f"ur {_PROGRESS}",
    "out for delivery",
    "thank(?:s| you) for your (?:order|purchase|payment)",
    r"your (?<=^your )(?:\w{1,20} )?receipt",
    "order confirmation",
    r"pnr\b.{0,10}\d{6}\w*",
)
_PURCHASE = Phrases(
    "receipt", "invoice", "order(?:ing)?", "purchase", "payment", "booking", "trip", "ride", "riding", "shopping"
)
_TOTAL = re.compile(rf"\b(?:total|paid|charged|amount|fare)\b[^\d.?!]{{0,24}}{_MONEY}|\d (?:was )?(?:paid|charged)\b")
_PERSONAL = re.compile(r"\b(?:i(?![\w.])|(?<!\.)me|(?:can|could|would) you|approve|reimburse)\b")
_TO_A_CROWD = r"(?:this|it) (?:\w{1,9} )?(?:to|with) (?:\d{1,3}|all your|everyone you)"
_BULK = Phrases(
    "unsubscribe",
    "opt.out",
    r"view (?:this \w{1,9} )?in (?:your )?browser",
    "email preferences",
    "your preferences",
    "you are receiving this",
    "you're receiving this",
    "you received this",
    "dear (?:valued )?(?:customer|user|subscriber)",
    "automat(?:ed|ic) (?:message|e?mail|reply)",
    "do not reply",
    *(f"{verb} {_TO_A_CROWD}" for verb in ("forward", "share", "send")),
    "forwarded (?:as received|many times)",
    "reply stop",
)
_ANNOUNCEMENT = re.compile(
    r"\b(?:newsletter|announcement|(?:pleased|happy|excited) to announce|this is to inform|hereby|public notice"
    r"|(?:will (?:be|remain)|is|are) closed|scheduled maintenance|breaking news|(?:weekly|daily) digest|advisory"
    r"|dear (?:all|students|residents|parents|members))\b|^(?:notice|attention|fyi)\b"
)
_SUMMONS = Phrases("action (?:required|needed)", "requested your", "assigned to you")
_AT_STAKE = Phrases("deadline", "due(?! to)", "overdue(?! to)", "failed", "declined")
_BANK_VOICE = re.compile(r"\b(?:debited|credited|withdrawn|avb?l|bal|(?:amount|amt) due|not (?:\w{4} by )?(?:you|u))\b")


class Marks(Struct, frozen=True, kw_only=True):
    code: bool = False
    money_moved: bool = False
    record: bool = False
    receipt: bool = False
    automatic: bool = False
    bulk: bool = False
    announcement: bool = False
    summons: bool = False
    at_stake: bool = False


def marks(text: str, footer: str, *, opens_thread: bool) -> Marks:
    lower = text.lower()
    top = lower[:GLANCE_CHARS]
    money_moved = _MOVED.occur_in(top) and bool(_AMOUNT.search(top))
    record = bool(money_moved and _BOOKS.search(top)) or _NOTICE.occur_in(top)
    has_code = _CODE_AFTER.occur_in(top) or (" is " in top and _CODE_BEFORE.search(top))
    is_purchase = opens_thread and _PURCHASE.occur_in(top)
    return Marks(
        code=bool(has_code and not _PERSONAL.search(top)),
        money_moved=money_moved,
        record=record,
        receipt=bool(is_purchase and _TOTAL.search(lower) and not _PERSONAL.search(lower)),
        automatic=record and bool(_BANK_VOICE.search(lower)),
        bulk=_BULK.occur_in(f"{lower}\n{footer.lower()}"),
        announcement=bool(_ANNOUNCEMENT.search(lower, 0, _OPENING_CHARS)),
        summons=_SUMMONS.occur_in(top),
        at_stake=_AT_STAKE.occur_in(top),
    )
