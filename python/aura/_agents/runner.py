"""Calls the agents: those in this process one by one, and workers beside them. A fault costs only that agent's turn."""

import threading
import time
from collections.abc import Callable, Collection, Mapping
from datetime import tzinfo
from functools import partial
from queue import SimpleQueue
from typing import TypeVar, TypeVarTuple

import msgspec

from aura import _native
from aura._agents import latency, turns
from aura._agents.remote import Fault, Remote
from aura._agents.roster import Roster
from aura._agents.side_thread import DeadlinePassed, SideThread
from aura._agents.turns import Scene, Subject, Turn
from aura._api import wire
from aura._api.blame import describe
from aura._api.context import NO_CHANGES, Changes, Stage, View, is_from_store
from aura._api.errors import AgentError, InputError, StoreError
from aura._api.signals import Signal
from aura._api.types import Action

_LOCK_PATIENCE_S = 30.0
_LOCK_POLL_S = 0.002
_SIGNALS_PER_CALL = 500

_decode_view = msgspec.json.Decoder(View).decode

_T = TypeVar("_T")
_Args = TypeVarTuple("_Args")
Observed = tuple[Turn, dict[int, str]]  # what an agent drew from its signals, and an error for each that it failed on


class Runner:
    """If `strict` is set, as in a plugin's own tests, an agent's error is raised to the caller."""

    def __init__(self, core: _native.Engine, agents: Roster, zone: tzinfo, *, deadlines: bool) -> None:
        self.agents = agents
        self.on_timing: Callable[[str, float], None] | None = None
        self.latency = latency.Recorder(self.agents)
        self.strict = False
        self._workers = agents.workers
        self._core = core
        self._zone = zone
        self._side_thread = SideThread() if deadlines else None
        self._lock = threading.Lock()

    def locked(self, work: Callable[[*_Args], _T], *args: *_Args) -> _T:
        """Agents read their state, change it and commit, so only one thread of one process may run them."""
        self._core.check_process()
        with self._lock:
            try:
                if not self._core.try_lock_agents():
                    self._wait_for_other_engines()
                return work(*args)
            finally:
                self._core.unlock_agents()

    def scene(self, now_ms: int | None) -> Scene:
        """What agents see. It holds while the caller has the lock."""
        return Scene(_decode_view(self._core.view(now_ms)), self._zone, self._core)

    def observe(self, signals: Mapping[str, Mapping[int, Signal]], scene: Scene) -> dict[str, Observed]:
        """`signals` has each agent's, in time order."""
        return self._for_each(signals, lambda name: self._observe(name, signals[name], scene))

    def tick(self, now_ms: int | None) -> bytes:
        """Asks every agent for its candidates, and returns the core's decision."""
        self.latency.save_if_due()
        scene = self.scene(now_ms)
        taken = self._for_each(self.agents, lambda name: self._attempt(name, "propose", None, scene, NO_CHANGES))
        try:
            return self._core.tick(wire.encode([*taken.values()]), now_ms)
        except InputError:  # a built-in's turn meets its first check there, and must not spoil the others
            if self.strict:
                raise
            return self._core.tick(wire.encode([*map(turns.sound_or_failed, taken.values())]), now_ms)

    def executes(self, name: str) -> bool:
        """Whether the agent runs its own actions."""
        return self._workers[name].executes if name in self._workers else hasattr(self.agents.get(name), "execute")

    def execute(self, name: str, action: Action, now_ms: int | None) -> Turn:
        return self._attempt(name, "execute", action, self.scene(now_ms), NO_CHANGES)

    def close(self) -> None:
        if self._side_thread:
            self._side_thread.close()
        self.agents.close()
        self.latency.save()

    def _wait_for_other_engines(self) -> None:
        give_up_at = time.monotonic() + _LOCK_PATIENCE_S
        while not self._core.try_lock_agents():
            if time.monotonic() > give_up_at:
                raise StoreError("another process has been running this store's agents for too long; try again")
            time.sleep(_LOCK_POLL_S)

    def _for_each(self, names: Collection[str], work: Callable[[str], _T]) -> dict[str, _T]:
        """In the order of `names`, whichever answers first."""
        if not self._workers:
            return {name: work(name) for name in names}
        aside = {name: _begin(partial(work, name)) for name in names if name in self._workers}
        here = {name: work(name) for name in names if name not in aside}
        return {name: aside[name]() if name in aside else here[name] for name in names}

    def _observe(self, name: str, signals: Mapping[int, Signal], scene: Scene) -> Observed:
        ordered = list(signals)
        batches = [ordered[at : at + _SIGNALS_PER_CALL] for at in range(0, len(ordered), _SIGNALS_PER_CALL)][::-1]
        kept, errors = Turn(name, Changes()), {}
        while batches:
            batch = batches.pop()
            turn = self._attempt(name, "observe", [signals[index] for index in batch], scene, kept.changes)
            if turn.error is None:
                kept = turn
            elif turn.status == "failed" and len(batch) > 1:
                batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
            else:
                errors.update(dict.fromkeys(batch, turn.error))
        return kept, errors

    def _attempt(self, name: str, stage: Stage, subject: Subject, scene: Scene, earlier: Changes) -> Turn:
        agent, side_thread = self.agents[name], self._side_thread
        limit_s = turns.PROPOSE_LIMIT_S if stage == "propose" else turns.WORK_LIMIT_S
        started = time.perf_counter()
        try:
            if isinstance(agent, Remote):
                return agent.take_turn(stage, subject, scene, earlier, live=side_thread is not None)
            if side_thread is None:
                return turns.take(agent, stage, subject, scene, earlier, None)
            work = partial(turns.take, agent, stage, subject, scene, earlier, turns.MODEL_SHARE * limit_s)
            # A built-in agent always returns, and its turn takes less time than a change of thread would.
            turn = work() if _native.is_reserved_name(name) else side_thread.call(name, work, limit_s)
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
                return Turn(name, Changes(), status=error.status, error=str(error))
            # A worker's own errors come as faults, so any StoreError in its turn is this store's.
            if self.strict or is_from_store(error) or (name in self._workers and isinstance(error, StoreError)):
                raise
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
