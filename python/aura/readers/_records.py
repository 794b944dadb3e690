"""What every reader does with a record: gives it an id, and tells whether it was asked for."""

import hashlib
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache

import aura

_RECORDS_REMEMBERED = 100_000
_NAMES_REMEMBERED = 256
_NATIONAL_DIGITS = 9
_SEPARATOR = "\x1f"


def digest(*parts: str) -> str:
    return hashlib.sha256(_SEPARATOR.join(parts).encode("utf-8", "surrogatepass")).hexdigest()[:24]


def words_of(text: str) -> list[str]:
    """As parts of a digest, which then does not depend on the spaces between them. They may come already joined."""
    text = text.strip()
    is_evenly_spaced = text and text.isprintable() and "  " not in text
    return [text.replace(" ", _SEPARATOR)] if is_evenly_spaced else text.split()


class Ids:
    """Ids drawn from content, so that overlapping exports agree.

    Repeats within a file are numbered. To bound memory, those over 100,000 records apart may count as one.
    """

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._recent: dict[str, int] = {}
        self._earlier: dict[str, int] = {}

    def next(self, *parts: str) -> str:
        if len(self._recent) >= _RECORDS_REMEMBERED:
            self._earlier, self._recent = self._recent, {}
        key = digest(*parts)
        if key not in self._recent and key not in self._earlier:
            self._recent[key] = 1
            return f"{self._prefix}-{key}"
        count = self._recent[key] = (self._recent.get(key) or self._earlier[key]) + 1
        return f"{self._prefix}-{key}-{count}"


class Me:
    """The person's names, addresses and phone numbers, however they are cased or spaced."""

    def __init__(self, names: Iterable[str]) -> None:
        self._keys = set(map(self._key, names)) - {""}
        self._key_of = lru_cache(maxsize=_NAMES_REMEMBERED)(self._key)

    def __contains__(self, name: str) -> bool:
        return bool(self._keys) and self._key_of(name) in self._keys

    @staticmethod
    def _key(name: str) -> str:
        key = "".join(unicodedata.normalize("NFKC", name).casefold().split()).lstrip("~@")
        digits = "".join(char for char in key if char not in "+()-\u2010.")
        return digits[-_NATIONAL_DIGITS:] if digits.isdecimal() else key


def instant(moment: date, zone: tzinfo) -> datetime:
    """In UTC, where times compare rightly across clock changes. A date stands for its start in `zone`."""
    return (moment if isinstance(moment, datetime) else datetime.combine(moment, time(), zone)).astimezone(UTC)


def is_selected(signal: aura.Signal, options: aura.ReadOptions) -> bool:
    """Whether its `ts` is in the range; for a calendar event, whether any part of it is."""
    if options.start is None and options.end is None:
        return True
    first = last = instant(signal.ts, options.tz)
    if isinstance(signal, aura.CalendarEvent):
        usual_length = timedelta(days=0 if isinstance(signal.start, datetime) else 1)
        first = instant(signal.start, options.tz)
        last = max(first, instant(signal.end or signal.start + usual_length, options.tz) - timedelta.resolution)
    return (options.start is None or last >= options.start) and (options.end is None or first < options.end)


def is_in_range(ts: datetime, options: aura.ReadOptions) -> bool:
    if options.start is None and options.end is None:
        return True
    moment = ts.astimezone(UTC)
    return (options.start is None or moment >= options.start) and (options.end is None or moment < options.end)
