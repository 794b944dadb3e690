"""Sorts a batch of signals into new and seen, has the agents observe it, and commits it."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from operator import itemgetter

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from aura import _native
from aura._agents.runner import Runner
from aura._agents.turns import Scene, Turn
from aura._api import wire
from aura._api.signals import TYPE_NAMES, Device, Proposal, Signal, candidate_of, goes_by_id, identity
from aura._api.types import Candidate, Failure, Ingested

_DAY_MS = 24 * 60 * 60 * 1000


class Seen(Struct, array_like=True, gc=False):
    """What the store knows of a signal. One seen before goes only to the agents that are not among its `takers`."""

    key: Raw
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


class Outcome(Struct, frozen=True):
    """What became of the signals of one commit, by their places. Those that were not `due` are repeats."""

    at: datetime
    due: set[int]
    taken: set[int]
    failures: list[Failure]

    def of(self, places: Collection[int], first: int) -> Ingested:
        """For one caller's signals, whose `places` were moved on by `first`."""
        moved = {first + place for place in places} if first else set(places)
        due, taken = self.due & moved, self.taken & moved
        failures = sorted([own for own in self.failures if own.index in moved], key=lambda own: own.index)
        return Ingested(
            accepted=len(taken.difference([failure.index for failure in failures])),
            duplicates=len(moved) - len(due),
            paused=len(due - taken),
            failures=tuple([replace(failure, index=failure.index - first) for failure in failures]),
        )


def joined(batches: Sequence[Mapping[int, Signal]]) -> tuple[dict[int, Signal], list[int]]:
    """Several callers' signals as one batch, and the place at which each caller's begin."""
    signals, firsts = dict(batches[0]), [0]
    for before, batch in pairwise(batches):
        firsts.append(firsts[-1] + max(before, default=0) + 1)
        signals.update((firsts[-1] + place, signal) for place, signal in batch.items())
    return signals, firsts


def commit(
    core: _native.Engine, runner: Runner, signals: Mapping[int, Signal], now_ms: int | None
) -> tuple[bytes, Outcome]:
    """Returns the core's reply too. The caller holds the runner's lock."""
    batch, outcome = _observe(runner, signals, _look_up(core, signals), runner.scene(now_ms))
    return core.ingest(wire.encode_checked(batch), now_ms), outcome


def _observe(
    runner: Runner, signals: Mapping[int, Signal], seen: Mapping[int, Seen], scene: Scene
) -> tuple[Batch, Outcome]:
    view = scene.view
    ordered = {place: signals[place] for place in seen}
    new = [place for place, own in seen.items() if own.is_new]
    present = set(map(type, ordered.values()))

    batch, failures, due, to_observe = Batch(), [], set(new), {}
    for name, agent in runner.agents.items():
        if not (shapes := [shape for shape in present if TYPE_NAMES[shape] in agent.manifest.signals]):
            continue
        wanted = ordered
        if len(shapes) < len(present) or len(new) < len(ordered):
            wanted = {at: each for at, each in ordered.items() if type(each) in shapes and name not in seen[at].takers}
            due.update(wanted)
        if wanted and not view.paused:
            to_observe[name] = wanted
    for name, (turn, errors) in runner.observe(to_observe, scene).items():
        batch.turns.append(turn)
        batch.observers[name] = next(iter(errors.values()), None)
        failures += [Failure(index=index, agent=name, error=error) for index, error in errors.items()]
        for place in to_observe[name].keys() - errors.keys() if errors else to_observe[name]:
            seen[place].takers.append(name)

    may_steer = Proposal in present or Device in present
    for_engine = _add_engine_signals(batch, {place: signals[place] for place in sorted(new)}) if may_steer else set()
    last_of_day = {(type(signals[place]), (at := seen[place].at) // _DAY_MS): at for place in new}
    batch.heard = [(TYPE_NAMES[shape], at) for (shape, _), at in last_of_day.items()]
    taken = for_engine if view.paused else due
    batch.seen = [seen[place] for place in taken]
    return batch, Outcome(view.now, due, taken, failures)


def _look_up(core: _native.Engine, signals: Mapping[int, Signal]) -> dict[int, Seen]:
    """By place and in time order, with only the first of those that the batch repeats."""
    firsts: dict[bytes, tuple[float, int, bytes, bool]] = {}
    for place, signal in signals.items():
        seconds = signal.ts.timestamp()
        if (name := identity(signal, seconds)) not in firsts:
            firsts[name] = seconds, place, name, goes_by_id(signal)
    arrivals = sorted(firsts.values())
    return dict(zip(map(itemgetter(1), arrivals), _decode_seen(core.seen(arrivals)), strict=True))


def steers_engine(signal: Signal) -> bool:
    """Whether the engine itself heeds it, as it does even while memory is paused."""
    return type(signal) is Proposal or (type(signal) is Device and signal.event in ("dnd_on", "dnd_off"))


def _add_engine_signals(batch: Batch, signals: Mapping[int, Signal]) -> set[int]:
    """Returns the places of those that it added."""
    steering = {index: signal for index, signal in signals.items() if steers_engine(signal)}
    for signal in steering.values():
        if isinstance(signal, Proposal):
            batch.proposals.append((signal.ts, candidate_of(signal)))
        elif isinstance(signal, Device):
            batch.dnd.append((signal.ts, signal.event == "dnd_on"))
    return set(steering)
