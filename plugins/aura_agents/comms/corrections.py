"""What the person's corrections have taught: a weight for each label, by hashed word and pair of words.

The built-in label starts one point ahead. A correction moves the weights just far enough to put the right label one
point ahead (a passive-aggressive step), so it also turns messages that share about half of its features.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import msgspec
from msgspec import Struct

import aura
from aura_agents.comms.labels import LABELS, Label
from aura_agents.comms.words import CODES, Sentence

MOST_WEIGHTS = 2000

_KEY = "corrections"
_PAIR = 40_503
_MOST_WORDS = 60
_POINT = 1000
_SENDER_SHARE = 0.55  # of a vector's length: one correction does not turn all of a sender's messages, but a few do


class Corrections(Struct):
    """`weights` are in thousandths of a point and in the order of `LABELS`, with the latest used last."""

    count: int = 0
    weights: dict[str, list[int]] = {}

    def apply(self, label: Label, said: Sequence[Sentence], sender: str) -> Label:
        """`sender` is a keyed hash, or empty."""
        if not self.weights:
            return label
        scores = self._scores(label, _features(said, sender))
        best = max(scores)
        return label if scores[LABELS.index(label)] == best else LABELS[scores.index(best)]

    def learn(self, right: Label, label: Label, said: Sequence[Sentence], sender: str) -> None:
        features, wanted = _features(said, sender), LABELS.index(right)
        length = sum(value * value for value in features.values())
        for _ in LABELS:
            scores = self._scores(label, features)
            score, rival = max((score, place) for place, score in enumerate(scores) if place != wanted)
            shortfall = score + _POINT - scores[wanted]
            if shortfall < _POINT / 10:
                break
            for key, value in features.items():
                weights = self.weights[key] = self.weights.pop(key, [0] * len(LABELS))
                step = round(shortfall * value / length / 2)
                weights[wanted] += step
                weights[rival] -= step
        self.count += 1
        self.weights = dict(list(self.weights.items())[-MOST_WEIGHTS:])

    def _scores(self, label: Label, features: dict[str, float]) -> list[float]:
        scores = [float(_POINT * (other == label)) for other in LABELS]
        for key in features.keys() & self.weights.keys():
            for place, weight in enumerate(self.weights[key]):
                scores[place] += weight * features[key]
        return scores


def _features(said: Sequence[Sentence], sender: str) -> dict[str, float]:
    codes = [word.code for sentence in said for word in sentence][:_MOST_WORDS]
    # In order of bucket, so that what is stored does not show the order of the words.
    buckets = sorted({*codes} | {(a * _PAIR + b) % CODES for a, b in pairwise(codes)})
    share = math.sqrt((1 - _SENDER_SHARE**2) / max(1, len(buckets)))
    return dict.fromkeys(map(str, buckets), share) | ({sender: _SENDER_SHARE} if sender else {})


def recall(ctx: aura.Context) -> Corrections:
    """They live in a node, since working state lapses when it lies unchanged."""
    nodes = ctx.recall("User", key=_KEY)
    return msgspec.convert(nodes[0].data, Corrections) if nodes else Corrections()


def remember(corrections: Corrections, ctx: aura.Context) -> None:
    node = aura.Node("User", _KEY, ctx.now, msgspec.structs.asdict(corrections))
    person = aura.Node("User", "self", ctx.now)
    if corrections.count:
        ctx.remember(node)
        ctx.remember(person)
        ctx.link(node, "confirmed_by_user", person)  # retention erases a User node that has no edge
    else:
        ctx.forget(person)
        ctx.forget(node)
