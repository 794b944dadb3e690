"""The words that locales put beside a time of day. All are folded: no case, dots or spaces."""

# ruff: noqa: RUF001

import re
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files

# Makers' own spellings, and words on which languages disagree.
_OTHER_WORDS = """
0 am vm fm ap de pd dop rn sf pg sa öö to wd vorm priekšpusdienā дп претпл проб قبلازظهر पूर्वाह्न मपू পূর্বাহ্ণ পূৰ্বাহ্ণ
12 pm nm em ip du md odp pop in ym ptg ch ös tk wb nachm pēcpusdienā пп попл слоб بعدازظهر अपराह्न मउ অপরাহ্ণ
18 半夜 रात्री
"""
_PUNCTUATION = re.compile("[\\s.,()\u060c\u05f4\u200b\"'-]+")
# Words such as "at" and "o'clock", which say nothing of the hour.
_FILLERS = frozenset(
    "at à às um om kl klo klock uhr h hs hrs u uur hodź zeg ga lúc pukul г ч р в о ին น नि 日 일 ཆུ་ཚོད་".split()  # noqa: SIM905
)

# Korean and Japanese dates start with the year. Chinese ones do in some places.
YEAR_FIRST = frozenset(["오전", "오후", "새벽", "저녁", "밤", "午前", "午後"])
OFTEN_YEAR_FIRST = frozenset(["上午", "下午", "凌晨", "清晨", "早上", "中午", "傍晚", "晚上"])


@lru_cache(maxsize=256)
def marker_of(words: str) -> str:
    folded = unicodedata.normalize("NFKC", words).casefold()
    return "".join(word for word in _PUNCTUATION.split(folded) if word not in _FILLERS)


def hour_of(hour: int, marker: str) -> int | None:
    """The hour on a 24-hour clock, or None if the marker is unknown."""
    if not marker or hour > 12:
        return hour
    first = _first_hours().get(marker)
    return None if first is None else (first + (hour - first) % 12) % 24


@cache
def _first_hours() -> dict[str, int]:
    """For each word, the first of the twelve hours that it can mean."""
    table = files(__package__).joinpath("half_days.txt").read_text("utf-8") + _OTHER_WORDS
    rows = [line.split() for line in table.splitlines() if line[:1].isdigit()]
    return {marker_of(word): int(first) for first, *words in rows for word in words}
