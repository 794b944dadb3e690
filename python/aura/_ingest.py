"""Sorts a batch of signals into new and seen, has the agents observe it, and builds its commit."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Any

from msgspec import Struct

from aura import _native
from aura._errors import InputError
from aura._plugins.context import View
from aura._plugins.runner import Runner, Turn
from aura._signals import SIGNAL_TYPES, Device, Proposal, Signal, candidate_of, identity, localised, parse_signal
from aura._types import Candidate, Failure, Ingested

RawSignal = Signal | Mapping[str, Any]


class Batch(Struct, omit_defaults=True):
    """Everything that one `ingest` commits."""

    turns: list[Turn] = []
    seen: list[tuple[str, datetime, list[str]]] = []  # identity, time, and the agents that have yet to take it
    proposals: list[tuple[datetime, Candidate]] = []
    dnd: list[tuple[datetime, bool]] = []


def parse_batch(batch: RawSignal | Iterable[RawSignal], zone: tzinfo) -> tuple[dict[int, Signal], list[str]]:
    """The good signals by their place in the batch, and a complaint about each bad one."""
    if isinstance(batch, Signal | Mapping | str | bytes) or not isinstance(batch, Iterable):
        return {0: localised(parse_signal(batch, zone, SIGNAL_TYPES), zone)}, []
    signals, complaints = {}, []
    for index, raw in enumerate(batch):
        try:
            signals[index] = localised(parse_signal(raw, zone, SIGNAL_TYPES), zone)
        except InputError as error:
            complaints.append(f"signal {index}: {error}")
    return signals, complaints


def observe(core: _native.Engine, runner: Runner, signals: Mapping[int, Signal], view: View) -> tuple[Batch, Ingested]:
    places: dict[str, int] = {}
    for index, signal in signals.items():
        places.setdefault(identity(signal).decode(), index)
    # None marks a new signal. One seen before goes only to the agents that failed on it then.
    owed = dict(zip(places.values(), core.owed(list(places)), strict=True))
    due = {index: agents for index, agents in owed.items() if agents is None or runner.agents.keys() & agents}

    batch, failures = Batch(), []
    for name, agent in runner.agents.items():
        wanted = {
            index: signals[index]
            for index, agents in due.items()
            if signals[index].type in agent.manifest.signals and (agents is None or name in agents)
        }
        if wanted:
            turn, errors = runner.observe(name, wanted, view)
            batch.turns.append(turn)
            failures += [Failure(index=index, agent=name, error=error) for index, error in errors.items()]

    still_owed = {index: [name for name in agents or () if name not in runner.agents] for index, agents in due.items()}
    for failure in failures:
        still_owed[failure.index].append(failure.agent)
    batch.seen = [(key, signals[index].ts, still_owed[index]) for key, index in places.items() if index in due]
    _add_engine_signals(batch, [signals[index] for index, agents in due.items() if agents is None])

    failed = {failure.index for failure in failures}
    failures.sort(key=lambda failure: failure.index)
    return batch, Ingested(accepted=len(due) - len(failed), duplicates=len(signals) - len(due), failures=(*failures,))


def _add_engine_signals(batch: Batch, signals: Sequence[Signal]) -> None:
    for signal in signals:
        if isinstance(signal, Proposal):
            batch.proposals.append((signal.ts, candidate_of(signal)))
        elif isinstance(signal, Device) and signal.event in ("dnd_on", "dnd_off"):
            batch.dnd.append((signal.ts, signal.event == "dnd_on"))
