"""Sorts a batch of signals into new and seen, has the agents observe it, and builds its commit."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, tzinfo
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from aura import _limits, _native
from aura._errors import InputError
from aura._plugins.context import View
from aura._plugins.runner import Runner
from aura._plugins.turns import Turn
from aura._signals import (
    SIGNAL_TYPES,
    TYPE_NAMES,
    Device,
    Proposal,
    Signal,
    candidate_of,
    goes_by_id,
    identity,
    localised,
    parse_signal,
)
from aura._types import Candidate, Failure, Ingested

RawSignal = Signal | Mapping[str, Any]

_DAY_MS = 24 * 60 * 60 * 1000


class Seen(Struct, gc=False):
    """What the store knows of a signal. One seen before goes only to the agents that are not among its `takers`."""

    key: str
    at: int
    is_new: bool
    takers: list[str]


_decode_seen = msgspec.json.Decoder(list[Seen]).decode


class Batch(Struct, omit_defaults=True):
    """Everything that one `ingest` commits."""

    turns: list[Turn] = []
    seen: list[Seen] = []
    proposals: list[tuple[datetime, Candidate]] = []
    dnd: list[tuple[datetime, bool]] = []
    heard: list[tuple[str, int]] = []  # each type of signal, at its last time in each UTC day
    observers: dict[str, str | None] = {}  # the agents that were given signals, each with an error if it had one


class Checked(list[Signal]):
    """Signals that `parse_signal` has already passed."""


def parse_batch(batch: RawSignal | Iterable[RawSignal], zone: tzinfo) -> tuple[dict[int, Signal], list[str]]:
    """The good signals by their place in the batch, and a complaint about each bad one."""
    if isinstance(batch, Checked):
        return {index: localised(signal, zone) for index, signal in enumerate(batch)}, []
    if isinstance(batch, Signal | Mapping | str | bytes) or not isinstance(batch, Iterable):
        return {0: localised(parse_signal(batch, zone, SIGNAL_TYPES), zone)}, []
    signals, complaints = {}, []
    raws = list(islice(batch, _limits.BATCH_SIGNALS + 1))
    if len(raws) > _limits.BATCH_SIGNALS:
        raise InputError(f"a batch holds at most {_limits.BATCH_SIGNALS:,} signals; send them in parts")
    for index, raw in enumerate(raws):
        try:
            signals[index] = localised(parse_signal(raw, zone, SIGNAL_TYPES), zone)
        except InputError as error:
            complaints.append(f"signal {index}: {error}")
    return signals, complaints


class Outcome(Struct, frozen=True):
    """What became of the signals of one commit, by their places. Those that were not `due` are repeats."""

    due: set[int]
    taken: set[int]
    failures: list[Failure]

    def of(self, places: Collection[int], first: int) -> Ingested:
        """For one caller's signals, whose batch begins at the place `first`."""
        due, taken = self.due.intersection(places), self.taken.intersection(places)
        failures = sorted((own for own in self.failures if own.index in places), key=lambda own: own.index)
        return Ingested(
            accepted=len(taken - {failure.index for failure in failures}),
            duplicates=len(places) - len(due),
            paused=len(due - taken),
            failures=tuple(replace(failure, index=failure.index - first) for failure in failures),
        )


def complaint(complaints: Sequence[str], taken: int) -> InputError:
    more = f"; and {len(complaints) - 3} more" if len(complaints) > 3 else ""
    return InputError(f"{'; '.join(complaints[:3])}{more} (the other {taken} were taken)")


def observe(core: _native.Engine, runner: Runner, signals: Mapping[int, Signal], view: View) -> tuple[Batch, Outcome]:
    seen = _look_up(core, signals)
    type_at = {place: TYPE_NAMES[type(signals[place])] for place in seen}
    new = [place for place, own in seen.items() if own.is_new]

    batch, failures, due = Batch(), [], set(new)
    present, to_observe = set(type_at.values()), {}
    for name, agent in runner.agents.items():
        if not (types := present.intersection(agent.manifest.signals)):
            continue
        wanted = {at: signals[at] for at, own in seen.items() if type_at[at] in types and name not in own.takers}
        due.update(wanted)
        if wanted and not view.paused:
            to_observe[name] = wanted
    for name, (turn, errors) in runner.observe(to_observe, view).items():
        batch.turns.append(turn)
        batch.observers[name] = next(iter(errors.values()), None)
        failures += [Failure(index=index, agent=name, error=error) for index, error in errors.items()]
        for place in to_observe[name].keys() - errors.keys():
            seen[place].takers.append(name)

    may_steer = not present.isdisjoint(("candidate", "device"))
    for_engine = _add_engine_signals(batch, {place: signals[place] for place in sorted(new)}) if may_steer else set()
    last_of_day = {(type_at[place], seen[place].at // _DAY_MS): place for place in new}
    batch.heard = [(type_at[place], seen[place].at) for place in last_of_day.values()]
    taken = for_engine if view.paused else due
    batch.seen = [seen[place] for place in taken]
    return batch, Outcome(due, taken, failures)


def _look_up(core: _native.Engine, signals: Mapping[int, Signal]) -> dict[int, Seen]:
    """By place and in time order, with only the first of those that the batch repeats."""
    firsts: dict[bytes, tuple[float, int, bytes, bool]] = {}
    for place, signal in signals.items():
        name = identity(signal)
        firsts.setdefault(name, (signal.ts.timestamp(), place, name, goes_by_id(signal)))
    arrivals = sorted(firsts.values())
    found = _decode_seen(core.seen([(name, has_id, seconds) for seconds, _, name, has_id in arrivals]))
    return dict(zip([arrival[1] for arrival in arrivals], found, strict=True))


def steers_engine(signal: Signal) -> bool:
    """Whether the engine itself heeds it, as it does even while memory is paused."""
    return isinstance(signal, Proposal) or (isinstance(signal, Device) and signal.event in ("dnd_on", "dnd_off"))


def _add_engine_signals(batch: Batch, signals: Mapping[int, Signal]) -> set[int]:
    """Returns the places of those that it added."""
    steering = {index: signal for index, signal in signals.items() if steers_engine(signal)}
    for signal in steering.values():
        if isinstance(signal, Proposal):
            batch.proposals.append((signal.ts, candidate_of(signal)))
        elif isinstance(signal, Device):
            batch.dnd.append((signal.ts, signal.event == "dnd_on"))
    return set(steering)
