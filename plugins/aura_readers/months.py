"""Months by name."""

import re
import unicodedata

# How each starts in English, German, French, Spanish, Italian, Portuguese, Dutch and Swedish.
_STARTS = (
    "jan ene gen", "feb fev", "mar maer mrz maart mrt", "apr avr abr", "may mai mag mei maj", "jun juin giu",
    "jul juil lug", "aug aou ago", "sep set", "oct okt ott out", "nov", "dec dez dic",
)  # fmt: skip
_MONTH = re.compile("|".join(f"({starts.replace(' ', '|')})" for starts in _STARTS))


def month_of(word: str) -> int | None:
    """From 1 for January. `word` is in lower case."""
    found = _MONTH.match(unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode())
    return found.lastindex if found else None
