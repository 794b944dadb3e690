"""How soon a request wants an answer. Texts are in lower case, with their numbers."""

import re
from datetime import date, datetime, timedelta

from aura_agents.comms.lexicon import WEEKDAYS
from aura_agents.comms.phrases import Phrases

AT_ONCE, WITHIN_HOURS, TODAY, DATED, UNDATED, NO_HURRY = 0.95, 0.9, 0.8, 0.7, 0.5, 0.4

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_DATE = re.compile(rf"\b(\d\d?)(?:st|nd|rd|th)?(?: of)? {_MONTH}\b|\b{_MONTH} (\d\d?)(?:st|nd|rd|th)?\b")
_CLOCK = re.compile(
    r"\b(?:(\d\d?)(?:[:.]([0-5]\d))? ?(?:([ap])\.?m\b|baje)"
    r"|(?:by|before|at) ([01]?\d|2[0-4])(?::([0-5]\d))?\b(?![%/]))"
)
_SPAN = re.compile(
    r"\b(?:in|within) (?:the )?(?:next )?(?:(\d{1,3}(?:\.\d)?) ?|(?:half )?an? |a few )"
    r"(m(?:ins?|inutes?)?|h(?:rs?|ours?)?|days?|weeks?)\b"
)
_MINUTES_IN = {"m": 1, "h": 60, "d": 24 * 60, "w": 7 * 24 * 60}
_DIGIT = re.compile(r"\d")
_FIGURES = ("<number>", "<clock>", "<serial>")
_NO_HURRY = Phrases(
    "no (?:rush|hurry|emergency)",
    "when(?:ever| you (?:can|get an?|have time))",
    *(f"{denial} (?:(?:that |so |very |really )?urgent(?:ly)?|an emergency)" for denial in ("not", "isnt", "nothing")),
)
_AT_ONCE = frozenset(("urgent", "urgently", "asap", "emergency", "sos", "immediately", "jaldi", "turant", "🚨"))
_TODAY = frozenset(("today", "tonight", "eod", "noon", "midnight", "now"))
_LATER = frozenset(("tomorrow", "kal", "parso", "weekend", "week"))
_DATED = frozenset(("deadline", "due", "before", "baje", "<clock>", *_LATER, *WEEKDAYS))
_NEAR = timedelta(hours=2)
_FAR = timedelta(days=7)


def urgency(text: str, spelt: str, sent: datetime | None) -> float:
    """`spelt` is the same text in standard spelling. With `sent`, days, dates and times of day count from then."""
    words = set(spelt.split())
    if _NO_HURRY.occur_in(spelt):
        return NO_HURRY
    if not _AT_ONCE.isdisjoint(words) or "right now" in spelt or "right away" in spelt:
        return AT_ONCE
    if "in " in text and (span := _SPAN.search(text)):
        return _of_span(timedelta(minutes=float(span[1] or 1) * _MINUTES_IN[span[2][0]]))
    dated = clock = None
    if not words.isdisjoint(_FIGURES) and (digit := _DIGIT.search(text)):
        # These two are slow to scan, and neither begins long before a digit.
        near = max(0, digit.start() - len("september "))
        dated, clock = _DATE.search(text, near), _CLOCK.search(text, near)
    day = _day(words, dated, bool(clock), sent.date()) if sent else None
    if sent and day == sent.date():
        return WITHIN_HOURS if clock and _is_near(clock, sent) else TODAY
    if sent and day and day - sent.date() > _FAR:
        return UNDATED
    if words & _TODAY and not words & _LATER:
        return TODAY
    return DATED if dated or clock or words & _DATED else UNDATED


def _of_span(span: timedelta) -> float:
    if span > _FAR:
        return UNDATED
    return WITHIN_HOURS if span <= _NEAR else TODAY if span <= timedelta(hours=12) else DATED


def _day(words: set[str], dated: re.Match[str] | None, has_clock: bool, today: date) -> date | None:
    if dated:
        month, day = _MONTHS.index(dated[2] or dated[3]) + 1, int(dated[1] or dated[4])
        try:
            return date(today.year + (month < today.month - 6), month, day)
        except ValueError:
            return None
    if words & _LATER or "next" in words:
        return None
    if named := words.intersection(WEEKDAYS):
        return today + timedelta(days=min((WEEKDAYS.index(name) - today.weekday()) % 7 for name in named))
    return today if has_clock or words & _TODAY else None


def _is_near(clock: re.Match[str], sent: datetime) -> bool:
    hour, minute = int(clock[1] or clock[4]), int(clock[2] or clock[5] or 0)
    halves = {"a": (0,), "p": (12,)}.get(clock[3], (0, 12) if hour <= 12 else (hour - hour % 12,))
    now_s = sent.hour * 3600 + sent.minute * 60 + sent.second
    return any(0 <= (hour % 12 + half) * 3600 + minute * 60 - now_s <= _NEAR.seconds for half in halves if half < 24)
