"""What every reader does with a record: gives it an id, and tells whether it was asked for."""

import hashlib
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime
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


def is_in_range(ts: datetime, options: aura.ReadOptions) -> bool:
    """Whether a time was asked for, so that no signal need be built for one that was not."""
    if options.start is None and options.end is None:
        return True
    moment = ts.astimezone(UTC)
    return (options.start is None or moment >= options.start) and (options.end is None or moment < options.end)


def well_formed(text: str) -> str:
    """Joins the halves of surrogate pairs, which XML, JSON and file names can hold, and replaces those left over."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
