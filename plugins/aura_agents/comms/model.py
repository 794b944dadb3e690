"""Two linear models over hashed features: whether a sentence asks for something, and what a whole message is.

evaluation/train_comms.py writes the weights: for each table, a signed byte for each bucket and one for the bias.
"""

import math
import zlib
from array import array
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from operator import itemgetter

from msgspec import Struct

from aura_agents.comms.words import CACHED_WORDS, CODES, Sentence, code_of, kind_of, leads_of

BUCKETS = CODES
STEP = 1 / 16  # the log-odds of one unit of weight
TABLES = ("request", "SPAM", "TRANSACTIONAL", "BROADCAST")
WEIGHTS_FILE = "weights.bin"

_START = leads_of(1, 1)
_CLASS_WEIGHT = 3  # a feature that is counted several times is learnt from fewer examples
_LEAD_INS = frozenset(("<hail>", "<mention>", "<laugh>", "<emoji>", "<soon>", "and", "but", "now", ",", ":", ";"))
_BREAKS = frozenset(",:;")
_OPENING, _ENDS, _LENGTH, _CLAUSE, _CLAUSE_PAIR = 8_009, 7_001, 6_007, 5_003, 4_001  # keep the families apart


def word_features(text: str) -> list[int]:
    """The buckets of a word, its class, its stem and its ending."""
    kind = kind_of(text)
    names = [text, f"{text[:5]}-", *[f" {kind}"] * (1 if kind == text else _CLASS_WEIGHT)]
    if len(text) > 4 and text.isalpha():
        names.append(f"-{text[-3:]}")
    return [code_of(name) for name in names]


def order_features(sentence: Sentence) -> list[int]:
    """The buckets of a sentence's length, of neighbouring words and classes, and of each class with the first."""
    return [code % BUCKETS for code in _order_codes(sentence)]


def _order_codes(sentence: Sentence) -> list[int]:
    """Each is less than twice `BUCKETS`. Reading from a doubled table is quicker than taking remainders."""
    opening = sentence[0].kind_code
    length = (min(len(sentence), 12) // 2 + 1) * _LENGTH
    codes = [length, length, (opening * _ENDS + sentence[-1].kind_code) % BUCKETS]
    opening = opening * _OPENING % BUCKETS
    words, kinds, mixed, skipping = _START
    skipped = skipping
    place = first = 0  # in the clause, leaving out its lead-in
    for word in sentence:
        kind = word.kind_code
        if word.kind in _BREAKS:
            place = 0
        elif place == 0 and word.kind not in _LEAD_INS:
            place, first = 1, kind
            codes += [_CLAUSE + kind] * 2
        elif place == 1:
            place = 2
            codes += [(first * _CLAUSE_PAIR + kind) % BUCKETS] * 2
        codes += (words + word.code, kinds + kind, mixed + kind, skipped + kind, opening + kind)
        skipped = skipping
        words, kinds, mixed, skipping = word.leads
    return codes


@cache
def damping(words: int) -> float:
    """What a sum of weights is divided by, so that length alone makes nothing certain."""
    return max(math.sqrt(words + 2), words / 7)


class Kinds(Struct, gc=False):
    """Log-odds against a person's own message."""

    spam: float
    record: float
    notice: float


class Model:
    def __init__(self, packed: bytes) -> None:
        weights = array("b", zlib.decompress(packed))
        self._tables = [weights[start : start + BUCKETS + 1] for start in range(0, len(weights), BUCKETS + 1)]
        self._biases = [table[-1] for table in self._tables]
        self._request = self._tables[0][:BUCKETS] * 2
        self._weigh = lru_cache(CACHED_WORDS)(self._sum_word)

    def judge(self, said: Sequence[Sentence]) -> tuple[list[float], Kinds]:
        """The log-odds that each sentence is a request, and what the whole is."""
        asking, weigh, request, biases = [], self._weigh, self._request, self._biases
        spam = record = notice = count = 0
        for sentence in said:
            own = sum(itemgetter(*_order_codes(sentence))(request))
            for word in sentence:
                as_request, as_spam, as_record, as_notice = weigh(word.text)
                own += as_request
                spam += as_spam
                record += as_record
                notice += as_notice
            asking.append((biases[0] + own / damping(len(sentence))) * STEP)
            count += len(sentence)
        scale = damping(count)
        return asking, Kinds(
            (biases[1] + spam / scale) * STEP, (biases[2] + record / scale) * STEP, (biases[3] + notice / scale) * STEP
        )

    def _sum_word(self, text: str) -> list[int]:
        pick = itemgetter(*word_features(text))
        return [sum(pick(table)) for table in self._tables]


@cache
def shipped() -> Model:
    return Model((files("aura_agents.comms") / WEIGHTS_FILE).read_bytes())
