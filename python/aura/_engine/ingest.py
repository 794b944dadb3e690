"""Has the agents observe signals, and commits what they draw from them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cache, partial
from itertools import accumulate, takewhile
from typing import NamedTuple

import msgspec

from aura._agents.runner import Observation, Runner
from aura._agents.turns import AgentSnapshot
from aura._api.context import Topic
from aura._api.signals import (
    CalendarEvent,
    Device,
    Proposal,
    Resolve,
    Signal,
    Sms,
    candidate_of,
    is_new_message,
    shows_waking,
    steers_engine,
)
from aura._api.types import Event, Failure, Ingested
from aura._client.client import Client
from aura._client.messages import Observed, Receipt
from aura._native import Intake

Instant = tuple[datetime, Sequence[Signal]]  # a time, and the checked signals that come at it, in the engine's zone


class _Committed(NamedTuple):
    at: datetime
    receipts: list[Receipt]
    errors: Mapping[str, Mapping[int, str]]


def ingest(
    client: Client, runner: Runner, batches: Sequence[Mapping[int, Signal]], restores: bool, now: datetime | None
) -> list[Ingested]:
    """Takes several callers' batches in one commit. Each has its signals by the places that its caller gave them."""
    signals = [signal for batch in batches for signal in batch.values()]
    committed = client.with_agents_locked(_take, client, runner, signals, restores, now)
    return _report(client, [list(batch) for batch in batches], committed)


def ingest_while_idle(client: Client, runner: Runner, instants: Sequence[Instant]) -> tuple[int, Ingested]:
    """Takes instants in one commit, up to the first after which a tick might do something. Returns how many.

    The agents observe each at its own time, and so draw from it what they would with a commit and a tick in between.
    """
    count, committed = client.with_agents_locked(_take_while_idle, client, runner, instants)
    return count, _report(client, [range(len(committed.receipts))], committed)[0]


def _take(
    client: Client, runner: Runner, signals: Sequence[Signal], restores: bool, now: datetime | None
) -> _Committed:
    intake = _sort(client, runner, signals, restores, now)
    snapshot = runner.snapshot(now)
    deliveries = {name: {place: signals[place] for place in places} for name, places in intake.deliveries().items()}
    observations = runner.observe(deliveries, snapshot, {})
    are_idle = not runner.has_news(observations) and runner.idling.until(runner.agents, snapshot) is not None
    return _commit(client, intake, signals, observations, snapshot, now, are_idle=are_idle)


def _take_while_idle(client: Client, runner: Runner, instants: Sequence[Instant]) -> tuple[int, _Committed]:
    first = instants[0][0]
    snapshot, lookups = runner.snapshot(first).with_lookups()
    instants = instants[: _count_idle(client, runner, instants, snapshot) or 1]
    if not (signals := [signal for _, own in instants for signal in own]):
        return len(instants), _Committed(first, [], {})
    intake = _sort(client, runner, signals, False, first)
    owed = [(name, set(places)) for name, places in intake.deliveries().items()]
    observations: dict[str, Observation] = {}
    has_model, count, end = cache(partial(_has_model, client)), 0, 0
    for now, own in instants:
        places, count = range(end, end := end + len(own)), count + 1
        deliveries = {name: due for name, wanted in owed if (due := {at: signals[at] for at in places if at in wanted})}
        new = runner.observe(deliveries, snapshot := snapshot.at(now), observations)
        observations |= new
        # What a model's answer cost bears on the next, and a worker is sent all that it has written so far.
        has_spent = lookups.has_asked_model and has_model()
        if runner.has_news(new) or has_spent or not new.keys().isdisjoint(runner.agents.workers):
            break
    if end < len(signals):
        intake = _sort(client, runner, signals := signals[:end], False, first)
    return count, _commit(client, intake, signals, observations, snapshot, snapshot.view.now, are_idle=False)


def _count_idle(client: Client, runner: Runner, instants: Sequence[Instant], snapshot: AgentSnapshot) -> int:
    """How many of the instants come before the engine or an agent has anything to do, unless they bring it."""
    if len(instants) == 1 or (engine_until := client.idle_until(snapshot.view.now)) is None:
        return 0
    if (agents_until := runner.idling.until(runner.agents, snapshot)) is None:
        return 0
    until = min(engine_until.timestamp(), agents_until)
    return sum(1 for _ in takewhile(lambda own: own[0].timestamp() < until and all(map(_can_wait, own[1])), instants))


def _has_model(client: Client) -> bool:
    own = client.settings()[0]
    return bool(own["model.path"] or own["model.embeddings"])


def _can_wait(signal: Signal) -> bool:
    """Whether the engine makes the same of it in a later commit. SMS and events are matched within their batch."""
    return not (isinstance(signal, (Sms, CalendarEvent)) or steers_engine(signal))


def _sort(client: Client, runner: Runner, signals: Sequence[Signal], restores: bool, now: datetime | None) -> Intake:
    subscriptions = {name: agent.manifest.signals for name, agent in runner.agents.items()}
    return client.sort_signals(signals, subscriptions, restores, now)


def _commit(
    client: Client,
    intake: Intake,
    signals: Sequence[Signal],
    observations: Mapping[str, Observation],
    snapshot: AgentSnapshot,
    now: datetime | None,
    *,
    are_idle: bool,
) -> _Committed:
    steering = [(place, signal) for place, signal in enumerate(signals) if steers_engine(signal)]
    observed = Observed(
        turns=[turn for turn, _ in observations.values()],
        errors={name: errors for name, (_, errors) in observations.items() if errors},
        proposals=[(place, own.ts, candidate_of(own)) for place, own in steering if isinstance(own, Proposal)],
        resolves=[(place, own.ts, Topic(own.topic, own.source)) for place, own in steering if isinstance(own, Resolve)],
        unlocks=[(place, own.ts) for place, own in enumerate(signals) if shows_waking(own)],
        messages=[place for place, own in enumerate(signals) if is_new_message(own)],
        dnd=[(place, own.ts, own.event == "dnd_on", own.expires) for place, own in steering if isinstance(own, Device)],
        agents_are_idle=are_idle and not steering,
    )
    return _Committed(snapshot.view.now, client.ingest(intake, observed, now), observed.errors)


def _report(client: Client, batches: Sequence[Sequence[int]], committed: _Committed) -> list[Ingested]:
    """A result for each batch, given as its signals' places. The listeners are told of the failures."""
    firsts = accumulate(map(len, batches), initial=0)
    results = [_result(places, first, committed) for places, first in zip(batches, firsts, strict=False)]
    failures = (msgspec.structs.asdict(failure) for result in results for failure in result.failures)
    client.listeners.tell(Event(name="signal_failed", ts=committed.at, data=failure) for failure in failures)
    return results


def _result(places: Sequence[int], first: int, committed: _Committed) -> Ingested:
    """For one caller, whose signals begin at `first` in the commit."""
    counts = Counter(committed.receipts[first : first + len(places)])
    failures = (
        Failure(index=places[place - first], agent=agent, error=error)
        for agent, own in committed.errors.items()
        for place, error in own.items()
        if first <= place < first + len(places)
    )
    return Ingested(
        accepted=counts["accepted"],
        duplicates=counts["duplicate"] + counts["erased"],
        erased=counts["erased"],
        paused=counts["paused"],
        failures=tuple(sorted(failures, key=lambda failure: failure.index)),
    )
