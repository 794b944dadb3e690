"""Looks for any of many phrases. One regex for them all is tried at every letter, and is ten times slower."""

import re
from functools import cache

_PLAIN_START = re.compile(r"(?:[\w /'](?![?*{]))+")


class Phrases:
    """Each pattern begins a word with plain text, and has no `|` outside brackets. `end` must follow it."""

    def __init__(self, *patterns: str, end: str = r"\b") -> None:
        self._parts = []
        for pattern in patterns:
            if (start := _PLAIN_START.match(pattern)) is None:
                raise ValueError(f"{pattern} does not begin with plain text")
            self._parts.append((start[0], pattern[start.end() :] + end))

    def occur_in(self, text: str) -> bool:
        for start, rest in self._parts:  # noqa: SIM110 - any() takes twice as long
            if start in text and _compiled(start, rest).search(text):
                return True
        return False


@cache
def _compiled(start: str, rest: str) -> re.Pattern[str]:
    # The word's edge is checked afterwards, since `re` scans quickly only for a pattern that opens with plain text.
    return re.compile(rf"{start}(?<!\w{start}){rest}")
