"""One open store, with a typed method for each call into Rust."""

import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple, cast

import msgspec
from msgspec.json import decode

from aura._api import zones
from aura._api.context import NodeQuery, Topic, View
from aura._api.errors import InputError, StoreError
from aura._api.records import DailyCounter, DailyRoot, Edge, Erased, Lesson, StoredNode, Verification
from aura._api.review import CardRecord, Checkup, Current, Day, Outlook, WhatIf, Withheld
from aura._api.signals import TYPE_NAMES, Resolve, Signal, event_id, goes_by_id, identity, sms_fields
from aura._api.training import Trained
from aura._api.types import Budget, Candidate, Card, Decision, Event, Tap
from aura._api.wire import count, encode, encode_checked, optional_text, text
from aura._client import open_stores
from aura._client.events import Listeners
from aura._client.messages import Observed, Purged, Receipt, Reply, Selection, Turn, reply_decoder
from aura._client.times import from_millis, millis
from aura._native import Engine, Intake, energy

_T = TypeVar("_T")
_Args = TypeVarTuple("_Args")
_Now = datetime | None
_Json = dict[str, Any]

_LOCK_PATIENCE_S = 30.0
_LOCK_POLL_S = 0.002
_NODES_PER_PAGE = 200
_MOST_ROWS = 2**32 - 1
_decode_view = msgspec.json.Decoder(View).decode


class Client:
    """Encodes arguments, decodes replies, and tells `listeners` each reply's events.

    `changed` is set by each call that may have moved the next deadline, and `wrote_at` says when the last was.
    `Engine` says what the calls mean.
    """

    def __init__(
        self, home: Path, key: bytes, zone: str | None, agents: Iterable[str], *, deadlines: bool, durable: bool
    ) -> None:
        self.core = Engine(home, key, zone, list(agents), deadlines=deadlines, durable=durable)
        open_stores.add(home)
        self._note_closed = weakref.finalize(self, open_stores.remove, home)
        self.zone = zones.find_zone(self.core.zone())
        self.listeners = Listeners()
        self.changed = threading.Event()
        self.wrote_at = time.monotonic()
        self._agents_lock = threading.Lock()
        self._held_events: dict[int, list[Event]] = {}  # of the thread that has that lock

    def close(self) -> None:
        self.core.close()
        self._note_closed()

    def check_process(self) -> None:
        """Refuses to go on in a forked child."""
        self.core.check_process()

    def chosen_zone(self) -> str | None:
        """The zone's name, unless the store merely follows the system's."""
        return self.core.zone() if self.core.zone_is_chosen() else None

    def with_agents_locked(self, work: Callable[[*_Args], _T], *args: *_Args) -> _T:
        """Runs `work` while no other thread or process runs agents, which read their state, change it and commit.

        Its events are told afterwards, since a listener may call the engine.
        """
        self.core.check_process()
        thread, events = threading.get_ident(), list[Event]()
        try:
            with self._agents_lock:
                try:
                    self._held_events[thread] = events
                    self._wait_for_other_engines()
                    return work(*args)
                finally:
                    self._held_events.clear()
                    self.core.unlock_agents()
        finally:
            self.listeners.tell(events)

    # Deciding

    def offer(self, candidate: Candidate, now: _Now) -> Decision:
        return self._wrote(self.core.offer(encode(candidate), millis(now)), Decision).value

    def submit(self, submissions: Iterable[Candidate | Resolve], now: _Now) -> None:
        """Offers and resolves in their order, with one decision and one commit."""
        tagged = [
            {"resolve": Topic(own.topic, own.source)} if isinstance(own, Resolve) else {"offer": own}
            for own in submissions
        ]
        self._wrote(self.core.submit(encode(tagged), millis(now)), type(None))

    def tick(self, turns: Sequence[Turn], now: _Now) -> Reply[list[Card]]:
        return self._wrote(self.core.tick(encode(turns), millis(now)), list[Card])

    def withdraw(self, candidate_id: str, now: _Now) -> bool:
        return self._wrote(self.core.withdraw(text(candidate_id), millis(now)), bool).value

    def resolve(self, topic: str, source: str | None, now: _Now) -> bool:
        return self._wrote(
            self.core.resolve(encode(Topic(text(topic), optional_text(source))), millis(now)), bool
        ).value

    def save_last_tick(self) -> None:
        """Lets other processes see that the last tick has been, if it committed nothing."""
        self.core.save_last_tick()

    def next_deadline(self) -> Reply[list[datetime]]:
        return self.receive(self.core.next_deadline(), list[datetime])

    def outlook(self, candidate_id: str, now: _Now) -> Outlook:
        return self.receive(self.core.outlook(text(candidate_id), millis(now)), Outlook).value

    def idle_until(self, now: _Now) -> datetime | None:
        """Before this time, ticks from `now` on change nothing unless an agent has news. None if any tick may."""
        ms = self.core.idle_until(millis(now))
        return None if ms is None else from_millis(ms)

    def next_chore(self) -> datetime | None:
        ms = decode(self.core.next_chore())
        return None if ms is None else from_millis(ms)

    def sort_signals(
        self, signals: Iterable[Signal], subscriptions: Mapping[str, Sequence[str]], restores: bool, now: _Now
    ) -> Intake:
        """`subscriptions` has the types of signal that each agent asks for."""
        arrivals = [
            (TYPE_NAMES[type(own)], own.ts.timestamp(), identity(own), goes_by_id(own), event_id(own), sms_fields(own))
            for own in signals
        ]
        types = {agent: list(types) for agent, types in subscriptions.items()}
        return self.core.sort_signals(arrivals, types, restores, millis(now))

    def ingest(self, intake: Intake, observed: Observed, now: _Now) -> list[Receipt]:
        return self._wrote(self.core.ingest(intake, encode_checked(observed), millis(now)), list[Receipt]).value

    def commit_turn(self, turn: Turn, now: _Now) -> None:
        self._wrote(self.core.commit_turns(encode([turn]), millis(now)), type(None))

    # Cards and actions

    def pending(self, now: _Now) -> list[Card]:
        return self.receive(self.core.pending(millis(now)), list[Card]).value

    def outbox(self, now: _Now) -> list[Card]:
        return decode(self.core.outbox(millis(now)), type=list[Card])

    def ack(self, card_id: str, now: _Now) -> None:
        self._wrote(self.core.ack(text(card_id), millis(now)), type(None))

    def delivery_failed(self, card_id: str, now: _Now) -> None:
        self._wrote(self.core.delivery_failed(text(card_id), millis(now)), type(None))

    def tap(self, card_id: str, action: str, now: _Now) -> Reply[Tap]:
        return self._wrote(self.core.tap(text(card_id), text(action), millis(now)), Tap)

    def correct(self, trace_id: str, note: str, now: _Now) -> None:
        self._wrote(self.core.correct(text(trace_id), text(note), millis(now)), type(None))

    def start_action(self, card_id: str, idempotent: bool, now: _Now) -> bool:
        """Claims the action for this thread. False if it is not to be run."""
        return self._wrote(self.core.start_action(card_id, idempotent, millis(now)), bool).value

    def finish_action(self, card_id: str, error: str | None, turns: Sequence[Turn], now: _Now) -> None:
        self._wrote(self.core.finish_action(card_id, error, encode(turns), millis(now)), type(None))

    def claim_action(self, card_id: str, now: _Now) -> bool:
        """Claims the action for a remote host. False if it is not to be run."""
        return self._wrote(self.core.claim_action(text(card_id), millis(now)), bool).value

    def report_action(self, card_id: str, error: str | None, now: _Now) -> bool:
        """Records a remote host's outcome. False if no action waits for one."""
        return self._wrote(self.core.report_action(text(card_id), error, millis(now)), bool).value

    def release_action(self, card_id: str) -> None:
        self.core.release_action(card_id)

    # Looking things up

    def budget(self, now: _Now) -> Budget:
        return self.receive(self.core.budget(millis(now)), Budget).value

    def is_muted(self, app: str, channel: str, now: _Now) -> bool:
        return self.core.is_muted(text(app), text(channel), millis(now))

    def trace(self, trace_id: str, now: _Now) -> _Json:
        return decode(self.core.trace(text(trace_id), millis(now)), type=_Json)

    def traces(self, limit: int | None, now: _Now) -> list[_Json]:
        return decode(self.core.traces(None if limit is None else count(limit), millis(now)), type=list[_Json])

    def export_traces(self, profile: str, sensitive: Mapping[str, object], after: str, now: _Now) -> list[_Json]:
        """One page, from the trace after the one named. `sensitive` has each agent's declared facts."""
        return decode(self.core.export_traces(text(profile), encode(sensitive), after, millis(now)), type=list[_Json])

    def decision(self, candidate_id: str, now: _Now) -> Decision:
        return self.receive(self.core.decision(text(candidate_id), millis(now)), Decision).value

    def cards(self, since: _Now, now: _Now) -> list[CardRecord]:
        return decode(self.core.cards(millis(since, "since"), millis(now)), type=list[CardRecord])

    def current(self, since: datetime, limit: int, most_held: int, now: _Now) -> Current:
        limit, most_held = (min(count(most), _MOST_ROWS) for most in (limit, most_held))
        return decode(self.core.current(millis(since, "since") or 0, limit, most_held, millis(now)), type=Current)

    def why_not(self, since: _Now, limit: int | None, now: _Now) -> list[Withheld]:
        most = None if limit is None else min(count(limit), _MOST_ROWS)
        return decode(self.core.why_not(millis(since, "since"), most, millis(now)), type=list[Withheld])

    def what_if(self, settings: Mapping[str, object], now: _Now) -> WhatIf:
        return decode(self.core.what_if(encode(settings), millis(now)), type=WhatIf)

    def checkup(self, now: _Now) -> Checkup:
        return decode(self.core.checkup(millis(now)), type=Checkup)

    def origins(self, now: _Now) -> list[tuple[str, str, str | None]]:
        """Each agent, kind and source that a candidate on record has had together."""
        return decode(self.core.origins(millis(now)), type=list[tuple[str, str, str | None]])

    def days(self, now: _Now) -> list[Day]:
        return decode(self.core.days(millis(now)), type=list[Day])

    def outside_version(self) -> int:
        return decode(self.core.outside_version(), type=int)

    # Settings and learning

    def settings(self) -> tuple[_Json, _Json]:
        """The engine's own, and those stored for agents."""
        return decode(self.core.settings(), type=tuple[_Json, _Json])

    def configure(self, key: str, value: object, now: _Now) -> None:
        self._wrote(self.core.configure(text(key), encode(value), millis(now)), type(None))

    def override_setting(self, key: str, value: object, now: _Now) -> None:
        self.core.override_setting(text(key), encode(value), millis(now))

    def set_defaults(self, defaults: Mapping[str, object]) -> None:
        self.core.set_defaults(encode(dict(defaults)))

    def begin_replay(self, zone: str | None) -> None:
        """Refuses a live store, now and at each later write. `zone` is for this run."""
        self.core.begin_replay(zone)
        self.zone = zones.find_zone(self.core.zone())

    def learned(self, now: _Now) -> list[Lesson]:
        return decode(self.core.learned(millis(now)), type=list[Lesson])

    def missed(self, candidate_id: str, now: _Now) -> None:
        self._wrote(self.core.missed(text(candidate_id), millis(now)), type(None))

    def reset_learning(self, agent: str | None, kind: str | None, now: _Now) -> list[tuple[str, str]]:
        """Returns each agent and kind that had answers."""
        answer = self.core.reset_learning(optional_text(agent), optional_text(kind), millis(now))
        return self._wrote(answer, list[tuple[str, str]]).value

    def connections(self, command: object, shape: type[_T], now: _Now) -> _T:
        """One of the commands in `_engine/connections.py`."""
        return self.receive(self.core.connections(encode(command), millis(now)), shape).value

    def training(self, command: object, shape: type[_T], now: _Now) -> _T:
        """One of the commands in `_engine/training.py`."""
        return self.receive(self.core.training(encode(command), millis(now)), shape).value

    def train(self, course: Mapping[str, object], step: Callable[[int, int], bool], now: _Now) -> Trained:
        """`step` hears the steps done and in all, and returns False to stop."""
        return self.receive(self.core.train(encode(course), step, millis(now)), Trained).value

    # The audit log

    def verify_audit(self, checkpoint: str | None) -> Verification:
        return decode(self.core.verify_audit(optional_text(checkpoint)), type=Verification)

    def checkpoint(self) -> str:
        return decode(self.core.checkpoint(), type=str)

    def roots(self, now: _Now) -> list[DailyRoot]:
        return decode(self.core.roots(millis(now)), type=list[DailyRoot])

    def prove(self, trace_id: str, checkpoint: str | None, with_trace: bool, now: _Now) -> _Json:
        return decode(self.core.prove(text(trace_id), optional_text(checkpoint), with_trace, millis(now)), type=_Json)

    def prove_consistency(self, checkpoint: str) -> _Json:
        return decode(self.core.prove_consistency(text(checkpoint)), type=_Json)

    def prune(self, checkpoint: str, now: _Now) -> int:
        return decode(self.core.prune(text(checkpoint), millis(now)), type=int)

    # Memory, and the store as a whole

    def nodes(self, selection: Selection, now: _Now) -> list[StoredNode]:
        return decode(self.core.nodes(_encoded(selection), millis(now)), type=list[StoredNode])

    def node_ids(self, selection: Selection, now: _Now) -> Sequence[int]:
        """Newest first."""
        return memoryview(self.core.node_ids(_encoded(selection), millis(now))).cast("q")

    def nodes_by_id(self, ids: Iterable[int]) -> Iterator[StoredNode]:
        """Those of `node_ids` that are still there, a page at a time."""
        remaining = iter(ids)
        while page := list(islice(remaining, _NODES_PER_PAGE)):
            yield from decode(self.core.nodes_by_id(page), type=list[StoredNode])

    def edges(self, node_id: int, now: _Now) -> list[Edge]:
        return decode(self.core.edges(count(node_id), millis(now)), type=list[Edge])

    def nearest(self, words: str, now: _Now) -> list[int]:
        """The ids of the nodes that mean something like `words`, nearest first. Empty without an embedding model."""
        return self.receive(self.core.nearest(text(words), millis(now)), cast(Any, list[int] | None)).value or []

    def embed_some(self, now: _Now) -> bool:
        """Does work for an idle moment. Returns whether there may be more."""
        return self.receive(self.core.embed_some(millis(now)), bool).value

    def counters(self, now: _Now) -> list[DailyCounter]:
        return decode(self.core.counters(millis(now)), type=list[DailyCounter])

    def export_memory(self, piece_bytes: int, now: _Now) -> Iterator[bytes]:
        """The text of one JSON object, in pieces. The first is read at once, so that an error comes from this call."""

        def pieces(piece: bytes, after: tuple[int, str] | None) -> Iterator[bytes]:
            yield piece
            while after:
                piece, after = self.core.export_memory(after, piece_bytes, None)
                yield piece

        return pieces(*self.core.export_memory(None, piece_bytes, millis(now)))

    def erase(self, selection: Selection, now: _Now) -> Erased:
        return self._wrote(self.core.erase(_encoded(selection), millis(now)), Erased).value

    def purge(self, now: _Now) -> Purged:
        return self._wrote(self.core.purge(millis(now)), Purged).value

    def back_up(self, path: Path, key: bytes | None, now: _Now) -> None:
        self.core.back_up(path, key, millis(now))

    def restore(self, path: Path, key: bytes | None, now: _Now) -> None:
        self.core.restore(path, key, millis(now))
        self.changed.set()

    def change_key(self, key: bytes, now: _Now) -> None:
        self.core.change_key(key, millis(now))

    # What agents see and ask: `view`, and the protocol `Queries`

    def view(self, now: _Now) -> View:
        return _decode_view(self.core.view(millis(now)))

    def agent_state(self, agent: str, key: str) -> bytes | None:
        return self.core.agent_state(agent, key)

    def private_text(self, agent: str, owner: str, key: str, now: datetime) -> str | None:
        return self.core.private_text(agent, owner, key, millis(now))

    def fate(self, agent: str, candidate_id: str) -> bytes:
        return self.core.fate(agent, candidate_id)

    def recall(self, agent: str, query: NodeQuery) -> bytes:
        span = {"since_ms": millis(query.since, "since"), "until_ms": millis(query.until, "until")}
        return self.core.recall(agent, encode_checked({"type": query.type, "key": query.key, **span}))

    def keyed_hash(self, text: str) -> str:
        return self.core.keyed_hash(text)

    def ask_model(self, agent: str, question: bytes, limit_s: float | None, now: datetime) -> bytes:
        return self.core.ask_model(agent, question, limit_s, millis(now))

    def cancel_model_calls(self) -> None:
        self.core.cancel_model_calls()

    # Closure Budgets, from outside their sessions

    def energy_meter(self, now: _Now) -> list[_Json]:
        return self._energy("meter", list[_Json], now)

    def energy_sessions(self, now: _Now) -> list[_Json]:
        return self._energy("sessions", list[_Json], now)

    def energy_request(self, request: str, session_id: str | None, now: _Now) -> list[str]:
        return self._energy({"request": [text(request), optional_text(session_id)]}, list[str], now)

    def energy_report(self, since: _Now, now: _Now) -> _Json:
        return self._energy({"report": millis(since, "since")}, _Json, now)

    def energy_events(self, since: _Now, now: _Now) -> list[Event]:
        return self._energy({"events": millis(since, "since")}, list[Event], now)

    def _energy(self, question: object, shape: type[_T], now: _Now) -> _T:
        return self.receive(energy(self.core, encode(question), millis(now)), shape).value

    def receive(self, answer: bytes, shape: type[_T]) -> Reply[_T]:
        """Decodes a reply, and tells its events."""
        reply = reply_decoder(cast(Any, shape))(answer)
        if (held := self._held_events.get(threading.get_ident())) is not None:
            held += reply.events
        else:
            self.listeners.tell(reply.events)
        return reply

    def _wrote(self, answer: bytes, shape: type[_T]) -> Reply[_T]:
        self.wrote_at = time.monotonic()
        if not self.changed.is_set():  # setting takes a lock
            self.changed.set()
        return self.receive(answer, shape)

    def _wait_for_other_engines(self) -> None:
        give_up_at = time.monotonic() + _LOCK_PATIENCE_S
        while not self.core.try_lock_agents():
            if time.monotonic() > give_up_at:
                raise StoreError("another process has been running this store's agents for too long; try again")
            time.sleep(_LOCK_POLL_S)


def _encoded(selection: Selection) -> bytes:
    since, until = millis(selection.since, "since"), millis(selection.until, "until")
    if since is not None and until is not None and since > until:  # or a deletion would seem to have worked
        raise InputError("`since` is after `until`")
    return encode(msgspec.structs.asdict(selection) | {"since": since, "until": until})
