"""One agent in a worker: its deadlines, its restarts, and the host's own checks on all that it sends."""

import threading
import time
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from aura._agents import turns
from aura._agents.remote import Fault, Remote
from aura._agents.turns import AgentSnapshot, Subject
from aura._agents.workers import messages
from aura._agents.workers.breaker import Breaker
from aura._agents.workers.messages import Answer, Done, Offered, Query, Raised, Request
from aura._agents.workers.process import Launch, Process
from aura._api import wire, zones
from aura._api.context import Changes, NodeQuery, Stage, View
from aura._api.errors import AgentError, InputError, NotFoundError
from aura._client.messages import Turn

_FIRST_SIGNAL_S = 5.0
_EACH_SIGNAL_S = 0.05
_REPLAY_PROPOSE_S = 10.0  # no deadline, which a replay must not have, but a way out of a hang
_LONGEST_ERROR = 500
_MOST_URGENT_RECALLS = 1000  # the decision that follows has to commit an audit row for each
_ERRORS = {"input": InputError, "not_found": NotFoundError, "agent": AgentError}


class _NotAsked(Fault):
    """The worker was not ready for the call, which is no fault of its own."""


class _Call:
    """One call's time and queries. It has `limit_s`, or `longest_s` once it has asked the model."""

    def __init__(
        self, agent: str, snapshot: AgentSnapshot | None, limit_s: float, longest_s: float, *, is_urgent: bool
    ) -> None:
        self.agent, self.snapshot = agent, snapshot
        self.limit_s, self.longest_s = limit_s, longest_s
        self.is_urgent = is_urgent  # a decision waits for it, so a worker's start counts against its time
        self.began = time.monotonic()
        self._recalls = 0

    def deadline(self) -> float:
        return self.began + self.limit_s

    def answer(self, query: Query) -> Answer:
        try:
            return Answer(Raw(self._look_up(query) or b"null"))
        except InputError as error:
            return Answer(error=str(error))

    def _look_up(self, query: Query) -> bytes | None:
        if self.snapshot is None:
            raise InputError("this tool has no context")
        queries, now = self.snapshot.queries, self.snapshot.view.now
        if query.about == "state":
            return queries.agent_state(self.agent, query.argument)
        if query.about == "private":
            return wire.encode(queries.private_text(self.agent, self.agent, query.argument, now))
        if query.about == "fate":
            return queries.fate(self.agent, query.argument)
        if query.about == "recall":
            self._recalls += 1
            if self.is_urgent and self._recalls > _MOST_URGENT_RECALLS:
                raise InputError(f"propose() may call recall() at most {_MOST_URGENT_RECALLS:,} times")
            return queries.recall(self.agent, _node_query(query.argument))
        if query.about == "hash":
            return wire.encode(queries.keyed_hash(query.argument))
        self.limit_s = self.longest_s
        left_s = self.began + turns.MODEL_SHARE * self.longest_s - time.monotonic()
        return queries.ask_model(self.agent, query.argument.encode(), left_s, now)


class WorkerAgent(Remote):
    def __init__(self, offered: Offered, launch: Launch, process: Process) -> None:
        self.manifest, self.executes, self.idempotent = offered.manifest, offered.executes, offered.idempotent
        self.tools = {tool: offered.tools.get(tool, "needed") for tool in offered.manifest.tools}
        self._offered = offered
        self._launch = launch
        self._process = process
        self._spare: WorkerAgent | None = None
        self._is_closed = False
        self._busy = threading.Lock()
        # One for each stage, so that an agent which hangs as it proposes still hears its signals.
        self._breakers = {"observe": Breaker(), "propose": Breaker()}

    def take_turn(
        self, stage: Stage, subject: Subject, snapshot: AgentSnapshot, earlier: Changes, *, live: bool
    ) -> Turn:
        # What the person has confirmed is always tried.
        breaker, now = self._breakers.get(stage) or Breaker(), snapshot.view.now
        breaker.check(now, live=live)
        signals = len(subject) if isinstance(subject, Sequence) else 0
        call = _Call(
            self.manifest.name, snapshot, *_limits(stage, signals, live), is_urgent=live and stage == "propose"
        )
        try:
            reply = self._exchange(call, stage, None, subject, earlier)
        except _NotAsked:
            raise
        except Fault as fault:
            if signals <= 1 or fault.status == "timed_out":  # else the batch is split to find the signal at fault
                breaker.note(fault, now, live=live)
            raise
        breaker.reset()
        if isinstance(reply, Raised):
            raise Fault(reply.message[:_LONGEST_ERROR], traceback=reply.traceback)
        added = self._checked(reply, stage)
        nodes, edges = earlier.nodes | added.changes.nodes, earlier.edges + added.changes.edges
        return replace(added, changes=replace(added.changes, nodes=nodes, edges=edges))

    def call_tool(self, method: str, arguments: object, snapshot: AgentSnapshot | None) -> tuple[Any, Changes]:
        call = _Call(self.manifest.name, snapshot, turns.WORK_LIMIT_S, turns.WORK_LIMIT_S, is_urgent=False)
        try:
            reply = self._exchange(call, None, method, arguments, Changes())
            if isinstance(reply, Raised):
                raise _ERRORS[reply.sort](reply.message[:_LONGEST_ERROR])
            return msgspec.json.decode(reply.result), self._checked(reply, None).changes
        except (Fault, msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise AgentError(f"{self.manifest.name}.{method} failed: {error}") from None

    def call_aside(self, method: str, arguments: object, snapshot: AgentSnapshot) -> Any:
        self._spare = spare = WorkerAgent(self._offered, self._launch, Process(self._launch))
        try:
            return spare.call_tool(method, arguments, snapshot)[0]
        finally:
            spare.close()
            self._spare = None

    def close(self) -> None:
        self._is_closed = True
        if spare := self._spare:
            spare.close()
        self._process.end(wait=True)

    def _exchange(
        self, call: _Call, stage: Stage | None, tool: str | None, subject: object, earlier: Changes
    ) -> Done | Raised:
        snapshot, name = call.snapshot, self.manifest.name
        view, zone = (_narrowed(snapshot.view, name), zones.name_of(snapshot.zone)) if snapshot else (None, None)
        request = messages.pack(
            Request(name, stage, tool, Raw(wire.encode(subject)), view, zone, earlier, call.longest_s)
        )
        # It is not asked with under half of its time left, since running out of that would cost it its worker.
        if not self._busy.acquire(timeout=call.limit_s / 2):
            raise _NotAsked("its worker was busy with another call", "timed_out")
        try:
            process = self._ready(call.began + call.limit_s / 2 if call.is_urgent else None)
            if not call.is_urgent:
                call.began = time.monotonic()
            try:
                return process.ask(request, messages.longest_reply(stage), call.answer, call.deadline)
            except TimeoutError:
                raise Fault(f"no answer within {call.limit_s:.3g} s", "timed_out") from None
            finally:
                self._restart_if_ended()
        finally:
            self._busy.release()

    def _ready(self, until: float | None) -> Process:
        self._restart_if_ended()
        hello = self._process.hello(until)
        if hello is None:
            raise _NotAsked("its worker was still starting", "timed_out")
        if self._offered not in hello.agents:
            self._process.end()
            cause = hello.problems[0][1][:_LONGEST_ERROR] if hello.problems else "its manifest has changed"
            raise Fault(f"its worker could not be started again: {cause}")
        return self._process

    def _restart_if_ended(self) -> None:
        if self._process.has_ended() and not self._is_closed:
            self._process.end()
            self._process = Process(self._launch)
            if self._is_closed:  # by another thread, just now
                self._process.end()

    def _checked(self, reply: Done, stage: Stage | None) -> Turn:
        """The worker has made these checks too, but the plugin shares its process."""
        turn = Turn(self.manifest.name, reply.changes, reply.candidates if stage == "propose" else [])
        try:
            if reply.changes.mutes and stage != "execute":
                raise InputError("it muted a channel without consent")
            if reply.changes.person or (reply.changes.wake_at and stage != "propose"):
                raise InputError("it reported the person's state, or asked for a tick outside propose()")
            turns.check(turn, self.manifest)
        except (InputError, msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise Fault(f"its answer is not valid: {error}"[:_LONGEST_ERROR]) from None
        return turn


def _node_query(text: str) -> NodeQuery:
    try:
        return msgspec.json.decode(text, type=NodeQuery)
    except msgspec.DecodeError as error:
        raise InputError(f"bad recall: {wire.explain(error)}") from None


def _limits(stage: Stage, signals: int, live: bool) -> tuple[float, float]:
    if stage == "propose":
        return (turns.PROPOSE_LIMIT_S,) * 2 if live else (_REPLAY_PROPOSE_S, turns.WORK_LIMIT_S)
    if stage == "observe" and live:
        return min(_FIRST_SIGNAL_S + _EACH_SIGNAL_S * (signals - 1), turns.WORK_LIMIT_S), turns.WORK_LIMIT_S
    return turns.WORK_LIMIT_S, turns.WORK_LIMIT_S


def _narrowed(view: View, agent: str) -> View:
    """Without other agents' settings and candidates."""
    settings = {key: value for key, value in view.settings.items() if key.startswith(f"{agent}.")}
    return replace(view, settings=settings, waiting={agent: view.waiting.get(agent, [])})
