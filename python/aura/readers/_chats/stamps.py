"""Finds the date and time that start a chat's line, in any locale's spelling."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, NamedTuple

from aura.readers._chats.clock import FILLERS, hour_of

Frame = Literal["brackets", "dash", "colon"]

_INVISIBLE = "\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff"
_INVISIBLES = re.compile(f"[{_INVISIBLE}]")
_FRAMES: dict[Frame, re.Pattern[str]] = {
    "brackets": re.compile(rf"[\s{_INVISIBLE}]{{0,8}}\[([^\]]{{9,64}})\]\s?"),  # iOS
    "dash": re.compile(rf"([^\[]{{9,64}}?)\s[{_INVISIBLE}]*[-\u2013\u2014][{_INVISIBLE}]*(?:\s|$)"),  # Android
    "colon": re.compile(r"([^\[]{9,64}?[:.]\d\d[:.]\d\d\D{0,8}?):\s"),  # older iOS
}
_DATE = r"(?P<a>\d{1,4})(?P<separator>[./-] ?)(?P<b>\d{1,2})(?P=separator)(?P<c>\d{1,4})(?P<dot>\.?)"
_TIME = r"(?P<hour>\d{1,2})(?:[:.]| ?h ?)(?P<minute>\d\d)(?:(?:[:.]| min )(?P<second>\d\d)(?: s\b)?)?"
_DATE_FIRST = re.compile(rf"{_DATE}(?P<before>\D{{1,24}}){_TIME}(?P<after>\D{{0,24}})")
_TIME_FIRST = re.compile(rf"(?P<before>\D{{0,24}}){_TIME}(?P<after>\D{{1,24}}){_DATE}")
_PUNCTUATION = re.compile("[\\s.,\u060c\u05f4\"'-]+")


class Shape(NamedTuple):
    """What all the stamps that one phone wrote have in common."""

    separator: str
    ends_in_dot: bool
    long_fields: tuple[bool, bool]
    time_first: bool
    has_seconds: bool
    has_marker: bool


class Stamp(NamedTuple):
    """`fields` are the date's three numbers as written. `hour` is None if the half-day `marker` is unknown."""

    fields: tuple[int, int, int]
    hour: int | None
    minute: int
    second: int
    marker: str
    shape: Shape


def visible(text: str) -> str:
    return text if text.isascii() else _INVISIBLES.sub("", text)


def frame_of(lines: Iterable[str]) -> Frame | None:
    """How the first stamp in `lines` is set off from its message."""
    return next((frame for line in lines for frame in _FRAMES if split_stamp(line, frame)), None)


def split_stamp(line: str, frame: Frame) -> tuple[Stamp, str] | None:
    """The stamp and the rest of the line."""
    found = _FRAMES[frame].match(line)
    stamp = _parse(found[1]) if found else None
    return (stamp, line[found.end() :]) if found and stamp else None


def _parse(text: str) -> Stamp | None:
    text = " ".join(unicodedata.normalize("NFKC", visible(text)).casefold().split())
    found = _DATE_FIRST.fullmatch(text) or _TIME_FIRST.fullmatch(text)
    if found is None:
        return None
    words = _PUNCTUATION.split(f"{found['before']} {found['after']}")
    marker = "".join(word for word in words if word not in FILLERS)
    shape = Shape(
        separator=found["separator"],
        ends_in_dot=bool(found["dot"]),
        long_fields=(len(found["a"]) > 2, len(found["c"]) > 2),
        time_first=found.re is _TIME_FIRST,
        has_seconds=found["second"] is not None,
        has_marker=bool(marker),
    )
    fields = int(found["a"]), int(found["b"]), int(found["c"])
    hour = hour_of(int(found["hour"]), marker)
    return Stamp(fields, hour, int(found["minute"]), int(found["second"] or 0), marker, shape)
