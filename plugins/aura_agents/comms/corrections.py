"""What the person's corrections have taught: a weight for each label, by hashed word and pair of words.

The built-in label gets one point. A correction moves the weights just far enough to put the right label two points
ahead (a passive-aggressive step), so it holds in any context and turns messages that share about half of its features.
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
_NONE_KEY = "uncorrected"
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
        scores, built_in = self._scores(_features(said, sender)), LABELS.index(label)
        scores[built_in] += _POINT
        return label if scores[built_in] == max(scores) else LABELS[scores.index(max(scores))]

    def learn(self, right: Label, said: Sequence[Sentence], sender: str) -> None:
        features, wanted = _features(said, sender), LABELS.index(right)
        rivals = self._scores(features)
        own = rivals.pop(wanted)
        step = max(0, max(rivals) + 2 * _POINT - own) / sum(value * value for value in features.values())
        for key, value in features.items():
            self.weights[key] = self.weights.pop(key, [0] * len(LABELS))
            self.weights[key][wanted] += round(step * value)
        self.count += 1
        self.weights = dict(list(self.weights.items())[-MOST_WEIGHTS:])

    def _scores(self, features: dict[str, float]) -> list[float]:
        scores = [0.0] * len(LABELS)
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


def recall_if_any(ctx: aura.Context) -> Corrections | None:
    """Most people make none. Working state notes that, and spares each message an audited read."""
    if ctx.load(_NONE_KEY, bool):
        return None
    if (corrections := recall(ctx)).count:
        return corrections
    ctx.save(_NONE_KEY, True)
    return None


def remember(corrections: Corrections, ctx: aura.Context) -> None:
    ctx.save(_NONE_KEY, None)
    node = aura.Node("User", _KEY, ctx.now, msgspec.structs.asdict(corrections))
    person = aura.Node("User", "self", ctx.now)
    if corrections.count:
        ctx.remember(node)
        ctx.remember(person)
        ctx.link(node, "confirmed_by_user", person)  # retention erases a User node that has no edge
    else:
        ctx.forget(person)
        ctx.forget(node)
