"""The fixed phrases by which codes, alerts, receipts and bulk mail give themselves away."""

import re

from msgspec import Struct

from aura_agents.comms.text import GLANCE_CHARS

_OPENING_CHARS = 200
_MONEY = r"(?:\b(?:rs|inr|usd|eur|gbp|aed)[.:]? ?|[₹$€£] ?)\.?\d"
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
_PERSONAL = re.compile(r"\b(?:i(?![\w.])|(?<!\.)me|(?:can|could|would) you|approve|reimburse)\b")
_BULK = re.compile(
    r"\b(?:unsubscribe|opt.out|view (?:this \w{1,9} )?in (?:your )?browser|(?:email|your) preferences"
    r"|you(?: are|'re) receiving this|you received this|dear (?:valued )?(?:customer|user|subscriber)"
    r"|automat(?:ed|ic) (?:message|e?mail|reply)|do not reply"
    r"|(?:forward|share|send) (?:this|it) (?:\w{1,9} )?(?:to|with)"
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
    money_moved = bool(_MOVED.search(top) and _AMOUNT.search(top))
    record = bool((money_moved and _BOOKS.search(top)) or _NOTICE.search(top))
    return Marks(
        code=bool(_CODE.search(top) and not _PERSONAL.search(top)),
        money_moved=money_moved,
        record=record,
        receipt=bool(opens_thread and _PURCHASE.search(top) and _TOTAL.search(lower) and not _PERSONAL.search(lower)),
        automatic=record and bool(_BANK_VOICE.search(lower)),
        bulk=bool(_BULK.search(f"{lower}\n{footer.lower()}")),
        announcement=bool(_ANNOUNCEMENT.search(lower, 0, _OPENING_CHARS)),
        summons=bool(_SUMMONS.search(top)),
        at_stake=bool(_AT_STAKE.search(top)),
    )
