"""How soon a request wants an answer. Texts are in lower case, with their numbers."""

import re
from datetime import date, datetime, timedelta

from aura_agents.comms.lexicon import WEEKDAYS
from aura_agents.comms.phrases import Phrases
from aura_agents.comms.words import Sentence, spelt

AT_ONCE, WITHIN_HOURS, TODAY, DATED, UNDATED, NO_HURRY = 0.95, 0.9, 0.8, 0.7, 0.5, 0.4

_YEAR = "january february march april may june july august september october november december"
_MONTHS = {form: number for number, name in enumerate(_YEAR.split(), 1) for form in (name, name[:3])} | {"sept": 9}
_MONTH_NAMES = frozenset(name + ending for name in _MONTHS for ending in ("", "s"))  # "May's" is the word "mays"
_MONTH = f"({'|'.join(_MONTHS)})"
_DATE = re.compile(rf"\b(\d\d?)(?:st|nd|rd|th)?(?: of)? {_MONTH}\b|\b{_MONTH} (\d\d?)(?:st|nd|rd|th)?\b")
_CLOCK = re.compile(
    r"\b(?:(\d\d?)(?:[:.]([0-5]\d))? ?(?:([ap])\.?m\b|baje)"
    r"|(?:by|before|at) (?![\d:.]{1,5} ?[ap]\.?m\b)([01]?\d|2[0-4])(?::([0-5]\d))?\b(?![%/]))"
)
_SPAN = re.compile(
    r"\b(?:in|within) (?:the )?(?:next )?(?:(\d{1,3}(?:\.\d)?) ?|(?:half )?an? |a few )"
    r"(m(?:ins?|inutes?)?|h(?:rs?|ours?)?|days?|weeks?)\b"
)
_MINUTES_IN = {"m": 1, "h": 60, "d": 24 * 60, "w": 7 * 24 * 60}
_DIGIT = re.compile(r"\d")
_FIGURES = frozenset(("<number>", "<clock>", "<serial>"))
_NO_HURRY = Phrases(
    "no (?:rush|hurry|emergency)",
    "whenever",
    "when you (?:can|get an?|have time)",
    *(f"{denial} (?:(?:that |so |very |really )?urgent(?:ly)?|an emergency)" for denial in ("not", "isnt", "nothing")),
)
_AT_ONCE = frozenset(("urgent", "urgently", "asap", "emergency", "sos", "immediately", "jaldi", "turant", "🚨"))
_RIGHT_NOW = Phrases("right now", "right away")
_TODAY = frozenset(("today", "tonight", "eod", "noon", "midnight", "now"))
_LATER = frozenset(("tomorrow", "kal", "parso", "weekend", "week"))
_WEEKDAYS = frozenset(WEEKDAYS)
_DATED = frozenset(("deadline", "due", "before", "baje", "<clock>", *_LATER, *WEEKDAYS))
_NEAR = timedelta(hours=2)
_FAR = timedelta(days=7)


def urgency(text: str, said: list[Sentence], words: set[str], sent: datetime | None) -> float:
    """`said` and `words` are the text's. With `sent`, days, dates and times of day count from then."""
    if not _NO_HURRY.first_words.isdisjoint(words) and _NO_HURRY.occur_in(spelt(*said), words):
        return NO_HURRY
    if not _AT_ONCE.isdisjoint(words) or ("right" in words and _RIGHT_NOW.occur_in(spelt(*said), words)):
        return AT_ONCE
    if ("in" in words or "within" in words) and (span := _SPAN.search(text)):
        return _of_span(timedelta(minutes=float(span[1] or 1) * _MINUTES_IN[span[2][0]]))
    dated = clock = None
    if not _FIGURES.isdisjoint(words) and (digit := _DIGIT.search(text)):
        # These two are slow to scan, and neither begins long before a digit.
        clock = _CLOCK.search(text, digit.start() - len("before "))
        if not _MONTH_NAMES.isdisjoint(words):
            dated = _DATE.search(text, digit.start() - len("september "))
    is_today = not _TODAY.isdisjoint(words)
    if not (dated or clock or is_today) and _DATED.isdisjoint(words):
        return UNDATED
    if sent and (day := _day(words, dated, bool(clock) or is_today, today := sent.date())):
        if day == today:
            return WITHIN_HOURS if clock and _is_near(clock, sent) else TODAY
        if day - today > _FAR:
            return UNDATED
    return TODAY if is_today and _LATER.isdisjoint(words) else DATED


def _of_span(span: timedelta) -> float:
    if span > _FAR:
        return UNDATED
    return WITHIN_HOURS if span <= _NEAR else TODAY if span <= timedelta(hours=12) else DATED


def _day(words: set[str], dated: re.Match[str] | None, has_time: bool, today: date) -> date | None:
    if dated:
        month, day = _MONTHS[dated[2] or dated[3]], int(dated[1] or dated[4])
        try:
            return date(today.year + (month < today.month - 6), month, day)
        except ValueError:
            return None
    if not _LATER.isdisjoint(words) or "next" in words:
        return None
    if named := words & _WEEKDAYS:
        return today + timedelta(days=min((WEEKDAYS.index(name) - today.weekday()) % 7 for name in named))
    return today if has_time else None


def _is_near(clock: re.Match[str], sent: datetime) -> bool:
    hour, minute = int(clock[1] or clock[4]), int(clock[2] or clock[5] or 0)
    if clock[3] or hour <= 12:
        hour = hour % 12 + 12 * (clock[3] == "p")
    wait_s = (hour - sent.hour) * 3600 + (minute - sent.minute) * 60 - sent.second
    if wait_s < 0 and not clock[3] and hour < 12:  # a bare hour that has passed means the afternoon's
        wait_s += 12 * 3600
    return hour < 24 and 0 <= wait_s <= _NEAR.seconds
