"""Finds the date and time that start a chat's line, in any locale's spelling."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from aura_readers.half_days import hour_of, marker_of

Frame = Literal["brackets", "dash", "colon"]

_INVISIBLE = "\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff"
_INVISIBLES = re.compile(f"[{_INVISIBLE}]")
FRAMES: dict[Frame, re.Pattern[str]] = {
    "brackets": re.compile(rf"[\s{_INVISIBLE}]{{0,8}}\[([^\]]{{9,80}})\]\s?"),  # iOS
    "dash": re.compile(rf"([^\[]{{9,80}}?)\s[{_INVISIBLE}]*[-\u2013\u2014][{_INVISIBLE}]*(?:\s|$)"),  # Android
    "colon": re.compile(r"([^\[]{9,64}?[:.]\d\d[:.]\d\d\D{0,8}?):\s"),  # older iOS
}
_ERA = r"(?:\s?(?:BE|AP|A[DH]|CE|r(?=\.)|[คพ]\.ศ)\b)?"
_DATE = (
    r"(?:民[國国]\s?)?(?P<first>\d{1,4})(?P<separator>\s?[./年년-]\s?)\d\d?\s?[./月월-]\s?(?P<last>\d{1,4})"
    rf"{_ERA}(?P<dot>\.?)"
)
_REIWA = re.compile(r"(?:R|令和)\s?\d\d?(?=[./年-])")
_YEAR_BEFORE_REIWA = 2018
_IN_A_TABLE = r'\d;\t|"'  # a row of a statement, too, can have a date, a time and then a dash
_TIME = r"\d\d?(?:[:.\u066b]|\s?h\s?|\sསྐར་མ་\s)\d\d(?:(?:[:.\u066b]|\smin\s)(?P<second>\d\d)(?:\ss\b)?)?"
_WORDS = rf"[^{_IN_A_TABLE}]{{1,32}}"
_DATE_FIRST = re.compile(rf"\s*{_DATE}(?:T(?=\d)|(?P<before>{_WORDS})){_TIME}(?P<after>[^,{_IN_A_TABLE}]{{0,32}})")
_TIME_FIRST = re.compile(rf"(?P<before>\D{{0,32}}){_TIME}(?P<after>{_WORDS}){_DATE}\D{{0,4}}")
_NUMBER = re.compile(r"\d+")
_MINUTES_IN_A_DAY = 24 * 60
_LAYOUTS_REMEMBERED = 1024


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
    return text if text.isascii() or text.isprintable() else _INVISIBLES.sub("", text)


def frame_of(lines: Iterable[str]) -> Frame | None:
    """How the first stamp in `lines` is set off from its message."""
    framed = ((frame, pattern.match(line)) for line in lines for frame, pattern in FRAMES.items())
    return next((frame for frame, found in framed if found and _layout(visible(found[1]))), None)


class StampParser:
    """A chat's stamps differ in little but their digits. So the rest is parsed once, and says where the numbers are."""

    def __init__(self) -> None:
        self._zeros = _Zeros()
        self._layout = lru_cache(maxsize=_LAYOUTS_REMEMBERED)(_layout)

    def parse(self, text: str) -> Stamp | None:
        text = visible(text)
        layout = self._layout(text.translate(self._zeros))
        if layout is None:
            return None
        hour, minute = _hour_and_minute(text[layout.clock], layout.marker)
        fields, second = _fields(text[layout.date], layout.era), int(text[layout.second]) if layout.second else 0
        return Stamp(fields, hour, minute, second, layout.marker, layout.shape)


class _Zeros(dict[int, int]):
    """For `str.translate`: turns every script's digits into 0."""

    def __missing__(self, code: int) -> int:
        return self.setdefault(code, ord("0") if chr(code).isdecimal() else code)


class _Layout(Struct, frozen=True):
    """Places in a stamp as it is written. `era` is the year before its year 1."""

    date: slice
    clock: slice
    second: slice | None
    era: int
    marker: str
    shape: Shape


def _layout(written: str) -> _Layout | None:
    text = unicodedata.normalize("NFKC", written).replace('"', "\u05f4")  # as Hebrew abbreviates
    if reiwa := _REIWA.match(text):
        text = f"{_YEAR_BEFORE_REIWA}{text[reiwa.end() :]}"
    found = _DATE_FIRST.fullmatch(text) or _TIME_FIRST.fullmatch(text)
    numbers = list(_NUMBER.finditer(written))
    if found is None or list(map(len, _NUMBER.findall(text)))[1:] != [len(number[0]) for number in numbers[1:]]:
        return None
    time_first, has_seconds = found.re is _TIME_FIRST, bool(found["second"])
    time, date = (numbers[:-3], numbers[-3:]) if time_first else (numbers[3:], numbers[:3])
    marker = marker_of(f"{found['before'] or ''} {found['after']}")
    long_fields = len(found["first"]) > 2, len(found["last"]) > 2
    return _Layout(
        date=slice(date[0].start(), date[2].end()),
        clock=slice(time[0].start(), time[1].end()),
        second=slice(*time[2].span()) if has_seconds else None,
        era=_YEAR_BEFORE_REIWA if reiwa else 0,
        marker=marker,
        shape=Shape(found["separator"], bool(found["dot"]), long_fields, time_first, has_seconds, bool(marker)),
    )


@lru_cache(maxsize=16)
def _fields(date: str, era: int) -> tuple[int, int, int]:
    first, middle, last = map(int, _NUMBER.findall(date))
    return era + first, middle, last


@lru_cache(maxsize=2 * _MINUTES_IN_A_DAY)
def _hour_and_minute(clock: str, marker: str) -> tuple[int | None, int]:
    hour, minute = map(int, _NUMBER.findall(clock))
    return hour_of(hour, marker), minute
