"""How soon a request wants an answer. Texts are in lower case, with their numbers."""

import re
from datetime import date, datetime, timedelta

from aura_agents.comms.lexicon import WEEKDAYS

AT_ONCE, WITHIN_HOURS, TODAY, DATED, UNDATED, NO_HURRY = 0.95, 0.9, 0.8, 0.7, 0.5, 0.4

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_DATE = re.compile(rf"\b(\d\d?)(?:st|nd|rd|th)?(?: of)? {_MONTH}\b|\b{_MONTH} (\d\d?)(?:st|nd|rd|th)?\b")
_CLOCK = re.compile(r"\b(?:(\d\d?)(?:[:.]([0-5]\d))? ?(?:([ap])\.?m\b|baje)|(?:by|before|at) (\d\d?)(?::([0-5]\d))?\b)")
_SPAN = re.compile(r"\b(?:in|within) (?:the )?(?:next )?(\d{1,3}|an?) ?(m|h)(?:ins?|inutes?|rs?|ours?)?\b")
_ANY_MONTH = re.compile("|".join(_MONTHS))
_NO_HURRY = re.compile("no rush|no hurry|not urgent|whenever|when you can|when you get a|when you have time")
_AT_ONCE = frozenset(("urgent", "urgently", "asap", "emergency", "sos", "immediately", "jaldi", "turant", "🚨"))
_TODAY = frozenset(("today", "tonight", "eod", "noon", "midnight", "now"))
_LATER = frozenset(("tomorrow", "kal", "parso", "weekend", "week"))
_DATED = frozenset(("deadline", "due", "before", "baje", "<clock>", *_LATER, *WEEKDAYS))
_NEAR_MINUTES = 120
_FAR = timedelta(days=7)


def urgency(text: str, spelt: str, sent: datetime | None) -> float:
    """`spelt` is the same text in standard spelling. With `sent`, days, dates and times of day count from then."""
    words = set(spelt.split())
    if _NO_HURRY.search(spelt):
        return NO_HURRY
    if words & _AT_ONCE or "right now" in spelt or "right away" in spelt:
        return AT_ONCE
    has_figure = not words.isdisjoint(("<number>", "<clock>", "<serial>", "hour"))
    if has_figure and "in " in text and (span := _SPAN.search(text)):
        minutes = (int(span[1]) if span[1].isdigit() else 1) * (60 if span[2] == "h" else 1)
        return WITHIN_HOURS if minutes <= _NEAR_MINUTES else TODAY if minutes <= 12 * 60 else DATED
    dated = _DATE.search(text) if has_figure and _ANY_MONTH.search(text) else None
    clock = _CLOCK.search(text) if has_figure else None
    day = _day(words, dated, bool(clock), sent.date()) if sent else None
    if sent and day == sent.date():
        return WITHIN_HOURS if clock and _is_near(clock, sent) else TODAY
    if sent and day and day - sent.date() > _FAR:
        return UNDATED
    if words & _TODAY and not words & _LATER:
        return TODAY
    return DATED if dated or clock or words & _DATED else UNDATED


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
    now = sent.hour * 60 + sent.minute + (sent.second + sent.microsecond / 1e6) / 60
    return any(0 <= (hour % 12 + half) * 60 + minute - now <= _NEAR_MINUTES for half in halves if half < 24)
