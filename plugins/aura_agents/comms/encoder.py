"""Asks the embedding model for a second opinion on the texts that a small model is unsure of.

The commands in evaluation/ write the shipped adapters, which fit all-MiniLM-L6-v2 alone.
"""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import aura

# The shipped adapters, each with one label.
REQUESTS = Path(__file__).with_name("adapter")
EMERGENCIES = Path(__file__).with_name("emergencies") / "adapter"

# The log-odds that an adapter's label holds of each text, or None if there is no answer.
Opinion = Callable[[list[str]], list[float] | None]

_T = TypeVar("_T")
_DOUBT = 2.0  # in log-odds from the bar. Beyond it, the encoder seldom changes the verdict
_CHARS_A_CALL = 10_000  # a third of a second, so that a burst does not stall
_LEAST_CHANCE = 1e-6


def reconsidered(
    odds: list[float], bar: float, opinion: Opinion, said: Sequence[_T], spell: Callable[[_T], str]
) -> list[float]:
    """The log-odds of each of `said`, with the doubtful ones the mean of both models'. That beats either alone."""
    places = [place for place, first in enumerate(odds) if abs(first - bar) < _DOUBT]
    seconds = opinion([spell(said[place]) for place in places]) if places else None
    if seconds is None:
        return odds
    means = {place: (odds[place] + second) / 2 for place, second in zip(places, seconds, strict=True)}
    return [means.get(place, first) for place, first in enumerate(odds)]


class Asker:
    """An `Opinion` that lasts for one call, and stops asking once it has had no answer or has read its share.

    An `adapter` of None is the person's own.
    """

    def __init__(self, adapter: Path | None, ctx: aura.Context) -> None:
        self._adapter = adapter
        self._ctx = ctx
        self._chars_left = _CHARS_A_CALL

    def __call__(self, texts: list[str]) -> list[float] | None:
        if self._chars_left <= 0:
            return None
        self._chars_left -= sum(map(len, texts))
        if (answers := self._ctx.classify(texts, self._adapter)) is None:
            self._chars_left = 0
            return None
        chances = [chance for answer in answers for chance in answer.values()]
        return [math.log((chance + _LEAST_CHANCE) / (1 - chance + _LEAST_CHANCE)) for chance in chances]
