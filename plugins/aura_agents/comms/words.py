"""Cuts a text into sentences of words. Each word is worked out once, with all that the later stages need of it."""

from collections.abc import Callable
from typing import Any
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from aura_agents.comms.lexicon import CLASS_OF
from aura_agents.comms.spelling import standard_words
from aura_agents.comms.vocabulary import KEY_WORDS

CODES = 1 << 16

_LONGEST_CHUNK = 80
# Together these hold a reader to about 6 MB.
_MOST_KEPT_WORDS = 10_000
_MOST_KEPT_CHUNKS = 17_000
_LONGEST_KEPT_CHUNK = 24
_ENDS = frozenset(".?!")
_BREAKS = frozenset(",:;")
_FIGURES = frozenset(("<money>", "<code>", "<serial>", "<record>"))
_EDGE_MARKS = ".,;:!?()\"'*"

Weights = tuple[float, float, float, float]


class Word(Struct, frozen=True, gc=False):
    """`kind` is the word's class, or else the word itself, and the codes are their 16-bit hashes."""

    text: str
    kind: str
    code: int
    kind_code: int
    # A pair's hash is one of these plus a code of the second word. The last is for the word after the next.
    word_to_word: int
    kind_to_kind: int
    word_to_kind: int
    kind_to_later_kind: int
    # Its own weight in each of the model's tables.
    request: float
    spam: float
    record: float
    notice: float
    ends_sentence: bool = False
    ends_clause: bool = False
    is_figure: bool = False
    is_key: bool = False  # it is in the vocabulary, and is no part of something longer, such as a file's name
    is_titled: bool = False  # known only of key words


Sentence = list[Word]


def code_of(text: str) -> int:
    return crc32(text.encode("utf-8", "replace")) % CODES


def leads_of(code: int, kind_code: int) -> tuple[int, int, int, int]:
    return code * 15_013 % CODES, kind_code * 13_003 % CODES, code * 10_037 % CODES, kind_code * 9_011 % CODES


def texts_of(said: list[Sentence]) -> set[str]:
    return {word.text for sentence in said for word in sentence}


def spelt(*said: Sentence) -> str:
    return " ".join([word.text for sentence in said for word in sentence])


class Reader:
    """`weigh` is given a word's text and kind, and their codes. A chunk is what stands between two spaces."""

    def __init__(self, weigh: Callable[[str, str, int, int], Weights] = lambda *_: (0, 0, 0, 0)) -> None:
        self._weigh = weigh
        self._words: dict[str, Word] = {}
        self._chunks: dict[str, tuple[Word, ...]] = {}

    def sentences(self, text: str) -> list[Sentence]:
        """The sentences of `text.own_words`, each with its closing mark."""
        found, known = [], self._chunks
        for line in text.split("\n"):
            sentence: Sentence = []
            for chunk in line.split():
                words = known.get(chunk)
                sentence += self._read(chunk[:_LONGEST_CHUNK]) if words is None else words
                if sentence and sentence[-1].ends_sentence:
                    found.append(sentence)
                    sentence = []
            if sentence:
                found.append(sentence)
        return found

    def _read(self, chunk: str) -> tuple[Word, ...]:
        if len(self._words) >= _MOST_KEPT_WORDS or len(self._chunks) >= _MOST_KEPT_CHUNKS:
            # The common ones came first, so no use has to be counted.
            keep_first(self._words, _MOST_KEPT_WORDS // 2)
            keep_first(self._chunks, _MOST_KEPT_CHUNKS // 2)
        texts = standard_words(chunk)
        words: tuple[Word, ...] = ()
        for text in texts:
            words += (self._words.get(text) or self._new_word(text),)
        if not KEY_WORDS.isdisjoint(texts):
            bare = chunk.strip(_EDGE_MARKS)
            is_alone, is_titled = bare.isalpha(), bare.istitle()
            if is_titled or not is_alone:
                words = tuple([replace(w, is_key=is_alone, is_titled=is_titled) if w.is_key else w for w in words])
        if len(chunk) <= _LONGEST_KEPT_CHUNK:
            self._chunks[chunk] = words
        return words

    def _new_word(self, text: str) -> Word:
        kind = CLASS_OF.get(text) or ("<emoji>" if text >= "\u2300" and not text.isalpha() else text)
        code, kind_code = code_of(text), code_of(f" {kind}")
        leads, weights = leads_of(code, kind_code), self._weigh(text, kind, code, kind_code)
        traits = text in _ENDS, text in _BREAKS, kind in _FIGURES, text in KEY_WORDS
        word = self._words[text] = Word(text, kind, code, kind_code, *leads, *weights, *traits)
        return word


def keep_first(kept: dict[str, Any], count: int) -> None:
    for _ in range(len(kept) - count):
        kept.popitem()
