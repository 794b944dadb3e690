"""Replays one person through the engine and all four agents, and scores the cards about messages."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import aura
from aura import testing
from aura_agents.comms.needs import model
from aura_agents.comms.needs.model import Weights
from evaluation.lives.people import Life

AGENTS = ("calendar", "comms", "finance", "wellness")
_KINDS = frozenset(("NEEDS_YOU", "BATCH_DIGEST"))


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


def total(tallies: Iterable[Tally]) -> Tally:
    return Tally(*map(sum, zip(*tallies, strict=True)))
