"""Two linear models over hashed features: whether a sentence asks for something, and what a whole message is.

evaluation/train_comms.py writes the weights: for each table, a signed byte for each bucket and one for the bias.
"""

import math
import zlib
from array import array
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from aura_agents.comms.words import CODES, Reader, Sentence, Weights, Word, code_of, leads_of

BUCKETS = CODES
STEP = 1 / 16  # the log-odds of one unit of weight
TABLES = ("request", "SPAM", "TRANSACTIONAL", "BROADCAST")
WEIGHTS_FILE = Path(__file__).with_name("weights.bin")

_START = Word("", "", 1, 1, *leads_of(1, 1), 0, 0, 0, 0)
_CLASS_WEIGHT = 3  # a feature that is counted several times is learnt from fewer examples
_LEAD_INS = frozenset(("<hail>", "<mention>", "<laugh>", "<emoji>", "<soon>", "and", "but", "now"))
_OPENING, _ENDS, _LENGTH, _CLAUSE, _CLAUSE_PAIR = 8_009, 7_001, 6_007, 5_003, 4_001  # keep the families apart
_shared = cache(float)  # floats add up sooner than integers, and a few hundred of them serve for all weights


class _Table(Protocol):
    def __getitem__(self, code: int, /) -> float: ...


class _Noting:
    """Stands in for a table, and notes the buckets that are read."""

    def __init__(self) -> None:
        self.buckets: list[int] = []

    def __getitem__(self, code: int) -> float:
        self.buckets.append(code % BUCKETS)
        return 0


def word_features(text: str, kind: str, code: int, kind_code: int) -> list[int]:
    """The buckets of a word, its stem, its class and its ending."""
    buckets = [code, code_of(f"{text[:5]}-"), kind_code]
    if kind != text:
        buckets += [kind_code] * (_CLASS_WEIGHT - 1)
    if len(text) > 4 and text.isalpha():
        buckets.append(code_of(f"-{text[-3:]}"))
    return buckets


def order_features(sentence: Sentence) -> list[int]:
    """The buckets of a sentence's length, of neighbouring words and classes, and of each class with the first."""
    _judge([sentence], order := _Noting(), [0] * len(TABLES))
    return order.buckets


@cache
def damping(words: int) -> float:
    """What a sum of weights is divided by, so that length alone makes nothing certain."""
    return max(math.sqrt(words + 2), words / 7)


class Odds(Struct, gc=False):
    """Log-odds that each sentence is a request, and that the whole is of each kind and not a person's own message."""

    asking: list[float]
    spam: float
    record: float
    notice: float
    has_figure: bool


class Model:
    def __init__(self, packed: bytes) -> None:
        weights = array("b", zlib.decompress(packed))
        self._tables = [weights[start : start + BUCKETS + 1] for start in range(0, len(weights), BUCKETS + 1)]
        self._biases = [float(table[-1]) for table in self._tables]
        floats = [_shared(weight) for weight in array("b", bytes(range(256)))]
        # A list is read far sooner than an array, and a doubled one needs no remainders.
        self._order = [floats[weight] for weight in self._tables[0][:BUCKETS].tobytes()]
        self._order *= 2
        self.sentences = Reader(self._weigh_word).sentences

    def judge(self, said: Sequence[Sentence]) -> Odds:
        """The words of `said` carry their weights, so they must come from this model's `sentences`."""
        return _judge(said, self._order, self._biases)

    def _weigh_word(self, text: str, kind: str, code: int, kind_code: int) -> Weights:
        as_request, as_spam, as_record, as_notice = self._tables
        request = spam = record = notice = 0
        for bucket in word_features(text, kind, code, kind_code):
            request += as_request[bucket]
            spam += as_spam[bucket]
            record += as_record[bucket]
            notice += as_notice[bucket]
        return _shared(request), _shared(spam), _shared(record), _shared(notice)


def _judge(said: Sequence[Sentence], order: _Table, biases: Sequence[float]) -> Odds:
    """Most of the agent's time is spent here, so one pass over the words does it all."""
    asking, count, has_figure = [], 0, False
    spam = record = notice = 0.0
    for sentence in said:
        size, opening = len(sentence), sentence[0].kind_code
        length = (size // 2 + 1 if size < 12 else 7) * _LENGTH
        request = order[length] + order[length] + order[(opening * _ENDS + sentence[-1].kind_code) % BUCKETS]
        opening = opening * _OPENING % BUCKETS
        last = before_last = _START
        place = 0  # in the clause, leaving out its lead-in
        for word in sentence:
            kind = word.kind_code
            if word.ends_clause:
                place = 0
            elif place < 2:
                if place == 1:
                    place, pair = 2, (last.kind_code * _CLAUSE_PAIR + kind) % BUCKETS
                    request += order[pair] + order[pair]
                elif word.kind not in _LEAD_INS:
                    place, first = 1, _CLAUSE + kind
                    request += order[first] + order[first]
            request += (
                word.request
                + order[last.word_to_word + word.code]
                + order[last.kind_to_kind + kind]
                + order[last.word_to_kind + kind]
                + order[before_last.kind_to_later_kind + kind]
                + order[opening + kind]
            )
            spam += word.spam
            record += word.record
            notice += word.notice
            if word.is_figure:
                has_figure = True
            before_last, last = last, word
        asking.append((biases[0] + request / damping(size)) * STEP)
        count += size
    scale = damping(count)
    spam, record, notice = biases[1] + spam / scale, biases[2] + record / scale, biases[3] + notice / scale
    return Odds(asking, spam * STEP, record * STEP, notice * STEP, has_figure)


@cache
def shipped() -> Model:
    return Model(WEIGHTS_FILE.read_bytes())
