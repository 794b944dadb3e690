"""Calls the agents: those in this process one by one, and workers beside them. A fault costs only that agent's turn."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from aura._agents import latency, turns
from aura._agents.idling import Idling
from aura._agents.remote import Fault, Remote
from aura._agents.roster import Roster
from aura._agents.side_thread import DeadlinePassed, SideThread
from aura._agents.turns import AgentSnapshot, Subject
from aura._api.blame import describe, full_traceback
from aura._api.context import NO_CHANGES, Changes, Stage, is_from_store
from aura._api.errors import AgentError, InputError, StoreError
from aura._api.signals import Signal
from aura._api.types import Action, Card
from aura._client import native
from aura._client.client import Client
from aura._client.messages import Reply, Turn

_SIGNALS_PER_CALL = 500
_log = logging.getLogger("aura")


_T = TypeVar("_T")
Observation = tuple[Turn, dict[int, str]]  # what an agent drew from its signals, and an error for each that failed


class Runner:
    """Runs one engine's agents. But for `call_tool`, the caller must have locked them.

    If `strict` is set, as in a plugin's own tests, an agent's error is raised to the caller.
    """

    def __init__(self, client: Client, agents: Roster, *, deadlines: bool, home: Path | None = None) -> None:
        self.agents = agents
        self.on_timing: Callable[[str, float], None] | None = None
        self.on_traceback: Callable[[str, str, str], None] | None = None  # an agent, its error in short, and in full
        self.latency = latency.Recorder(self.agents, home)
        self.idling = Idling()
        self.strict = False
        self._workers = agents.workers
        self._client = client
        self._side_thread = SideThread() if deadlines else None

    def snapshot(self, now: datetime | None) -> AgentSnapshot:
        """What agents see. It holds while they are locked."""
        return AgentSnapshot(self._client.view(now), self._client.zone, self._client)

    def observe(
        self, signals: Mapping[str, Mapping[int, Signal]], snapshot: AgentSnapshot, earlier: Mapping[str, Observation]
    ) -> dict[str, Observation]:
        """`signals` has each agent's, in time order. Each goes on from what it drew `earlier`, for the same commit."""
        return self._for_each(signals, lambda name: self._observe(name, signals[name], snapshot, earlier.get(name)))

    def has_news(self, observations: Mapping[str, Observation]) -> bool:
        """Whether they are a reason to ask agents that were idle."""
        return any(errors or self.idling.is_ended_by(turn) for turn, errors in observations.values())

    def tick(self, now: datetime | None) -> Reply[list[Card]]:
        """Asks every agent that is not idle for its candidates, and returns the core's decision."""
        self.latency.save_if_due()
        snapshot = self.snapshot(now)
        idle = {name: turn for name in self.agents if (turn := self.idling.repeat(name, snapshot))}
        asked = self._for_each([name for name in self.agents if name not in idle], partial(self._propose, snapshot))
        taken = [idle.get(name) or asked[name] for name in self.agents]
        try:
            return self._client.tick(taken, now)
        except InputError:  # a built-in's turn meets its first check there, and must not spoil the others
            if self.strict:
                raise
            return self._client.tick([*map(turns.sound_or_failed, taken)], now)

    def executes(self, name: str) -> bool:
        """Whether the agent runs its own actions."""
        return self._workers[name].executes if name in self._workers else hasattr(self.agents.get(name), "execute")

    def execute(self, name: str, action: Action, now: datetime | None) -> Turn:
        return self._attempt(name, "execute", action, self.snapshot(now), NO_CHANGES)

    def call_tool(self, name: str, arguments: Mapping[str, Any], now: datetime | None) -> Any:
        """Runs an agent's tool, and commits what it wrote."""
        from aura._agents.tools import Tool

        tool = Tool(self.agents, name)
        if tool.context_use == "none":
            if tool.is_in_worker:
                self._client.check_process()  # a forked child has none of the threads that talk to workers
            return tool.run(arguments, None)[0]

        def run_and_commit() -> Any:
            result, changes = tool.run(arguments, self.snapshot(now))
            self._client.commit_turn(Turn(tool.agent, changes), now)
            if changes.remembers() and self._client.settings()[0]["memory.paused"]:
                _log.warning("Memory is paused, so what %s added to it was not kept. Resume, and call it again.", name)
            return result

        return self._client.with_agents_locked(run_and_commit)

    def close(self) -> None:
        if self._side_thread:
            self._side_thread.close()
        self.agents.close()
        self.latency.save()

    def _for_each(self, names: Collection[str], work: Callable[[str], _T]) -> dict[str, _T]:
        """In the order of `names`, whichever answers first."""
        if not self._workers:
            return {name: work(name) for name in names}
        aside = {name: _begin(partial(work, name)) for name in names if name in self._workers}
        here = {name: work(name) for name in names if name not in aside}
        return {name: aside[name]() if name in aside else here[name] for name in names}

    def _propose(self, snapshot: AgentSnapshot, name: str) -> Turn:
        noting, lookups = snapshot.with_lookups()
        turn = self._attempt(name, "propose", None, noting, NO_CHANGES)
        self.idling.note(turn, snapshot, lookups)
        return turn

    def _observe(
        self, name: str, signals: Mapping[int, Signal], snapshot: AgentSnapshot, earlier: Observation | None
    ) -> Observation:
        ordered = list(signals)
        batches = [ordered[at : at + _SIGNALS_PER_CALL] for at in range(0, len(ordered), _SIGNALS_PER_CALL)][::-1]
        kept, errors = earlier or (Turn(name, Changes()), {})
        while batches:
            batch = batches.pop()
            turn = self._attempt(name, "observe", [signals[index] for index in batch], snapshot, kept.changes)
            if turn.error is None:
                kept = turn
            elif turn.status == "failed" and len(batch) > 1:
                batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
            else:
                errors.update(dict.fromkeys(batch, turn.error))
        return kept, errors

    def _attempt(self, name: str, stage: Stage, subject: Subject, snapshot: AgentSnapshot, earlier: Changes) -> Turn:
        agent, side_thread = self.agents[name], self._side_thread
        limit_s = turns.PROPOSE_LIMIT_S if stage == "propose" else turns.WORK_LIMIT_S
        started = time.perf_counter()
        try:
            if isinstance(agent, Remote):
                return agent.take_turn(stage, subject, snapshot, earlier, live=side_thread is not None)
            if side_thread is None:
                return turns.take(agent, stage, subject, snapshot, earlier, None)
            work = partial(turns.take, agent, stage, subject, snapshot, earlier, turns.MODEL_SHARE * limit_s)
            # A built-in agent always returns, and its turn takes less time than a change of thread would.
            turn = work() if native.is_reserved_name(name) else side_thread.call(name, work, limit_s)
            if time.perf_counter() - started > limit_s:
                raise DeadlinePassed
            return turn
        except DeadlinePassed:
            return Turn(name, Changes(), status="timed_out", error=f"no answer within {limit_s:g} s")
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            if name in self._workers and isinstance(error, Fault):
                if self.strict:
                    raise AgentError(f"{name}.{stage}() failed: {error}") from None
                if self.on_traceback and error.traceback:
                    self.on_traceback(name, str(error), error.traceback)
                return Turn(name, Changes(), status=error.status, error=str(error))
            # A worker's own errors come as faults, so any StoreError in its turn is this store's.
            if self.strict or is_from_store(error) or (name in self._workers and isinstance(error, StoreError)):
                raise
            if self.on_traceback:
                self.on_traceback(name, describe(error), full_traceback(error))
            return Turn(name, Changes(), status="failed", error=describe(error))
        finally:
            seconds = time.perf_counter() - started
            self.latency.unsaved[name].append(seconds)
            if self.on_timing:
                self.on_timing(name, seconds)


def _begin(work: Callable[[], _T]) -> Callable[[], _T]:
    """Starts `work` on a thread of its own, and returns what waits for its result."""
    outcome: SimpleQueue[tuple[_T] | BaseException] = SimpleQueue()

    def run() -> None:
        try:
            outcome.put((work(),))
        except BaseException as error:
            outcome.put(error)

    def wait() -> _T:
        if isinstance(result := outcome.get(), BaseException):
            raise result
        return result[0]

    threading.Thread(target=run, name="aura-call", daemon=True).start()
    return wait
