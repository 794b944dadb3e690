"""Scores NEEDS_YOU on each person's later weeks in LIVES: without the encoder, with it, and with a personal adapter.

The earlier weeks are imported first, and are all that the adapter is trained on. It downloads all-MiniLM-L6-v2.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, get_args
from unittest.mock import patch

import click
from msgspec.structs import replace
from rich.console import Console
from rich.table import Table

import aura
from aura import testing
from aura._api import zones
from aura._api.replay_events import EVENT_TYPES
from aura._api.signals import parse_signal
from aura._replay.run import Replay
from aura_agents.comms.needs import model
from aura_agents.comms.needs.model import Weights
from evaluation import adapters
from evaluation.lives import people, scoring, train
from evaluation.lives.people import Life
from evaluation.lives.scoring import Tally

# "encoder" also turns on comms.encoder, and "personal" leaves it at its default.
Setup = Literal["plain", "encoder", "personal"]

_EARLIER_SHARE = 0.6  # of a person's messages


def scored(life: Life, weights: Weights, setup: Setup) -> tuple[list[Tally], bool]:
    """The tally of each day of the later weeks, and whether a personal adapter was promoted."""
    cut = int(len(life.events) * _EARLIER_SHARE)
    signals = [parse_signal(event, zones.find_zone(life.tz), EVENT_TYPES) for event in life.events]
    settings = {"comms.names": life.names, "comms.encoder": str(setup == "encoder").lower()}
    if setup != "plain":
        settings["model.embeddings"] = str(adapters.minilm())
    clock, cards, is_promoted = testing.Clock(signals[cut].ts, tz=life.tz), list[aura.Card](), False
    with (
        patch.object(model, "shipped_weights", lambda: weights),
        testing.engine(scoring.AGENTS, clock, settings=settings) as engine,
    ):
        engine.ingest(signals[:cut])
        if setup == "personal":
            [trained] = engine.training.run(signals=signals[:cut], agent="comms", now=clock.now)
            is_promoted = trained.promoted
            click.echo(f"{life.name}: {trained.reason}", err=True)
        replay = Replay(engine)
        replay.on_card = cards.append
        list(replay.run(signals[cut:]))
    return scoring.score_days(replace(life, events=life.events[cut:]), cards), is_promoted


def measured(lives: list[Life], setups: Iterable[Setup]) -> Iterator[tuple[Setup, list[Tally], int]]:
    """Each setup's days, with weights fitted to the other people, and its count of promoted adapters."""
    examples = {life.name: train.examples_of(life) for life in lives}
    weights = {
        name: train.fit(example for other, own in examples.items() if other != name for example in own)
        for name in examples
    }
    for setup in setups:
        tallies, promoted = zip(*(scored(life, weights[life.name], setup) for life in lives), strict=True)
        yield setup, [day for own in tallies for day in own], sum(promoted)


@click.command(help=__doc__)
@click.argument("lives", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("folders", nargs=-1, type=click.Choice(people.FOLDERS))
@click.option("--setup", "setups", multiple=True, type=click.Choice(get_args(Setup)), help="Measure only this one.")
def main(lives: Path, folders: tuple[str, ...], setups: tuple[Setup, ...]) -> None:
    table = Table("", "", "F1", "Gain, 95%", "Right", "Cards", "Answered", "Urgent", "Adapters", box=None)
    for folder in folders or people.FOLDERS:
        try:
            everyone = people.load(lives, folder)
        except FileNotFoundError as error:
            raise click.UsageError(str(error)) from None
        plain = None
        for setup, days, promoted in measured(everyone, setups or get_args(Setup)):
            gain = "{:+.3f} to {:+.3f}".format(*scoring.gain_interval(plain, days)) if plain else ""
            plain = days if setup == "plain" else plain
            tally = scoring.total(days)
            counts = tally.right, tally.cards, tally.answered, tally.urgent, promoted
            table.add_row(folder, setup, f"{tally.f1:.3f}", gain, *map(str, counts))
    Console(markup=False, highlight=False).print(table)


if __name__ == "__main__":
    main()
