"""The host's API. Every rule is in Rust; this runs the agents and the host's callbacks around it."""

import logging
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import msgspec

from aura import _native
from aura._agents import settings as agent_settings
from aura._agents.discovery import Placement, find_agents
from aura._agents.roster import Roster
from aura._agents.runner import Runner
from aura._api import paths, wire, zones
from aura._api.batches import RawSignal, complaint, parse_batch
from aura._api.contract import Agent, ReadOptions
from aura._api.errors import InputError, StoreError
from aura._api.signals import Signal
from aura._api.types import Action, Budget, Candidate, Card, Decision, Event, Imported, Ingested, Tap, TapAction
from aura._engine import ingest, keys
from aura._engine.actions import Link
from aura._engine.audit import Audit
from aura._engine.callbacks import synchronous
from aura._engine.closure.energy import Energy
from aura._engine.learning import Learning
from aura._engine.memory import Memory
from aura._engine.review import Review
from aura._engine.scheduler import Driver

if TYPE_CHECKING:
    from aura._engine.closure.session import Mode, Session

_log = logging.getLogger("aura")
_Cards = list[Card]


class Engine:
    """Decides when to interrupt one person. Get one from `open` or `temporary`.

    It is safe to share between threads, and callbacks may call it. `now`, where given, is an aware datetime and
    stands in for the clock.
    """

    def __init__(self, *, _core: _native.Engine, _agents: Roster, _deadlines: bool) -> None:
        self._core = _core
        self._zone = zones.find_zone(_core.zone())
        self._runner = Runner(_core, _agents, self._zone, deadlines=_deadlines)
        self._link = Link(_core, self._runner)
        self.audit = Audit(_core)
        self.memory = Memory(_core, self._runner, self._link)
        self.energy = Energy(_core, self._link)
        self._home = Path()
        self._key_was_given = True
        self._driver = Driver()
        self.learning = Learning(_core, self._link, self._driver, _agents)
        self.review = Review(_core)
        self._throwaway: list[Path] = []
        self._pid = os.getpid()
        self._close = weakref.finalize(self, _clean_up, self._pid, _core, self._runner, self._throwaway)

    @classmethod
    def open(
        cls,
        home: str | os.PathLike[str],
        *,
        key: bytes | None = None,
        tz: str | tzinfo | None = None,
        agents: Iterable[str | Agent] | None = None,
        in_process: bool = False,
    ) -> Self:
        """Opens or creates the store in the folder `home`.

        `key` is 32 bytes; by default it comes from AURA_KEY, the OS keyring or a key file. `tz` is remembered;
        a store that was never given one follows the system's zone. `agents` lists installed agents by name, and
        agent objects of the host's own; by default all installed agents run. Installed third-party agents run in
        worker processes, unless `in_process` is set.
        """
        return cls._open(paths.whole(home, "home"), key, tz, agents, in_process=in_process)

    @classmethod
    def temporary(
        cls, *, tz: str | tzinfo | None = None, agents: Iterable[str | Agent] | None = None, in_process: bool = False
    ) -> Self:
        """An engine with a random key, whose store is deleted when it closes."""
        return cls._open(None, None, tz, agents, in_process=in_process)

    @classmethod
    def _open(
        cls,
        home: Path | None,
        key: bytes | None,
        tz: str | tzinfo | None,
        agents: Iterable[str | Agent] | None,
        *,
        replay: bool = False,
        in_process: bool = False,
        plugins_of: Path | None = None,
    ) -> Self:
        """A replay applies no wall-clock deadline, and does not wait for the disk if its store is a throwaway.

        `home` is absolute. A throwaway leaves out the plugins that are disabled in the home `plugins_of`.
        """
        zone = None if tz is None else _native.zone_name(zones.name_of(tz))
        if home is None:
            key = os.urandom(32)
        elif key is None:
            key = keys.from_environment()
        else:
            key = keys.checked(key)
        found = find_agents(agents, home or plugins_of, Placement(in_process, key))

        def open_with(key: bytes) -> _native.Engine:
            durable = bool(home) or not replay
            return _native.Engine(folder, key, zone, list(found), deadlines=not replay, durable=durable)

        try:
            folder = home or Path(tempfile.mkdtemp(prefix="aura-"))
            core = keys.open_with_kept_key(folder, open_with) if key is None else open_with(key)
            engine = cls(_core=core, _agents=found, _deadlines=not replay)
        except BaseException:
            found.close()
            raise
        engine._runner.latency.home = home
        engine._home, engine._key_was_given = folder, key is not None
        if home is None:
            engine._throwaway.append(folder)
        return engine

    def close(self) -> None:
        """Stops `run`, and waits up to 10 s for other threads' `on_card` and action handlers."""
        self.stop()
        try:
            if os.getpid() == self._pid:
                self._link.underway.wait_for_other_threads()
        finally:
            self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def tz(self) -> tzinfo:
        """The zone whose midnight resets the budget."""
        return self._zone

    # Deciding

    def offer(self, candidate: Candidate, *, now: datetime | None = None) -> Decision:
        """Decides on one of the host's own candidates. One that is held or scheduled comes from a later `tick`."""
        if not isinstance(candidate, Candidate):
            raise InputError(f"offer() takes an aura.Candidate, not {type(candidate).__name__}")
        answer = self._core.offer(wire.encode(candidate), wire.millis(now))
        self._driver.wake()
        return self._link.receive(answer, Decision).value

    def ingest(self, signals: RawSignal | Iterable[RawSignal], *, now: datetime | None = None) -> Ingested:
        """Has the agents observe one signal or many, as objects or in their JSON form, and commits their facts.

        If some are malformed, the others are committed before `InputError` names the bad ones.
        """
        parsed, complaints = parse_batch(signals, self._zone)
        (result,) = self._ingest_together([parsed], now)
        if complaints:
            raise complaint(complaints, len(parsed))
        return result

    def _ingest_together(self, batches: Sequence[Mapping[int, Signal]], now: datetime | None) -> list[Ingested]:
        """One commit, and a result for each batch."""
        signals, firsts = ingest.joined(batches)
        answer, outcome = self._runner.locked(ingest.commit, self._core, self._runner, signals, wire.millis(now))
        self._driver.wake()
        self._link.receive(answer, type(None))
        results = list(map(outcome.of, batches, firsts))
        if outcome.failures:
            failures = [msgspec.structs.asdict(failure) for result in results for failure in result.failures]
            self._link.tell([Event(name="signal_failed", ts=outcome.at, data=failure) for failure in failures])
        return results

    def import_files(
        self,
        paths: Iterable[str | os.PathLike[str]],
        options: ReadOptions | None = None,
        *,
        now: datetime | None = None,
    ) -> Imported:
        """Adds exports to the store as history, as `aura import` does. What cannot be read is among the `problems`."""
        from aura._importing import import_files

        return import_files(self, paths, options, now)

    def tick(self, *, now: datetime | None = None) -> list[Card]:
        """Runs the timers, asks the agents, decides, and returns the cards that no call has returned before."""
        reply = self._link.receive(self._runner.locked(self._runner.tick, wire.millis(now)), _Cards)
        if reply.intents:
            self._link.run(reply.intents, now)
        return reply.value

    def next_deadline(self) -> datetime | None:
        """When `tick` next has work if nothing else happens. A time in the past means at once."""
        reply = self._link.receive(self._core.next_deadline(), list[datetime])
        runnable = [intent.confirmed_at for intent in reply.intents if self._link.can_run(intent)]
        times = reply.value + runnable
        return min(times).astimezone(self._zone) if times else None

    def withdraw(self, candidate_id: str, *, now: datetime | None = None) -> bool:
        """Takes back one of the host's candidates. False if it is no longer held or scheduled."""
        return self._link.receive(self._core.withdraw(wire.text(candidate_id), wire.millis(now)), bool).value

    # Cards

    def pending(self, *, now: datetime | None = None) -> list[Card]:
        """The outbox, as the last decision left it. With `now`, cards that have expired since are left out."""
        return self._link.receive(self._core.pending(wire.millis(now)), _Cards).value

    def ack(self, card_id: str, *, now: datetime | None = None) -> None:
        """Says that the card reached the person, which takes it out of the outbox."""
        self._link.receive(self._core.ack(wire.text(card_id), wire.millis(now)), type(None))

    def delivery_failed(self, card_id: str, *, now: datetime | None = None) -> None:
        """Says that the card could not be shown. Its token returns, unless the person has tapped it."""
        answer = self._core.delivery_failed(wire.text(card_id), wire.millis(now))
        self._driver.wake()
        self._link.receive(answer, type(None))

    def tap(self, card_id: str, action: TapAction, *, now: datetime | None = None) -> Tap:
        """Records the person's answer. After a confirm, this engine's handler has run by the time this returns."""
        tap = self._link.tap(wire.text(card_id), wire.text(action), now)
        self._driver.wake()
        return tap

    def correct(self, trace_id: str, note: str, *, now: datetime | None = None) -> None:
        """The drawer's Edit: keeps the person's correction of a decision, given its trace's or card's id."""
        self._link.receive(self._core.correct(wire.text(trace_id), wire.text(note), wire.millis(now)), type(None))

    # Looking things up

    def budget(self, *, now: datetime | None = None) -> Budget:
        return self._link.receive(self._core.budget(wire.millis(now)), Budget).value

    def is_muted(self, app: str, channel: str | None, *, now: datetime | None = None) -> bool:
        """Whether the host should suppress this channel's notifications."""
        return channel is not None and self._core.is_muted(wire.text(app), wire.text(channel), wire.millis(now))

    def trace(self, trace_id: str, *, now: datetime | None = None) -> dict[str, Any]:
        """A Reasoning Trace, by its own id or its card's."""
        return msgspec.json.decode(self._core.trace(wire.text(trace_id), wire.millis(now)), type=dict[str, Any])

    def traces(self, *, limit: int | None = None, now: datetime | None = None) -> list[dict[str, Any]]:
        """All traces, or the last `limit` of them, oldest first."""
        found = self._core.traces(None if limit is None else wire.count(limit), wire.millis(now))
        return msgspec.json.decode(found, type=list[dict[str, Any]])

    def decision(self, candidate_id: str, *, now: datetime | None = None) -> Decision:
        """Where the last decision left a candidate, and why. With `now`, one that has expired since says so."""
        return self._link.receive(self._core.decision(wire.text(candidate_id), wire.millis(now)), Decision).value

    def export(
        self,
        profile: Literal["share-with-friend", "share-with-clinician", "raw"] = "share-with-friend",
        *,
        now: datetime | None = None,
    ) -> Iterator[dict[str, Any]]:
        """Every trace, oldest first, redacted for sharing. Only the running agents' declared facts can be kept."""
        declared = wire.encode({name: agent.manifest.sensitive for name, agent in self._runner.agents.items()})

        def page(after: str) -> list[dict[str, Any]]:
            found = self._core.export_traces(wire.text(profile), declared, after, wire.millis(now))
            return msgspec.json.decode(found, type=list[dict[str, Any]])

        def pages(traces: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
            while traces:
                yield from traces
                traces = page(traces[-1]["trace_id"])

        first = page("")
        if profile == "raw":
            _log.warning("A raw export is not redacted: it holds titles, channels, readings and balances.")
        return pages(first)

    def session(
        self,
        mode: "Mode | Iterable[Mode]" = "standard",
        *,
        limits: Mapping[str, float] | None = None,
        id: str | None = None,
        now: datetime | None = None,
    ) -> "Session":
        """Opens a session under Closure Budgets, or with `id` resumes one. `mode` and `limits` can only tighten it."""
        from aura._engine.closure.line import Line
        from aura._engine.closure.session import Session, opening

        return Session(Line(self, self._core, self._link, opening(id, mode, limits), now))

    # The store as a whole

    def outside_version(self) -> int:
        """A number that changes whenever another engine commits, as a cheap sign that a screen is out of date."""
        return int(self._core.outside_version())

    def backup(self, path: str | os.PathLike[str], *, key: bytes | None = None, now: datetime | None = None) -> None:
        """Writes an encrypted copy to a new file, under `key` or else the store's. Others may go on using the store."""
        key = None if key is None else keys.checked(key)
        self._core.back_up(paths.whole(path, "path"), key, wire.millis(now))

    def restore(self, path: str | os.PathLike[str], *, key: bytes | None = None, now: datetime | None = None) -> None:
        """Replaces the store's content with a backup's, once that is found whole. The store keeps its own key."""
        key = None if key is None else keys.checked(key)
        self._runner.locked(self._core.restore, paths.whole(path, "path"), key, wire.millis(now))
        self._driver.wake()

    def rotate_key(self, key: bytes | None = None, *, now: datetime | None = None) -> None:
        """Encrypts the store under a new key. No other engine may have it open.

        If Aura keeps the key, it keeps the new one too, and makes it if none is given.
        """
        if key is None and self._key_was_given:
            raise InputError("this store's key was given to Aura, so the new one must be given too")
        new = os.urandom(32) if key is None else keys.checked(key)
        if keys.kept_key_opens(self._home) or not self._key_was_given:
            keys.rotate_kept_key(self._home, new, lambda new: self._core.change_key(new, wire.millis(now)))
        else:
            self._core.change_key(new, wire.millis(now))

    # Settings and tools

    def settings(self) -> dict[str, Any]:
        """Every setting in force, the running agents' too."""
        own, stored = msgspec.json.decode(self._core.settings(), type=tuple[dict[str, Any], dict[str, Any]])
        for name, agent in self._runner.agents.items():
            own |= {f"{name}.{key}": value for key, value in agent_settings.of_agent(agent.manifest, stored).items()}
        return own

    def configure(self, key: str, value: object, *, now: datetime | None = None) -> None:
        """Changes a setting for good. None brings back its default."""
        name, _, setting = wire.text(key).partition(".")
        agent = self._runner.agents.get(name)
        if agent and setting not in agent.manifest.settings:
            known = ", ".join(f"{name}.{setting}" for setting in agent.manifest.settings) or "none"
            raise InputError(f"unknown setting {key!r}; {name} has: {known}")
        if agent and value is not None:
            value = agent_settings.checked(key, agent.manifest.settings[setting], value)
        answer = self._core.configure(wire.text(key), wire.encode(value), wire.millis(now))
        self._driver.wake()
        self._link.receive(answer, type(None))

    def snooze(self, until: datetime | None, *, kind: str | None = None, now: datetime | None = None) -> None:
        """Holds back every card that would interrupt, or those of one kind. None ends that snooze."""
        wire.millis(until, "until")
        self.configure("snooze" if kind is None else f"snooze.{wire.text(kind)}", until, now=now)

    def call(self, tool: str, arguments: Mapping[str, Any], *, now: datetime | None = None) -> Any:
        """Runs an agent's tool, such as "finance.parse_sms", and returns its result as plain JSON values."""
        return self._link.call(tool, arguments, now=now)

    # Letting the engine drive

    def on_event(self, callback: Callable[[Event], object]) -> None:
        """Calls `callback` after each thing that this engine commits. Nothing in an event leaves the process."""
        self._link.listeners = [*self._link.listeners, synchronous(callback, "callback")]

    def on_action(self, name: str, handler: Callable[[Action], object], *, idempotent: bool = False) -> None:
        """Runs `handler` when an action of this name is confirmed. Only an idempotent one is retried after a crash."""
        if not isinstance(idempotent, bool):
            raise InputError("`idempotent` must be True or False")
        self._link.handlers[wire.text(name)] = (synchronous(handler, "handler"), idempotent)
        self._driver.wake()

    def run(self, *, on_card: Callable[[Card], object]) -> None:
        """Ticks at each deadline, after each ingest and for the daily chores, on the wall clock, until `stop`.

        A card is acknowledged when `on_card` returns. If it raises or returns False, the delivery has failed.
        """
        try:
            with self._link.underway.work():
                self._driver.run(self, on_card)
        except StoreError:
            if self._close.alive:  # closing the engine from another thread is a way to stop it
                raise

    def stop(self) -> None:
        """Makes `run` return, and cuts short any model call. Safe from any thread or callback, and before `run`."""
        self._driver.stop()
        self._core.cancel_model_calls()


def _clean_up(owner_pid: int, core: _native.Engine, runner: Runner, throwaway: list[Path]) -> None:
    if os.getpid() != owner_pid:
        return  # a forked child must leave its parent's store alone
    runner.close()
    core.close()
    for folder in throwaway:
        shutil.rmtree(folder, ignore_errors=True)
