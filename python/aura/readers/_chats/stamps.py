"""Finds the date and time that start a chat's line, in any locale's spelling."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from aura.readers._chats.clock import hour_of, marker_of

Frame = Literal["brackets", "dash", "colon"]

_INVISIBLE = "\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff"
_INVISIBLES = re.compile(f"[{_INVISIBLE}]")
_FRAMES: dict[Frame, re.Pattern[str]] = {
    "brackets": re.compile(rf"[\s{_INVISIBLE}]{{0,8}}\[([^\]]{{9,80}})\]\s?"),  # iOS
    "dash": re.compile(rf"([^\[]{{9,80}}?)\s[{_INVISIBLE}]*[-\u2013\u2014][{_INVISIBLE}]*(?:\s|$)"),  # Android
    "colon": re.compile(r"([^\[]{9,64}?[:.]\d\d[:.]\d\d\D{0,8}?):\s"),  # older iOS
}
_ERA = r"(?:\s?(?:BE|AP|A[DH]|CE|r(?=\.)|[คพ]\.ศ)\b)?"
_DATE = rf"(?:民[國国]\s?)?(\d{{1,4}})(\s?[./年년-]\s?)(\d\d?)\s?[./月월-]\s?(\d{{1,4}}){_ERA}(\.?)"
_REIWA = re.compile(r"(?:R|令和)\s?(\d\d?)(?=[./年-])")
_YEAR_BEFORE_REIWA = 2018
_IN_A_TABLE = r'\d;\t|"'  # a row of a statement, too, can have a date, a time and then a dash
_TIME = r"(\d\d?)(?:[:.\u066b]|\s?h\s?|\sསྐར་མ་\s)(\d\d)(?:(?:[:.\u066b]|\smin\s)(\d\d)(?:\ss\b)?)?"
_WORDS = rf"([^{_IN_A_TABLE}]{{1,32}})"
_DATE_FIRST = re.compile(rf"\s*{_DATE}(?:T(?=\d)|{_WORDS}){_TIME}([^,{_IN_A_TABLE}]{{0,32}})")
_TIME_FIRST = re.compile(rf"(\D{{0,32}}){_TIME}{_WORDS}{_DATE}(\D{{0,4}})")


class Shape(Struct, frozen=True, gc=False):
    """What all the stamps that one phone wrote have in common."""

    separator: str
    ends_in_dot: bool
    long_fields: tuple[bool, bool]
    time_first: bool
    has_seconds: bool
    has_marker: bool


class Stamp(Struct, frozen=True, gc=False):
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


@lru_cache(maxsize=4)  # many messages share their minute
def _parse(text: str) -> Stamp | None:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", visible(text)).replace('"', "\u05f4")  # as Hebrew abbreviates
    if era := _REIWA.match(text):
        text = f"{_YEAR_BEFORE_REIWA + int(era[1])}{text[era.end() :]}"
    if found := _DATE_FIRST.fullmatch(text):
        first, separator, middle, last, dot, before, hour, minute, second, after = found.groups()
    elif found := _TIME_FIRST.fullmatch(text):
        before, hour, minute, second, after, first, separator, middle, last, dot, _ = found.groups()
    else:
        return None
    marker = marker_of(f"{before or ''} {after}")
    long_fields = len(first) > 2, len(last) > 2
    shape = Shape(separator, bool(dot), long_fields, found.re is _TIME_FIRST, bool(second), bool(marker))
    fields = int(first), int(middle), int(last)
    return Stamp(fields, hour_of(int(hour), marker), int(minute), int(second or 0), marker, shape)
