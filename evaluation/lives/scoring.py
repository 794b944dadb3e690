"""Replays one person through the engine and all four agents, and scores the cards about messages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple
from unittest.mock import patch

from msgspec.structs import replace

import aura
from aura import testing
from aura_agents.comms.needs import model
from aura_agents.comms.needs.model import Weights
from evaluation.lives.people import Life

AGENTS = ("calendar", "comms", "finance", "wellness")
_KINDS = frozenset(("NEEDS_YOU", "BATCH_DIGEST"))
_DRAWS = 2000


class Tally(NamedTuple):
    """A card is `right` if the first message in its `signal_ids` was answered after the card came."""

    cards: int
    right: int
    answered: int
    urgent: int
    received: int

    @property
    def f1(self) -> float:
        return 2 * self.right / max(1, self.cards + self.answered)

    @property
    def precision(self) -> float:
        return self.right / max(1, self.cards)

    @property
    def recall(self) -> float:
        return self.right / max(1, self.answered)


def replayed(life: Life, weights: Weights, encoder: Path | None = None) -> list[aura.Card]:
    settings = {
        "comms.names": life.names,
        **({"model.embeddings": str(encoder), "comms.encoder": "true"} if encoder else {}),
    }
    with patch.object(model, "shipped_weights", lambda: weights):
        return testing.replay(life.events, AGENTS, tz=life.tz, settings=settings).cards


def score(life: Life, cards: Iterable[aura.Card]) -> Tally:
    shown = [card for card in cards if card.surface != "SILENT" and _KINDS.intersection(card.kinds)]
    leads = [(lead, card.ts) for card in shown for lead in card.data["signal_ids"][:1]]
    right = {lead for lead, ts in leads if lead in life.answers and ts < life.answers[lead]}
    received = sum(not event.get("outgoing") for event in life.events)
    return Tally(len(shown), len(right), len(life.answers), sum(card.urgent for card in shown), received)


def score_days(life: Life, cards: Iterable[aura.Card]) -> list[Tally]:
    """A tally for each day that has messages. A card counts on the day of its first message, or else on the first."""
    events, day_of = defaultdict(list), {}
    for event in life.events:
        day_of[event["id"]] = day = event["ts"].partition("T")[0]
        events[day].append(event)
    shown, first = defaultdict(list), min(events)
    for card in cards:
        lead = next(iter(card.data.get("signal_ids", ())), None)
        shown[day_of.get(lead, first)].append(card)
    tallies = []
    for day, own in events.items():
        answers = {event["id"]: life.answers[event["id"]] for event in own if event["id"] in life.answers}
        tallies.append(score(replace(life, events=own, answers=answers), shown[day]))
    return tallies


def gain_interval(before: Sequence[Tally], after: Sequence[Tally]) -> tuple[float, float]:
    """The 95% interval of the gain in F1, by a paired bootstrap. The two have the same days in the same order."""
    pairs, random, gains = list(zip(before, after, strict=True)), Random(0), []
    for _ in range(_DRAWS):
        old, new = zip(*random.choices(pairs, k=len(pairs)), strict=True)
        gains.append(total(new).f1 - total(old).f1)
    gains.sort()
    return gains[_DRAWS // 40], gains[-1 - _DRAWS // 40]


def total(tallies: Iterable[Tally]) -> Tally:
    return Tally(*map(sum, zip(*tallies, strict=True)))
