"""The odds that the person wants a message: logistic regression, with shipped weights plus their own."""

import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import msgspec

from aura_agents.comms.needs.evidence import WORDING, Evidence
from aura_agents.comms.needs.history import DAY_S, Medium, Personal

Weights = Mapping[Medium, Mapping[str, float]]

# The chance of an answer from which a message is worth a card.
_THRESHOLDS: dict[Medium, float] = {"mail": 0.125, "group": 0.16, "direct": 0.4, "service": 0.5}
_STEP = 0.015
_TAP_STEPS = 5  # a tap is a surer label than an answer or a silence
_THRESHOLD_STEP = 0.1
_CROWDING_STEP = 0.1
_CROWDING_HALF_LIFE_S = 2 * DAY_S
_MOST_SHIFT = 1.5
_VALUE_AT_THRESHOLD = 0.55
_VALUE_SPAN = 0.37
_VALUE_SCALE = 2.5


class _Shipped(msgspec.Struct):
    weights: dict[Medium, dict[str, float]]


@cache
def shipped_weights() -> Weights:
    return msgspec.json.decode(files(__package__).joinpath("weights.json").read_bytes(), type=_Shipped).weights


class Model:
    """One medium's, for one person. Learning changes `personal`."""

    def __init__(self, medium: Medium, personal: Personal) -> None:
        self._shipped = shipped_weights()[medium]
        self._personal = personal
        self._threshold = math.log(_THRESHOLDS[medium] / (1 - _THRESHOLDS[medium]))

    def threshold(self, at: int) -> float:
        """In log-odds. It is higher for someone whom many messages need, so that their tokens go to the best."""
        return self._threshold + self._personal.threshold + self._crowding(at)

    def note_proposal(self, at: int) -> None:
        self._personal.crowding = round(_bounded(self._crowding(at) + _CROWDING_STEP), 3)
        self._personal.crowded_at = at

    def terms(self, evidence: Evidence) -> dict[str, float]:
        """What each piece of evidence adds to the log-odds."""
        shipped, own = self._shipped, self._personal.weights
        terms = {name: (shipped.get(name, 0) + own.get(name, 0)) * amount for name, amount in evidence.items()}
        if WORDING in terms and terms[WORDING] * evidence[WORDING] < 0:
            terms[WORDING] = 0  # an adapter that has been wrong is ignored, and never read backwards
        return terms

    def learn_silence(self, evidence: Evidence, log_odds: float) -> None:
        """Takes a new message as unanswered. The step is linear in the label, so `learn_answer` can put it right."""
        self._personal.seen += 1
        self._move(evidence, -chance(log_odds))

    def learn_answer(self, evidence: Evidence) -> None:
        self._personal.answered += 1
        self._move(evidence, 1)

    def learn_tap(self, evidence: Evidence, *, is_wanted: bool) -> None:
        self._move(evidence, _TAP_STEPS * (is_wanted - chance(sum(self.terms(evidence).values()))))
        shift = -_THRESHOLD_STEP if is_wanted else _THRESHOLD_STEP
        self._personal.threshold = round(_bounded(self._personal.threshold + shift), 2)

    def _crowding(self, at: int) -> float:
        return self._personal.crowding * math.pow(0.5, abs(at - self._personal.crowded_at) / _CROWDING_HALF_LIFE_S)

    def _move(self, evidence: Evidence, error: float) -> None:
        own = self._personal.weights
        for name, amount in evidence.items():
            own[name] = _bounded(own.get(name, 0) + _STEP * error * amount)


def chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


def value_of(margin: float) -> float:
    """A candidate's value, from how far its log-odds are above the threshold.

    Doing nothing scores from about 0.3, with tokens to spare, to 0.65 for the day's last. So a message that just passes
    gets a spare token, and one with three times its odds gets any.
    """
    return round(_VALUE_AT_THRESHOLD + _VALUE_SPAN * math.tanh(margin / _VALUE_SCALE), 3)


def _bounded(shift: float) -> float:
    return -_MOST_SHIFT if shift < -_MOST_SHIFT else _MOST_SHIFT if shift > _MOST_SHIFT else shift
