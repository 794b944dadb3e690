"""Carries the Rust engine's replies to the host: events to callbacks, and confirmed actions to their handlers."""

import logging
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from functools import cache
from typing import Any, Generic, TypeVar, cast

import msgspec
from msgspec import Struct

from aura import _native
from aura._agents.runner import Runner
from aura._agents.turns import Turn
from aura._api import wire
from aura._api.blame import describe
from aura._api.types import Action, Event, Tap
from aura._engine.in_flight import Underway
from aura._engine.ingest import Batch

_T = TypeVar("_T")
_log = logging.getLogger("aura")


class Intent(Struct, frozen=True):
    """An action that is confirmed and has yet to run."""

    card_id: str
    agent: str
    action: Action
    confirmed_at: datetime


class Reply(Struct, Generic[_T], frozen=True):
    value: _T
    events: list[Event]
    intents: list[Intent]


@cache
def _decoder(shape: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(Reply[shape])


class Link:
    """None of its public methods may be called with the runner's lock held, since callbacks may call the engine."""

    def __init__(self, core: _native.Engine, runner: Runner) -> None:
        self.listeners: list[Callable[[Event], object]] = []
        self.handlers: dict[str, tuple[Callable[[Action], object], bool]] = {}
        self.underway = Underway()
        self._tapped: list[str] = []  # cards whose action is left to the thread that is tapping them
        self._core = core
        self._runner = runner

    def receive(self, answer: bytes, shape: type[_T]) -> Reply[_T]:
        reply: Reply[_T] = _decoder(cast(Any, shape)).decode(answer)
        self.tell(reply.events)
        return reply

    def tell(self, events: Iterable[Event]) -> None:
        for event in events:
            if event.name == "trace_quarantined" and not self.listeners:
                _log.warning("%(trace_id)s was quarantined: it fails %(keyword)s at '%(path)s'", event.data)
            if event.name == "model_failed":
                _log.warning("Aura goes on without its model: %(error)s", event.data)
            for listener in self.listeners:
                try:
                    listener(event)
                except Exception as error:  # the commit stands, so the caller must still get its result
                    _log.error("An on_event callback failed: %s", describe(error))

    def can_run(self, intent: Intent) -> bool:
        return intent.card_id not in self._tapped and self._has_handler(intent)

    def run(self, intents: Iterable[Intent], now: datetime | None) -> None:
        """Runs the actions that have a handler here."""
        for intent in filter(self.can_run, intents):
            self._attempt(intent, now)

    def tap(self, card_id: str, action: str, now: datetime | None) -> Tap:
        """Runs the card's action on this thread, so that the answer can say how it ended."""
        self._tapped.append(card_id)
        try:
            reply = self.receive(self._core.tap(card_id, action, wire.millis(now)), Tap)
            own = [intent for intent in reply.intents if intent.card_id == card_id and self._has_handler(intent)]
            has_failed = any(not self._attempt(intent, now) for intent in own)
        finally:
            self._tapped.remove(card_id)
        self.run([intent for intent in reply.intents if intent.card_id != card_id], now)
        return msgspec.structs.replace(reply.value, outcome="failed") if has_failed else reply.value

    def call(self, tool: str, arguments: Mapping[str, Any], *, now: datetime | None) -> Any:
        """Runs an agent's tool, and commits what it wrote."""
        from aura._agents.tools import Tool

        found = Tool(self._runner.agents, tool)
        if found.context_use == "none":
            if found.is_in_worker:
                self._core.check_process()  # a forked child has none of the threads that talk to workers
            return found.run(arguments, None)[0]

        def run_and_commit(now_ms: int | None) -> tuple[Any, bytes]:
            result, changes = found.run(arguments, self._runner.scene(now_ms))
            return result, self._core.ingest(wire.encode(Batch(turns=[Turn(found.agent, changes)])), now_ms)

        result, answer = self._runner.locked(run_and_commit, wire.millis(now))
        self.receive(answer, type(None))
        return result

    def _attempt(self, intent: Intent, now: datetime | None) -> bool:
        """False if it ran here and failed."""
        with self.underway.work():
            try:
                # Ctrl-C may come just as this returns, with the action claimed.
                started = self._core.start_action(intent.card_id, self._is_idempotent(intent), wire.millis(now))
                return not self.receive(started, bool).value or self._finish(intent, now)
            except BaseException:
                self._core.release_action(intent.card_id)
                raise

    def _finish(self, intent: Intent, now: datetime | None) -> bool:
        if self._is_agents_own(intent):
            error, answer = self._runner.locked(self._execute, intent, wire.millis(now))
        else:
            try:
                has_failed = self.handlers[intent.action.name][0](intent.action) is False
                error = "its handler returned False" if has_failed else None
            except Exception as raised:
                error = describe(raised)
            answer = self._core.finish_action(intent.card_id, error, b"[]", wire.millis(now))
        self.receive(answer, type(None))
        return error is None

    def _execute(self, intent: Intent, now_ms: int | None) -> tuple[str | None, bytes]:
        turn = self._runner.execute(intent.agent, intent.action, now_ms)
        return turn.error, self._core.finish_action(intent.card_id, turn.error, wire.encode([turn]), now_ms)

    def _has_handler(self, intent: Intent) -> bool:
        return self._is_agents_own(intent) or intent.action.name in self.handlers

    def _is_agents_own(self, intent: Intent) -> bool:
        return self._runner.executes(intent.agent)

    def _is_idempotent(self, intent: Intent) -> bool:
        if self._is_agents_own(intent):
            return intent.action.name in getattr(self._runner.agents[intent.agent], "idempotent", ())
        return self.handlers[intent.action.name][1]
