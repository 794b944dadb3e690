"""Reworded repeats and rules in the person's words, through a real engine, with the encoder and without.

The cases are model-written and model-labelled. `python -m evaluation.meaning` scores the set-aside ones.
"""

from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import aura

_START = datetime(2026, 5, 7, 12, tzinfo=UTC)


def cases(name: str) -> dict[str, list[list[str]]]:
    """The lines under each heading, split at their bars."""
    found: dict[str, list[list[str]]] = {}
    for line in (Path(__file__).parent / f"{name}.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            lines = found.setdefault(line[1:-1], [])
        elif not line.startswith("#"):
            lines.append(line.split(" | "))
    return found


def _engine(encoder: Path | None) -> aura.Engine:
    engine = aura.Engine.temporary(tz="UTC", agents=(), simulated=True)
    engine.configure("model.embeddings", encoder and str(encoder), now=_START)
    return engine


def joined(pairs: list[list[str]], encoder: Path | None) -> list[list[str]]:
    """The pairs whose second title is taken for a repeat of the first."""

    def is_repeat(source: int, titles: list[str]) -> bool:
        offers = [aura.Candidate(kind="NOTE", title=title, source=str(source), surface="SILENT") for title in titles]
        return [engine.offer(offer, now=_START) for offer in offers][1].state == "repeat"

    with _engine(encoder) as engine:
        return [pair for source, pair in enumerate(pairs) if is_repeat(source, pair)]


def held(cards: dict[str, list[list[str]]], encoder: Path | None) -> Counter[tuple[bool, bool]]:
    """Sets each subject in turn against every card. Counts by whether it is about that, and whether it was held."""
    counts: Counter[tuple[bool, bool]] = Counter()
    labelled = [(about, card) for about, own in cards.items() for card in own]
    for subject in filter(None, cards):
        with _engine(encoder) as engine:
            engine.rules.add(f"never about {subject}", now=_START)
            for place, (about, (title, *body)) in enumerate(labelled):
                card = aura.Candidate(
                    kind="NOTE", title=title, body="".join(body) or None, topic=str(place), surface="SILENT"
                )
                decision = engine.offer(card, now=_START + timedelta(seconds=place))
                counts[about == subject, decision.rule is not None] += 1
    return counts
