"""Compares merchants' names, which each bank, app and shop writes in its own way."""

import re
from functools import lru_cache

_LONGEST_NAME = 200
_SHORTEST_STEM = 4
_TITLES = ("the", "mr", "mrs", "ms", "dr", "shri", "sri")
_LEGAL_WORDS = ("and", "india", "in", "pvt", "ltd", "limited", "private", "inc", "llp", "co", "com", "www")
_PAYMENT_WORDS = ("upi", "pay", "pos", "ecom", "raz", "payu")
_FILLER = frozenset(_TITLES + _LEGAL_WORDS + _PAYMENT_WORDS)
_WORD = re.compile(r"[^\W\d_]+")


def words_of(merchant: str | None) -> list[str]:
    """A name's words, without the bank's half of a UPI address."""
    return _WORD.findall((merchant or "")[:_LONGEST_NAME].casefold().partition("@")[0])


@lru_cache(maxsize=4096)
def telling_words(merchant: str | None) -> tuple[str, ...]:
    """Those that tell one merchant from another. A QR code's address, such as q51840273@ybl, has none."""
    words = [word for word in words_of(merchant) if len(word) > 2 and word not in _FILLER]
    return () if words[:1] in (["paytmqr"], ["bharatpe"]) else tuple(words)


def agree(one: str | None, other: str | None) -> bool:
    """Banks cut names short and run their words together."""
    first, second = telling_words(one), telling_words(other)
    if not (first and second):
        return False
    return any(
        words[0] in others or (len(words[0]) >= _SHORTEST_STEM and words[0] in "".join(others))
        for words, others in ((first, second), (second, first))
    )


def keys(merchant: str) -> list[str]:
    """What a correction may be filed under: the whole name, then each shorter run of its first words.

    An address or a name with no telling word stands only for itself, since its digits are what sets it apart.
    """
    whole = " ".join(merchant[:_LONGEST_NAME].casefold().split())
    words = [word for word in words_of(merchant) if word not in _FILLER]
    shorter = [" ".join(words[:count]) for count in range(len(words), 0, -1)] if telling_words(merchant) else []
    return [whole, *shorter] if "@" in whole or not shorter else shorter
