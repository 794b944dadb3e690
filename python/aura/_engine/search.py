"""Search by key words."""

import re
import unicodedata
from collections.abc import Callable, Iterator

from aura._api.errors import InputError


def word_test(words: str) -> Callable[[object], bool]:
    """Tells whether the texts in a JSON value have a word that begins with each of `words`, in any case."""
    # Only ASCII hides the start of a word, since some scripts have no spaces.
    starts = [re.compile(rf"(?<![a-z0-9_]){re.escape(word)}") for word in _folded(words).split()]
    if not starts:
        raise InputError("say what to search for: one word or more")

    def matches(value: object) -> bool:
        text = _folded(" ".join(_texts(value)))
        return all(start.search(text) for start in starts)

    return matches


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
