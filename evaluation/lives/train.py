"""Fits the shipped weights of NEEDS_YOU to the inboxes and chats in LIVES, and writes weights.json."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

import aura
from aura import testing
from aura_agents.comms.agent import Comms
from aura_agents.comms.needs.evidence import BIAS, WORDING, Evidence
from aura_agents.comms.needs.history import Medium
from aura_agents.comms.needs.judge import PRESENT_S
from aura_agents.comms.needs.model import Weights
from aura_agents.comms.needs.triage import Triage
from evaluation.lives import people
from evaluation.lives.people import Life

WEIGHTS = Path(str(files("aura_agents.comms.needs") / "weights.json"))
CREDIT = (
    "Fitted to the Enron corpus (made public by the US Federal Energy Regulatory Commission, prepared by the CALO "
    "project at Carnegie Mellon) and to Software-related Slack Chats with Disentangled Conversations (Chatterjee and "
    "colleagues). The weights for direct chats and services are judgements."
)

# Judgements, in log-odds. A fit is drawn towards them, and keeps those that its data says nothing of.
PRIORS: Weights = {
    "mail": {
        BIAS: -3,
        "request": 0.7,
        "question": 0.7,
        "deadline": 0.5,
        "automatic": -1.5,
        "bait": -3,
        "taps": 0.7,
        WORDING: 0.25,
        "only_recipient": 1,
        "addressed": 0.3,
        "copied": -0.5,
        "crowd": -0.5,
        "named": 0.5,
        "own_thread": 0.5,
        "reply": 0,
        "forward": -0.3,
        "closing": -1,
        "long": -0.5,
        "link": -0.5,
        "sender_record": 0.5,
        "written_to": 0.3,
        "usual_hour": 0.3,
    },
    "group": {
        BIAS: -4,
        "request": 0.3,
        "question": 0.3,
        "deadline": 0.5,
        "automatic": -0.5,
        "bait": -3,
        "taps": 0.7,
        WORDING: 0,
        "named": 2,
        "called": 3.5,
        "follows_mention": 1,
        "for_others": -1,
        "being_answered": -0.5,
        "opening_question": 0.5,
        "follows_question": 0.3,
        "small_group": 3.3,
        "close_behind": 0.5,
        "wrote_lately": 0.5,
        "partner": 0.5,
        "shared_words": 0.5,
        "sender_record": 0.3,
        "group_record": 0.5,
        "usual_hour": 0.3,
    },
    "direct": {
        BIAS: -1.5,
        "request": 1.6,
        "question": 1.2,
        "deadline": 0.8,
        "automatic": -3,
        "bait": -3,
        "taps": 0.7,
        WORDING: 0.25,
        "sender_record": 0.8,
        "written_to": 0.4,
    },
    "service": {BIAS: 0, "plans_changed": 3, "payment_failed": 2.2, "due_today": 2.2, "taps": 1},
}
_PULL = 20.0  # the precision of each prior, but for the bias
# The data has no small group, tap or adapter and few scams. An answer does not show that a message was wanted sooner.
_UNFITTED = ("small_group", "taps", WORDING, "bait", "deadline")
_ROUNDS = 20
_BATCH = 200


class Example(NamedTuple):
    medium: Medium
    evidence: Evidence
    was_answered: bool


class _Recorder:
    """Stands in for the comms agent, and keeps the evidence of each message that found the person away."""

    manifest = aura.Manifest(name="recorder", signals=Comms.manifest.signals, settings=Comms.manifest.settings)

    def __init__(self, life: Life) -> None:
        self.examples: list[Example] = []
        self._life = life

    def observe(self, signals: Sequence[aura.Signal], ctx: aura.Context) -> None:
        triage = Triage(ctx)
        for signal in signals:
            assert isinstance(signal, aura.Notification | aura.Email)
            if signal.outgoing:
                triage.take_sent(signal)
                continue
            _, judged = triage.take(signal)
            if judged.medium == "mail" or judged.around.at - judged.around.conversation.own_at >= PRESENT_S:
                self.examples.append(Example(judged.medium, judged.evidence, signal.id in self._life.answers))
        triage.save()

    def propose(self, ctx: aura.Context) -> list[aura.Candidate]:
        return []


def examples_of(life: Life) -> list[Example]:
    """Each batch is read as of its first message, so that the person's recent words are still at hand."""
    recorder = _Recorder(life)
    with testing.engine([recorder], testing.Clock(tz=life.tz), settings={"recorder.names": life.names}) as engine:
        for start in range(0, len(life.events), _BATCH):
            batch = life.events[start : start + _BATCH]
            engine.ingest(batch, now=datetime.fromisoformat(batch[0]["ts"]))
    return recorder.examples


def fit(examples: Iterable[Example]) -> Weights:
    by_medium: dict[Medium, list[Example]] = {medium: [] for medium in PRIORS}
    for example in examples:
        by_medium[example.medium].append(example)
    # A service's notice is seldom answered, however much it matters.
    return {medium: _fitted(PRIORS[medium], own if medium != "service" else []) for medium, own in by_medium.items()}


def _fitted(priors: Mapping[str, float], examples: Sequence[Example]) -> dict[str, float]:
    """The most probable weights, by Newton's method with short steps."""
    if not examples:
        return dict(priors)
    inputs = np.array([[example.evidence.get(name, 0) for name in priors] for example in examples], dtype=float)
    answered = np.array([example.was_answered for example in examples], dtype=float)
    start = np.array(list(priors.values()), dtype=float)
    pull = np.array([0.1 if name == BIAS else 1e6 if name in _UNFITTED else _PULL for name in priors])
    weights = start.copy()
    for _ in range(_ROUNDS):
        chances = 1 / (1 + np.exp(-inputs @ weights))
        curvature = (inputs.T * (chances * (1 - chances))) @ inputs + np.diag(pull)
        step = np.linalg.solve(curvature, inputs.T @ (chances - answered) + pull * (weights - start))
        weights -= step / max(1, np.abs(step).max())
    return {name: round(float(weight), 2) for name, weight in zip(priors, weights, strict=True)}


@click.command(help=__doc__)
@click.argument("lives", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(lives: Path) -> None:
    try:
        everyone = [life for folder in people.FOLDERS for life in people.load(lives, folder)]
    except FileNotFoundError as error:
        raise click.UsageError(str(error)) from None
    weights = fit(example for life in everyone for example in examples_of(life))
    WEIGHTS.write_text(json.dumps({"credit": CREDIT, "weights": weights}, indent=2) + "\n")


if __name__ == "__main__":
    main()
