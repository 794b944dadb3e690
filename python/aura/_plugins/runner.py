"""Calls agents one by one. Whatever one does wrong costs only its own turn."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, tzinfo
from functools import partial
from typing import Any, Literal

import msgspec
from msgspec import Struct

from aura import _native, _wire
from aura._errors import InputError, StoreError
from aura._plugins import settings
from aura._plugins.context import Changes, Context, View
from aura._plugins.contract import Agent
from aura._plugins.discovery import describe
from aura._plugins.worker import DeadlinePassed, Worker
from aura._signals import Signal
from aura._types import Action, Candidate

_PROPOSE_LIMIT_S = _native.LISTENING_LIMIT_MS / 1000
_WORK_LIMIT_S = 30.0
_MODEL_SHARE = 0.7  # of a call's time; the agent needs the rest to go on without an answer
_LOCK_PATIENCE_S = 30.0
_LOCK_POLL_S = 0.002
_SIGNALS_PER_CALL = 500

_Work = Callable[[Context], Iterable[Candidate] | None]


class Turn(Struct, omit_defaults=True):
    """The result of calling one agent."""

    agent: str
    changes: Changes
    candidates: list[Candidate] = []
    status: Literal["ok", "failed", "timed_out"] = "ok"
    error: str | None = None


class Runner:
    def __init__(self, core: _native.Engine, agents: Sequence[Agent], zone: tzinfo, *, deadlines: bool) -> None:
        self.agents: Mapping[str, Agent] = {agent.manifest.name: agent for agent in agents}
        self.on_timing: Callable[[str, float], None] | None = None
        self._core = core
        self._zone = zone
        self._worker = Worker() if deadlines else None
        self._lock = threading.Lock()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Agents read their state, change it and commit, so only one thread of one process may run them."""
        self._core.check_process()
        with self._lock:
            self._lock_out_other_engines()
            try:
                yield
            finally:
                self._core.unlock_agents()

    @contextmanager
    def exclusive(self, now: datetime | None) -> Iterator[View]:
        """The lock, and what agents see while it is held."""
        with self.locked():
            yield msgspec.json.decode(self._core.view(_wire.millis(now)), type=View)

    def observe(self, name: str, signals: Mapping[int, Signal], view: View) -> tuple[Turn, dict[int, str]]:
        """`signals` are in time order. Returns what the agent drew from them, and an error for each it failed on."""
        agent = self.agents[name]
        ordered = list(signals)
        batches = [ordered[at : at + _SIGNALS_PER_CALL] for at in range(0, len(ordered), _SIGNALS_PER_CALL)][::-1]
        kept, errors = Turn(name, Changes()), {}
        while batches:
            batch = batches.pop()
            work = partial(agent.observe, [signals[index] for index in batch])
            turn = self._attempt(name, partial(_no_candidates, work), view, kept.changes, _WORK_LIMIT_S)
            if turn.error is None:
                kept = turn
            elif turn.status == "failed" and len(batch) > 1:
                batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
            else:
                errors.update(dict.fromkeys(batch, turn.error))
        return kept, errors

    def propose(self, view: View) -> list[Turn]:
        return [
            self._attempt(name, agent.propose, view, Changes(), _PROPOSE_LIMIT_S) for name, agent in self.agents.items()
        ]

    def execute(self, name: str, action: Action, view: View) -> Turn:
        work = partial(getattr(self.agents[name], "execute"), action)  # noqa: B009 - optional, so not in the protocol
        return self._attempt(name, partial(_no_candidates, work), view, Changes(), _WORK_LIMIT_S, consented=True)

    def context(
        self, name: str, view: View, changes: Changes, *, consented: bool = False, model_s: float | None = None
    ) -> Context:
        own = settings.of_agent(self.agents[name].manifest, view.settings)
        return Context(name, own, self._zone, view, self._core, changes, consented=consented, model_s=model_s)

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def _lock_out_other_engines(self) -> None:
        give_up_at = time.monotonic() + _LOCK_PATIENCE_S
        while not self._core.try_lock_agents():
            if time.monotonic() > give_up_at:
                raise StoreError("another process has been running this store's agents for too long; try again")
            time.sleep(_LOCK_POLL_S)

    def _attempt(
        self, name: str, work: _Work, view: View, earlier: Changes, limit_s: float, *, consented: bool = False
    ) -> Turn:
        """The turn holds `earlier`, which is left as it is, and what this call adds."""

        def checked() -> Turn:
            changes = earlier.copy()
            model_s = _MODEL_SHARE * limit_s if self._worker else None
            ctx = self.context(name, view, changes, consented=consented, model_s=model_s)
            turn = Turn(name, changes, list(work(ctx) or ()))
            self._check(Turn(name, changes.since(earlier), turn.candidates))
            return turn

        started = time.perf_counter()
        try:
            return self._worker.call(name, checked, limit_s) if self._worker else checked()
        except DeadlinePassed:
            return Turn(name, Changes(), status="timed_out", error=f"no answer within {limit_s:g} s")
        except (StoreError, KeyboardInterrupt):
            raise  # not the agent's fault
        except BaseException as error:
            return Turn(name, Changes(), status="failed", error=describe(error))
        finally:
            if self.on_timing:
                self.on_timing(name, time.perf_counter() - started)

    def _check(self, turn: Turn) -> None:
        kinds = self.agents[turn.agent].manifest.kinds
        for candidate in turn.candidates:
            if not isinstance(candidate, Candidate):
                raise InputError(f"propose() must return aura.Candidate objects, not {type(candidate).__name__}")
            if candidate.kind not in kinds:
                raise InputError("it proposed a kind that is not in its manifest's `kinds`")
        _native.check_turn(_wire.encode(turn))


def _no_candidates(work: Callable[[Context], Any], ctx: Context) -> None:
    work(ctx)
