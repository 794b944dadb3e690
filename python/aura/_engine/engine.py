"""The host's API. Every rule is in Rust; this runs the agents and the host's callbacks around it."""

import logging
import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from aura._agents import settings as agent_settings
from aura._agents.discovery import Placement, find_agents
from aura._agents.runner import Runner
from aura._api import paths, wire, zones
from aura._api.batches import RawSignal, complaint, parse_batch
from aura._api.blame import describe
from aura._api.contract import Agent, ReadOptions
from aura._api.errors import InputError, NotFoundError, StoreError
from aura._api.signals import Signal
from aura._api.types import (
    Action,
    Budget,
    Candidate,
    Card,
    Decision,
    Event,
    Imported,
    Ingested,
    PendingAction,
    Tap,
    TapAction,
)
from aura._client import native
from aura._client.client import Client
from aura._engine import ingest, keys
from aura._engine.actions import Actions
from aura._engine.audit import Audit
from aura._engine.callbacks import synchronous
from aura._engine.closure.energy import Energy
from aura._engine.connections import Connections, Senders
from aura._engine.in_flight import InFlightCalls
from aura._engine.ingest import Instant
from aura._engine.learning import Learning
from aura._engine.memory import Memory
from aura._engine.review import Review
from aura._engine.rules import Rules
from aura._engine.scheduler import Scheduler
from aura._engine.training import Training
from aura._engine.training_cycle import TrainingCycle

if TYPE_CHECKING:
    from aura._engine.closure.session import Mode, Session

_log = logging.getLogger("aura")


class Engine:
    """Decides when to interrupt one person. Get one from `open` or `temporary`.

    It is safe to share between threads, and callbacks may call it. `now`, where given, is an aware datetime and
    stands in for the clock.
    """

    def __init__(self, _client: Client, _runner: Runner, _home: Path, *, _keeps_key: bool, _throwaway: bool) -> None:
        self._client = _client
        self._runner = _runner
        self._home = _home
        self._keeps_key = _keeps_key
        self._in_flight = InFlightCalls()
        self._actions = Actions(_client, _runner, self._in_flight)
        self.training = Training(_client, _runner, _home)
        self._cycle = TrainingCycle(_client, self.training)
        self._scheduler = Scheduler(_client, self._cycle.begin_if_idle)
        self.connections = Connections(_client, _runner)
        self.senders = Senders(_client)
        self.audit = Audit(_client)
        self.energy = Energy(_client)
        self.learning = Learning(_client, _runner, self.training)
        self.memory = Memory(_client)
        self.review = Review(_client)
        self.rules = Rules(_client)
        self._pid = os.getpid()
        self._close = weakref.finalize(
            self, _clean_up, self._pid, _client, _runner, self._cycle, _home if _throwaway else None
        )

    @classmethod
    def open(
        cls,
        home: str | os.PathLike[str],
        *,
        key: bytes | None = None,
        tz: str | tzinfo | None = None,
        agents: Iterable[str | Agent] | None = None,
        in_process: bool = False,
        simulated: bool = False,
    ) -> Self:
        """Opens or creates the store in the folder `home`.

        `key` is 32 bytes; by default it comes from AURA_KEY, the OS keyring or a key file. `tz` is remembered;
        a store that was never given one follows the system's zone. `agents` lists installed agents by name, and
        agent objects of the host's own; by default all installed agents run. Installed third-party agents run in
        worker processes, unless `in_process` is set. `simulated` is for a run on a clock of your own: no deadline on
        the wall clock applies, so that a busy machine changes no decision.
        """
        folder, zone = paths.whole(home, "home"), _zone_name(tz)
        if os.path.isfile(folder):  # noqa: PTH113 - unlike Path's, it raises for no path
            raise StoreError(f"{folder} is a file; give the folder that holds the store")
        key = keys.from_environment() if key is None else keys.checked(key)
        with ExitStack() as on_error:
            on_error.callback((roster := find_agents(agents, folder, Placement(in_process, key))).close)
            open_with = partial(Client, folder, zone=zone, agents=roster, deadlines=not simulated, durable=True)
            client = keys.open_with_kept_key(folder, open_with) if key is None else open_with(key)
            on_error.pop_all()
        runner = Runner(client, roster, deadlines=not simulated, home=folder)
        return cls(client, runner, folder, _keeps_key=key is None, _throwaway=False)

    @classmethod
    def temporary(
        cls,
        *,
        tz: str | tzinfo | None = None,
        agents: Iterable[str | Agent] | None = None,
        in_process: bool = False,
        simulated: bool = False,
        plugins_of: str | os.PathLike[str] | None = None,
    ) -> Self:
        """An engine with a random key, whose store is deleted when it closes. The rest is as for `open`.

        The plugins that are disabled in the home `plugins_of` are left out.
        """
        import tempfile

        zone, key = _zone_name(tz), os.urandom(32)
        other_home = None if plugins_of is None else paths.whole(plugins_of, "plugins_of")
        with ExitStack() as on_error:
            on_error.callback((roster := find_agents(agents, other_home, Placement(in_process, key))).close)
            folder = Path(tempfile.mkdtemp(prefix="aura-"))
            client = Client(folder, key, zone, roster, deadlines=not simulated, durable=not simulated)
            on_error.pop_all()
        return cls(client, Runner(client, roster, deadlines=not simulated), folder, _keeps_key=False, _throwaway=True)

    def close(self) -> None:
        """Stops `run`, and waits up to 10 s for other threads' `on_card` and action handlers."""
        self.stop()
        try:
            if os.getpid() == self._pid:
                self._in_flight.wait_for_other_threads()
        finally:
            self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def tz(self) -> tzinfo:
        """The zone whose midnight resets the budget."""
        return self._client.zone

    @property
    def agents(self) -> tuple[str, ...]:
        """The names of the agents that it runs."""
        return tuple(self._runner.agents)

    # Deciding

    def offer(self, candidate: Candidate, *, now: datetime | None = None) -> Decision:
        """Decides on one of the host's own candidates. One that is held or scheduled comes from a later `tick`."""
        if not isinstance(candidate, Candidate):
            raise InputError(f"offer() takes an aura.Candidate, not {type(candidate).__name__}")
        return self._client.offer(candidate, now)

    def ingest(
        self, signals: RawSignal | Iterable[RawSignal], *, restore_erased: bool = False, now: datetime | None = None
    ) -> Ingested:
        """Has the agents observe one signal or many, as objects or in their JSON form, and commits their facts.

        If some are malformed, the others are committed before `InputError` names the bad ones. What the person has
        erased stays out, unless `restore_erased` is set.
        """
        parsed, complaints = parse_batch(signals, self._client.zone)
        (result,) = ingest.ingest(self._client, self._runner, [parsed], restore_erased, now)
        if complaints:
            raise complaint(complaints, len(parsed))
        return result

    def _ingest_together(self, batches: Sequence[Mapping[int, Signal]], now: datetime | None) -> list[Ingested]:
        """One commit, and a result for each batch."""
        return ingest.ingest(self._client, self._runner, batches, False, now)

    def _ingest_while_idle(self, instants: Sequence[Instant]) -> tuple[int, Ingested]:
        """One commit, for as many instants as need no tick between them. Returns how many."""
        return ingest.ingest_while_idle(self._client, self._runner, instants)

    def import_files(
        self,
        paths: Iterable[str | os.PathLike[str]],
        options: ReadOptions | None = None,
        *,
        restore_erased: bool = False,
        now: datetime | None = None,
    ) -> Imported:
        """Adds exports to the store as history, as `aura import` does. What cannot be read is among the `problems`."""
        return self._import_files(paths, options, now, lambda *_: None, restore_erased=restore_erased)

    def _import_files(
        self,
        paths: Iterable[str | os.PathLike[str]],
        options: ReadOptions | None,
        now: datetime | None,
        check: Callable[..., None],
        *,
        restore_erased: bool = False,
    ) -> Imported:
        from aura._importer.history import import_files

        ingest = partial(self.ingest, restore_erased=restore_erased, now=now)
        return import_files(paths, options, ingest, zone=self.tz, home=self._home, now=now, check=check)

    def tick(self, *, now: datetime | None = None) -> list[Card]:
        """Runs the timers, asks the agents, decides, and returns the cards that no call has returned before."""
        reply = self._client.with_agents_locked(self._runner.tick, now)
        self._actions.run(reply.intents, now)
        return reply.value

    def next_deadline(self) -> datetime | None:
        """When `tick` next has work if nothing else happens. A time in the past means at once."""
        reply = self._client.next_deadline()
        times = reply.value + [intent.confirmed_at for intent in reply.intents if self._actions.can_run(intent)]
        return min(times).astimezone(self.tz) if times else None

    def withdraw(self, candidate_id: str, *, now: datetime | None = None) -> bool:
        """Takes back one of the host's candidates. False if it is no longer held or scheduled."""
        return self._client.withdraw(candidate_id, now)

    def resolve(self, topic: str, *, source: str | None = None, now: datetime | None = None) -> bool:
        """Ends a topic from `source`: what waits is withdrawn, and its cards are over. False if nothing was open."""
        return self._client.resolve(topic, source, now)

    # Cards

    def pending(self, *, now: datetime | None = None) -> list[Card]:
        """The outbox, as the last decision left it. With `now`, cards that have expired since are left out."""
        return self._client.pending(now)

    def ack(self, card_id: str, *, now: datetime | None = None) -> None:
        """Says that the card reached the person, which takes it out of the outbox."""
        self._client.ack(card_id, now)

    def delivery_failed(self, card_id: str, *, now: datetime | None = None) -> None:
        """Says that the card could not be shown. Its token returns, unless the person has tapped it."""
        self._client.delivery_failed(card_id, now)

    def tap(self, card_id: str, action: TapAction, *, now: datetime | None = None) -> Tap:
        """Records the person's answer. After a confirm, this engine's handler has run by the time this returns."""
        return self._actions.tap(card_id, action, now)

    def pending_actions(self) -> list[PendingAction]:
        """The confirmed actions that this engine cannot run and no one has claimed, for a host that runs elsewhere."""
        return self._actions.pending()

    def claim_action(self, card_id: str, *, now: datetime | None = None) -> bool:
        """Takes a pending action, so that no one else runs it. False if it is not pending."""
        return self._actions.claim(card_id, now)

    def report_action(self, card_id: str, error: str | None = None, *, now: datetime | None = None) -> bool:
        """Records a pending or claimed action as done, or with `error` as failed. False if it is neither."""
        return self._actions.report(card_id, wire.optional_text(error), now)

    def correct(self, trace_id: str, note: str, *, now: datetime | None = None) -> None:
        """The drawer's Edit: keeps the person's correction of a decision, given its trace's or card's id."""
        self._client.correct(trace_id, note, now)

    # Looking things up

    def budget(self, *, now: datetime | None = None) -> Budget:
        return self._client.budget(now)

    def is_muted(self, app: str, channel: str | None, *, now: datetime | None = None) -> bool:
        """Whether the host should suppress this channel's notifications."""
        return channel is not None and self._client.is_muted(app, channel, now)

    def trace(self, trace_id: str, *, now: datetime | None = None) -> dict[str, Any]:
        """A Reasoning Trace, by its own id or its card's."""
        return self._client.trace(trace_id, now)

    def traces(self, *, limit: int | None = None, now: datetime | None = None) -> list[dict[str, Any]]:
        """All traces, or the last `limit` of them, oldest first."""
        return self._client.traces(limit, now)

    def decision(self, candidate_id: str, *, now: datetime | None = None) -> Decision:
        """Where the last decision left a candidate, and why. With `now`, one that has expired since says so."""
        return self._client.decision(candidate_id, now)

    def export(
        self,
        profile: Literal["share-with-friend", "share-with-clinician", "raw"] = "share-with-friend",
        *,
        now: datetime | None = None,
    ) -> Iterator[dict[str, Any]]:
        """Every trace, oldest first, redacted for sharing. Only the running agents' declared facts can be kept."""
        sensitive = {name: agent.manifest.sensitive for name, agent in self._runner.agents.items()}

        def pages(traces: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
            while traces:
                yield from traces
                traces = self._client.export_traces(profile, sensitive, traces[-1]["trace_id"], now)

        first = self._client.export_traces(profile, sensitive, "", now)
        if profile == "raw":
            _log.warning("A raw export is not redacted: it holds titles, channels, readings and balances.")
        return pages(first)

    def session(
        self,
        mode: "Mode | Iterable[Mode]" = "standard",
        *,
        limits: Mapping[str, float] | None = None,
        profile: Mapping[str, float] | None = None,
        id: str | None = None,
        now: datetime | None = None,
    ) -> "Session":
        """Opens a session under Closure Budgets, or with `id` resumes one.

        A `profile` gives limits in place of the standard ones, higher or lower. `mode` and `limits` only tighten it.
        """
        from aura._client.session import SessionClient
        from aura._engine.closure.session import Session, opening

        return Session(SessionClient(self, self._client, opening(id, mode, limits, profile), now))

    # The store as a whole

    def outside_version(self) -> int:
        """A number that changes whenever another engine commits, as a cheap sign that a screen is out of date."""
        return self._client.outside_version()

    def backup(self, path: str | os.PathLike[str], *, key: bytes | None = None, now: datetime | None = None) -> None:
        """Writes an encrypted copy to a new file, under `key` or else the store's. Others may go on using the store."""
        key = None if key is None else keys.checked(key)
        self._client.back_up(paths.whole(path, "path"), key, now)

    def restore(self, path: str | os.PathLike[str], *, key: bytes | None = None, now: datetime | None = None) -> None:
        """Replaces the store's content with a backup's, once that is found whole. The store keeps its own key."""
        key = None if key is None else keys.checked(key)
        self._client.with_agents_locked(self._client.restore, paths.whole(path, "path"), key, now)

    def rotate_key(self, key: bytes | None = None, *, now: datetime | None = None) -> None:
        """Encrypts the store under a new key. No other engine may have it open.

        If Aura keeps the key, it keeps the new one too, and makes it if none is given.
        """
        if key is None and not self._keeps_key:
            raise InputError("this store's key was given to Aura, so the new one must be given too")
        new = os.urandom(32) if key is None else keys.checked(key)
        if keys.kept_key_opens(self._home) or self._keeps_key:
            keys.rotate_kept_key(self._home, new, lambda new: self._client.change_key(new, now))
        else:
            self._client.change_key(new, now)

    # Settings and tools

    def settings(self) -> dict[str, Any]:
        """Every setting in force, the running agents' too."""
        own, stored = self._client.settings()
        for name, agent in self._runner.agents.items():
            own |= {f"{name}.{key}": value for key, value in agent_settings.of_agent(agent.manifest, stored).items()}
        return own

    def configure(self, key: str, value: object, *, now: datetime | None = None) -> None:
        """Changes a setting for good. None brings back its default."""
        self._client.configure(key, self._checked_setting(key, value), now)

    def set_defaults(self, defaults: Mapping[str, object]) -> None:
        """Gives the host's own defaults for the engine's settings. They are not stored, and a person's choice wins."""
        if not isinstance(defaults, Mapping):
            raise InputError("set_defaults() takes a mapping of settings to values")
        self._client.set_defaults(defaults)

    def _override_setting(self, key: str, value: object, now: datetime) -> None:
        """Changes a setting in this engine alone."""
        self._client.override_setting(key, self._checked_setting(key, value), now)

    def _checked_setting(self, key: str, value: object) -> object:
        name, _, setting = wire.text(key).partition(".")
        agent = self._runner.agents.get(name)
        if agent and setting not in agent.manifest.settings:
            known = ", ".join(f"{name}.{setting}" for setting in agent.manifest.settings) or "none"
            raise InputError(f"unknown setting {key!r}; {name} has: {known}")
        if agent and value is not None:
            return agent_settings.checked(key, agent.manifest.settings[setting], value)
        return value

    def snooze(self, until: datetime | None, *, kind: str | None = None, now: datetime | None = None) -> None:
        """Holds back every card that would interrupt, or those of one kind. None ends that snooze."""
        until = None if until is None else wire.aware(until, "until")
        self.configure("snooze" if kind is None else f"snooze.{wire.text(kind)}", until, now=now)

    def call(self, tool: str, arguments: Mapping[str, Any], *, now: datetime | None = None) -> Any:
        """Runs an agent's tool, such as "finance.parse_sms", and returns its result as plain JSON values."""
        return self._runner.call_tool(tool, arguments, now)

    # Letting the engine drive

    def on_event(self, callback: Callable[[Event], object]) -> None:
        """Calls `callback` after each thing that this engine commits. Nothing in an event leaves the process."""
        self._client.listeners.add(synchronous(callback, "callback"))

    def on_action(self, name: str, handler: Callable[[Action], object], *, idempotent: bool = False) -> None:
        """Runs `handler` when an action of this name is confirmed. Only an idempotent one is retried after a crash."""
        if not isinstance(idempotent, bool):
            raise InputError("`idempotent` must be True or False")
        self._actions.add_handler(wire.text(name), synchronous(handler, "handler"), idempotent)

    def run(self, *, on_card: Callable[[Card], object]) -> None:
        """Ticks at each deadline, after signals with news and for the daily chores, on the wall clock, until `stop`.

        A card is acknowledged when `on_card` returns. If it raises or returns False, the delivery has failed.
        """
        try:
            with self._in_flight.work():
                self._scheduler.run(self, partial(self._deliver, synchronous(on_card, "on_card")))
        except StoreError:
            if self._close.alive:  # closing the engine from another thread is a way to stop it
                raise

    def stop(self) -> None:
        """Makes `run` return, and cuts short any model call. Safe from any thread or callback, and before `run`."""
        self._scheduler.stop()
        self._cycle.end(wait=False)
        self._client.cancel_model_calls()

    def _deliver(self, on_card: Callable[[Card], object], cards: Iterable[Card]) -> None:
        for card in cards:
            if self._in_flight.is_closing:
                return  # the rest stay pending
            try:
                delivered = on_card(card) is not False
            except Exception as error:
                _log.error("on_card failed for %s: %s", card.id, describe(error))
                delivered = False
            with suppress(NotFoundError):  # the person may have erased the card while it was being shown
                (self.ack if delivered else self.delivery_failed)(card.id)


def _zone_name(tz: str | tzinfo | None) -> str | None:
    return None if tz is None else native.zone_name(zones.name_of(tz))


def _clean_up(owner_pid: int, client: Client, runner: Runner, cycle: TrainingCycle, throwaway: Path | None) -> None:
    if os.getpid() != owner_pid:
        return  # a forked child must leave its parent's store alone
    cycle.end(wait=True)
    runner.close()
    client.close()
    if throwaway:
        import shutil

        shutil.rmtree(throwaway, ignore_errors=True)
