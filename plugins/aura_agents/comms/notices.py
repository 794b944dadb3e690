"""The fixed phrases by which codes, alerts, receipts and bulk mail give themselves away."""

import re

from msgspec import Struct

from aura_agents.comms.phrases import Phrases, words_in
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
_CODE_NAMES = frozenset(("otp", "code", "password", "passcode", "pin"))  # each phrase above has one
_AMOUNT = re.compile(rf"{_MONEY}|\d\.\d\d?\b")
_MOVED = Phrases(
    *("debit", "debited", "credited", "withdrawn", "spent", "paid", "sent", "received", "refund", "refunded"),
    *("reversed", "charged", "deposited", "due", "dr", "cr", "transferred", "declined", "failed", "blocked"),
    *("payment", "txn", "transaction", "bal", "balance"),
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
    *(f"{thanks} for your (?:order|purchase|payment)" for thanks in ("thanks", "thank you")),
    r"your (?<=^your )(?:\w{1,20} )?receipt",
    "order confirmation",
    r"pnr\b.{0,10}\d{6}\w*",
)
_PURCHASE = Phrases(
    "receipt", "invoice", "order", "ordering", "purchase", "payment", "booking", "trip", "ride", "riding", "shopping"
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
    *(f"{automatic} (?:message|e?mail|reply)" for automatic in ("automated", "automatic")),
    "do not reply",
    *(f"{verb} {_TO_A_CROWD}" for verb in ("forward", "share", "send")),
    "forwarded (?:as received|many times)",
    "reply stop",
)
_ANNOUNCEMENT = Phrases(
    *("newsletter", "announcement", "this is to inform", "hereby", "public notice", "advisory", "breaking news"),
    *(f"{glad} to announce" for glad in ("pleased", "happy", "excited")),
    *(f"{verb} closed" for verb in ("will be", "will remain", "is", "are")),
    *("scheduled maintenance", "weekly digest", "daily digest", "dear (?:all|students|residents|parents|members)"),
    *(rf"{opening}\b(?<=^{opening})" for opening in ("notice", "attention", "fyi")),
)
_SUMMONS = Phrases("action (?:required|needed)", "requested your", "assigned to you")
_AT_STAKE = Phrases("deadline", r"due\b(?! to)", r"overdue\b(?! to)", "failed", "declined")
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
    top, words = lower[:GLANCE_CHARS], words_in(lower)
    money_moved = _MOVED.occur_in(top, words) and bool(_AMOUNT.search(top))
    record = bool(money_moved and _BOOKS.search(top)) or _NOTICE.occur_in(top, words)
    has_code = not _CODE_NAMES.isdisjoint(words) and (_CODE_AFTER.occur_in(top, words) or _CODE_BEFORE.search(top))
    is_purchase = opens_thread and _PURCHASE.occur_in(top, words)
    footer = footer.lower()
    return Marks(
        code=bool(has_code and not _PERSONAL.search(top)),
        money_moved=money_moved,
        record=record,
        receipt=bool(is_purchase and _TOTAL.search(lower) and not _PERSONAL.search(lower)),
        automatic=record and bool(_BANK_VOICE.search(lower)),
        bulk=_BULK.occur_in(lower, words) or (footer != "" and _BULK.occur_in(footer, words_in(footer))),
        announcement=_ANNOUNCEMENT.occur_in(lower[:_OPENING_CHARS], words),
        summons=_SUMMONS.occur_in(top, words),
        at_stake=_AT_STAKE.occur_in(top, words),
    )
