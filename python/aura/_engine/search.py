"""Search by key words, and the order of what is found."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence

from aura._api.errors import InputError
from aura._api.records import StoredNode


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


def best_first(
    newest: Sequence[int],
    nearest: Sequence[int],
    read: Callable[[Iterable[int]], Iterator[StoredNode]],
    matches: Callable[[object], bool],
) -> Iterator[StoredNode]:
    """Of the ids `newest`: those that match and are near in meaning, the other matches, then the other near ones."""
    near = set(nearest).intersection(newest) if nearest else set()
    only_near = []
    for node in read(id for id in nearest if id in near):
        if matches(node.data):
            yield node
        else:
            only_near.append(node.id)
    yield from (node for node in read(id for id in newest if id not in near) if matches(node.data))
    yield from read(only_near)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
