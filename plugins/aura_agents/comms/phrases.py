"""Looks for any of many phrases. One regex for them all is tried at every letter, and is far slower."""

import re
from collections.abc import Set
from functools import cache

_PLAIN_START = re.compile(r"(?:[\w /'](?![?*{]))+")
_FIRST_WORD = re.compile(r"[a-z]+(?=$| (?![?*{])|['.[]|\\b)")
_ONLY_LETTERS = bytes(code if chr(code).islower() else ord(" ") for code in range(256))


def words_in(lower: str) -> set[str]:
    """The runs of the letters a to z."""
    return set(lower.encode("ascii", "replace").translate(_ONLY_LETTERS).decode().split())


class Phrases:
    """Each pattern begins with a whole, plain word, and has no `|` outside brackets. `end` must follow it."""

    def __init__(self, *patterns: str, end: str = r"\b") -> None:
        self._by_first_word: dict[str, list[tuple[str, str]]] = {}
        for pattern in patterns:
            word, start = _FIRST_WORD.match(pattern), _PLAIN_START.match(pattern)
            if word is None or start is None:
                raise ValueError(f"{pattern} does not begin with a whole word in plain text")
            self._by_first_word.setdefault(word[0], []).append((start[0], pattern[start.end() :] + end))
        self.first_words = frozenset(self._by_first_word)

    def occur_in(self, text: str, words: Set[str]) -> bool:
        """Only a phrase that begins with one of `words` is looked for."""
        for word in self.first_words & words:
            for start, rest in self._by_first_word[word]:
                if start in text and _compiled(start, rest).search(text):
                    return True
        return False


@cache
def _compiled(start: str, rest: str) -> re.Pattern[str]:
    # The word's edge is checked afterwards, since `re` scans quickly only for a pattern that opens with plain text.
    return re.compile(rf"{start}(?<!\w{start}){rest}")
