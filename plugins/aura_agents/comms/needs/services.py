"""Recognises a service's notice that the person must act on, and tells it from a promotion or a scam."""

import re
from datetime import date
from typing import Literal

from aura_agents.comms.needs.bait import is_bait
from aura_agents.comms.phrases import words_in
from aura_agents.comms.text import GLANCE_CHARS

Notice = Literal["plans_changed", "payment_failed", "due_today"]

_NEAR = r"\b(?:[^.!?\n]|\.(?=\S)|(?<=\brs)\.|(?<=\bno)\.){0,100}?\b"  # within one sentence
_PLAN = r"(?:flight|train|bus|ferry|booking|reservation|appointment|trip|pnr|departure)"
_CHANGED = r"(?:cancell?ed|rescheduled|delayed|diverted|preponed|postponed)"
_PAYMENT = (
    r"(?:payment|auto-?pay|auto-?debit|direct debit|mandate|emi|transaction|txn|card|cheque|renewal|sip|transfer"
    r"|standing (?:order|instruction)|instal?lment)"
)
_FAILED = (
    r"(?:failed|declined|bounced|unsuccessful|dishonou?red|returned unpaid|(?:was not|wasn't) successful"
    r"|(?:could not|couldn't) be (?:processed|completed|charged)|(?:did not|didn't) go through)"
)
_OWED = (
    r"(?:bill|payment|emi|rent|premium|invoice|dues|fees?|tax|amount|instal?lment|balance|loan|assignment|submission"
    r"|homework|report|form|application|timesheet|return|books?|task|quiz)"
)
_CHANGED_PLANS = re.compile(rf"\b{_PLAN}{_NEAR}{_CHANGED}\b|\b(?:cancell?ed|had to cancel) your {_PLAN}\b")
_FAILED_PAYMENT = re.compile(
    rf"\b{_PAYMENT}{_NEAR}{_FAILED}\b|\b(?:failed|declined) {_PAYMENT}\b"
    rf"|\b(?:could not|couldn't|unable to|can't|cannot) (?:process|charge|collect|take){_NEAR}{_PAYMENT}\b"
)
_DUE = re.compile(
    rf"\b{_OWED}{_NEAR}(?:due(?: date)?|deadline)(?: is|:)? (?:on |by )?(?P<when>.{{1,24}})"
    rf"|\b(?:due today\b|today is the (?:last|due) (?:day|date) (?:to|for) (?:pay|submit|file|renew|your {_OWED}))"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TODAY = re.compile(r"to(?:day|night)\b|in \d\d? (?:hours?|hrs?)\b|(?:at )?[\d:.]{1,5} ?(?:[ap]m )?to(?:day|night)\b")
_TELLING_WORDS = frozenset(
    """cancel cancelled canceled rescheduled delayed diverted preponed postponed failed declined bounced unsuccessful
    dishonoured dishonored unpaid successful processed completed charged through process charge collect take due
    deadline last""".split()  # noqa: SIM905
)

_UNREAL = re.compile(r"\b(?:if|in case|should|when|whether|never|ever|in the event|no longer|avoid|tired of)\b")
_SETTLED = re.compile(
    r"\b(?:(?:as|you) requested|(?:at|per) your request|you (?:have )?cancell?ed|successfully (?:cancell?ed|resch)"
    r"|(?:cancell?ed|rescheduled) successfully|no action (?:is )?(?:needed|required)"
    r"|not (?:been )?(?:cancell?ed|delayed)"
    r"|will be (?:auto-?(?:debited|paid)|(?:paid|debited|charged) automatically)|(?:nothing|no payment) (?:is )?due)"
)
_FIRST_PERSON = re.compile(r"\b(?:i(?![\w.])|my)\b")
_TO_THE_PERSON = re.compile(r"\b(?:your|ur|you|a/c|pnr|dear)\b|\b[a-z\d]{2}[ -]?\d{3,4}\b|[x*]\d{3,4}\b")
_SHOUTING = re.compile(
    r"!!|\b(?:sale|deals?|insure|prize|officer|arrest\w*|(?:confirm|update) your (?:details|info\w*))\b"
)
_PRIVATE_SENDER = re.compile(
    r"\+?[\d ().-]{7,}|.*@(?:gmail|yahoo|hotmail|outlook|aol|icloud|proton(?:mail)?)\.[\w.]+>?"
)


def recognise(sender: str, subject: str, said: str, day: date) -> Notice | None:
    """`said` is the sender's own words, and `day` the local date on which they were sent."""
    text = f"{subject[:200]}\n{said[:GLANCE_CHARS]}".lower()
    if _TELLING_WORDS.isdisjoint(words_in(text)):
        return None
    notice = _notice_in(text, day)
    if notice is None or not _TO_THE_PERSON.search(text) or _PRIVATE_SENDER.fullmatch(sender.strip().lower()):
        return None
    is_doubtful = any(sign.search(text) for sign in (_SETTLED, _FIRST_PERSON, _SHOUTING)) or is_bait(subject, said)
    return None if is_doubtful else notice


def _notice_in(text: str, day: date) -> Notice | None:
    if any(_is_told(found) for found in _FAILED_PAYMENT.finditer(text)):
        return "payment_failed"
    if any(_is_told(found) for found in _CHANGED_PLANS.finditer(text)):
        return "plans_changed"
    if any(_is_told(found) and _is_today(found["when"], day) for found in _DUE.finditer(text)):
        return "due_today"
    return None


def _is_told(found: re.Match[str]) -> bool:
    """Not supposed, as in "if your flight is cancelled", or asked."""
    text = found.string
    start = max(text.rfind(mark, 0, found.start()) for mark in (". ", "! ", "? ", "\n")) + 1
    return not _UNREAL.search(text, start, found.start() + 1) and not text.startswith("?", found.end())


def _is_today(when: str | None, day: date) -> bool:
    if when is None or _TODAY.match(when):
        return True
    number, month = f"0?{day.day}(?:st|nd|rd|th)?", f"{_MONTHS[day.month - 1]}[a-z]*"
    in_figures = rf"0?{day.day}[-/.]0?{day.month}[-/.]|{day.isoformat()}"
    return bool(re.match(rf"{number}[ -]?{month}|{month} {number}\b|{in_figures}", when))
