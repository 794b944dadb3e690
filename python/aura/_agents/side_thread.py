"""Runs calls on a side thread, so that the caller can give up on a slow one.

A thread cannot be stopped: a late call runs on, unheeded, and one that holds the GIL still delays the caller.
"""

import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any, TypeVar, cast

_T = TypeVar("_T")
# Gets a call's result and its error. A Future would take several more switches of thread to hand them over.
_Result = SimpleQueue[tuple[Any, BaseException | None]]
_Job = tuple[Callable[[], Any], _Result]


class DeadlinePassed(Exception):
    """The call took too long, or its owner's last call has still not returned."""


class SideThread:
    """For one caller at a time."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[_Job | None] | None = None
        self._late: dict[str, _Result] = {}

    def call(self, owner: str, work: Callable[[], _T], limit_s: float) -> _T:
        if owner in self._late and self._late[owner].empty():
            raise DeadlinePassed
        if self._jobs is None:
            self._jobs = SimpleQueue()
            # A daemon, unlike an executor's thread, does not keep a process with a stuck agent from exiting.
            threading.Thread(target=_serve, args=(self._jobs,), name="aura-agents", daemon=True).start()
        outcome: _Result = SimpleQueue()
        self._jobs.put((work, outcome))
        try:
            result, error = outcome.get(timeout=limit_s)
        except Empty:
            self._late[owner] = outcome
            self.close()
            raise DeadlinePassed from None
        try:
            if error is not None:
                raise error
        finally:
            del error  # its traceback holds this frame, and the cycle would keep message bodies alive
        return cast(_T, result)

    def close(self) -> None:
        if self._jobs is not None:
            self._jobs.put(None)
            self._jobs = None


def _serve(jobs: SimpleQueue[_Job | None]) -> None:
    while job := jobs.get():
        work, outcome = job
        try:
            outcome.put((work(), None))
        except BaseException as error:
            outcome.put((None, error))
        del job, work, outcome  # an idle thread must not keep message bodies, or the engine, alive
