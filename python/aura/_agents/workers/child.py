"""The worker's own program: loads one plugin, and answers the host until the host goes."""

import faulthandler
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime, tzinfo
from functools import cache
from importlib.metadata import EntryPoint
from typing import IO, Any, NoReturn

import msgspec
from msgspec import Raw

from aura._agents import admission, examples, loading, turns
from aura._agents.tools import Tool, context_use
from aura._agents.turns import AgentSnapshot, Subject
from aura._agents.workers import messages
from aura._agents.workers.messages import Answer, Done, Hello, Offered, Query, Raised, Request
from aura._api import wire, zones
from aura._api.blame import describe, full_traceback
from aura._api.context import Changes, NodeQuery
from aura._api.contract import Agent
from aura._api.errors import AgentError, AuraError, InputError, NotFoundError
from aura._api.signals import SIGNAL_TYPES, Signal, localised, parse_signal
from aura._api.types import Action

_GRACE_S = 2.0  # after a deadline, by when a living host has ended the worker itself
_PR_SET_PDEATHSIG = 1


def main(module: str, start_limit_s: float) -> NoReturn:
    try:
        _end_with_host()
        _serve(module, start_limit_s, *_take_pipes())
    except (EOFError, OSError):
        pass  # the host has gone
    except BaseException:
        os._exit(1)
    os._exit(0)  # not sys.exit, which would wait for the plugin's threads


def _serve(module: str, start_limit_s: float, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
    messages.send(outgoing, messages.OPENING)
    with _watchdog(start_limit_s):
        agents, hello = _load(module)
    messages.send(outgoing, messages.pack(hello))
    while True:
        request = msgspec.json.decode(messages.receive(incoming), type=Request)
        queries = _HostQueries(incoming, outgoing, messages.longest_reply(request.stage))
        with _watchdog(request.longest_s), closing(queries):
            reply = _reply(agents[request.agent], request, queries)
        messages.send(outgoing, reply)
        del request, reply  # an idle worker must not keep message bodies


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Moves the pipes out of the plugin's way. Its standard input is empty, and what it prints goes to stderr."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(_nowhere(), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return pipes


@cache
def _nowhere() -> int:
    return os.open(os.devnull, os.O_RDWR)


def _end_with_host() -> None:
    """Linux ends even a stuck worker at once. Elsewhere an idle one finds its pipe closed, and the rest time out."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))


@contextmanager
def _watchdog(limit_s: float) -> Iterator[None]:
    """faulthandler's timer is a thread in C, so it ends the process even while a regex holds the GIL."""
    faulthandler.dump_traceback_later(limit_s + _GRACE_S, exit=True, file=_nowhere())
    try:
        yield
    finally:
        with suppress(Exception):  # the plugin may have closed or replaced it
            sys.stdout.flush()
        faulthandler.cancel_dump_traceback_later()


def _load(module: str) -> tuple[dict[str, Agent], Hello]:
    try:
        loaded = loading.load(EntryPoint("", module, loading.GROUP), "aura_agents")
    except InputError as error:
        return {}, Hello(problems=[(None, str(error))])
    agents: dict[str, Agent] = {}
    hello = Hello(loaded.hooks, None if loaded.folder is None else os.fsencode(loaded.folder))
    for agent in loaded.provided:
        name = None
        try:
            name = admission.name_of(agent)
            manifest = admission.check_agent(agent)
            tools = {tool: context_use(agent, tool) for tool in manifest.tools}
        except Exception as error:
            hello.problems.append((name, wire.text(str(error))))
        else:
            agents.setdefault(manifest.name, agent)
            idempotent = tuple(sorted(getattr(agent, "idempotent", ())))
            hello.agents.append(Offered(manifest, hasattr(agent, "execute"), idempotent, tools))
    return agents, hello


def _reply(agent: Agent, request: Request, queries: "_HostQueries") -> bytes:
    try:
        return _packed(_run(agent, request, queries), request)
    except BaseException as error:
        if request.tool is None or not isinstance(error, AuraError):
            return messages.pack(Raised(wire.text(describe(error)), traceback=wire.text(full_traceback(error))))
        text = wire.text(str(error))
        if isinstance(error, InputError):
            return messages.pack(Raised(text, "input"))
        return messages.pack(Raised(text, "not_found" if isinstance(error, NotFoundError) else "agent"))


def _packed(done: Done, request: Request) -> bytes:
    try:
        return messages.pack(done, messages.longest_reply(request.stage))
    except InputError as error:
        if request.tool is None:
            raise
        raise AgentError(f"{request.agent}.{request.tool} failed: {error}") from None  # no fault of the caller's


def _run(agent: Agent, request: Request, queries: "_HostQueries") -> Done:
    snapshot = None if request.view is None else AgentSnapshot(request.view, zones.find_zone(request.zone), queries)
    if request.tool == examples.CALL and snapshot:
        return Done(
            Changes(), result=Raw(wire.encode(examples.gather(agent, _signals(request, snapshot.zone), snapshot)))
        )
    if request.stage is None or snapshot is None:
        tool = Tool({request.agent: agent}, f"{request.agent}.{request.tool}")
        result, changes = tool.run(msgspec.json.decode(request.subject), snapshot)
        return Done(changes, result=Raw(wire.encode(result)))
    turn = turns.take(agent, request.stage, _subject(request, snapshot.zone), snapshot, request.earlier, None)
    return Done(turn.changes.since(request.earlier), [Raw(wire.encode(each)) for each in turn.candidates])


def _signals(request: Request, zone: tzinfo) -> list[Signal]:
    return [localised(parse_signal(raw, zone, SIGNAL_TYPES), zone) for raw in msgspec.json.decode(request.subject)]


def _subject(request: Request, zone: tzinfo) -> Subject:
    if request.stage == "observe":
        return _signals(request, zone)
    action: Action | None = msgspec.json.decode(request.subject, type=Action | None)
    return action


class _HostQueries:
    """A context's queries, for as long as one call lasts. The host goes by its own agent, clock and time limit."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], longest: int) -> None:
        self._longest = longest
        self._pipes: tuple[IO[bytes], IO[bytes]] | None = (incoming, outgoing)
        self._lock = threading.Lock()  # the plugin may have threads

    def close(self) -> None:
        with self._lock:
            self._pipes = None

    def agent_state(self, agent: str, key: str) -> bytes:
        return self._ask(Query("state", wire.text(key)))

    def private_text(self, agent: str, owner: str, key: str, now: datetime) -> str | None:
        text: str | None = msgspec.json.decode(self._ask(Query("private", key))) if owner == agent else None
        return text

    def fate(self, agent: str, candidate_id: str) -> bytes:
        return self._ask(Query("fate", candidate_id))

    def recall(self, agent: str, query: NodeQuery) -> bytes:
        return self._ask(Query("recall", wire.encode_checked(query).decode()))

    def keyed_hash(self, text: str) -> str:
        return msgspec.json.decode(self._ask(Query("hash", text)), type=str)

    def ask_model(self, agent: str, question: bytes, *_: Any) -> bytes:
        return self._ask(Query("model", question.decode()))

    def _ask(self, query: Query) -> bytes:
        with self._lock:
            if self._pipes is None:
                raise InputError("a context lasts only for the call that it was passed to")
            incoming, outgoing = self._pipes
            messages.send(outgoing, messages.pack(query, self._longest))
            answer = msgspec.json.decode(messages.receive(incoming), type=Answer)
        if answer.error is not None:
            raise InputError(answer.error)
        return bytes(answer.value)
