"""Runs calls on a side thread, so that the caller can give up on a slow one.

A thread cannot be stopped: a late call runs on, unheeded, and one that holds the GIL still delays the caller.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import Any, TypeVar

_T = TypeVar("_T")
_Job = tuple[Callable[[], Any], Future[Any]]


class DeadlinePassed(Exception):
    """The call took too long, or its owner's last call has still not returned."""


class Worker:
    """For one caller at a time."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[_Job | None] | None = None
        self._late: dict[str, Future[Any]] = {}

    def call(self, owner: str, work: Callable[[], _T], limit_s: float) -> _T:
        if owner in self._late and not self._late[owner].done():
            raise DeadlinePassed
        if self._jobs is None:
            self._jobs = SimpleQueue()
            # A daemon, unlike an executor's thread, does not keep a process with a stuck agent from exiting.
            threading.Thread(target=_serve, args=(self._jobs,), name="aura-agents", daemon=True).start()
        result: Future[_T] = Future()
        started = time.monotonic()
        self._jobs.put((work, result))
        if not wait([result], limit_s).done:
            self._late[owner] = result
            self.close()
            raise DeadlinePassed
        if time.monotonic() - started > limit_s:
            raise DeadlinePassed
        return result.result()

    def close(self) -> None:
        if self._jobs is not None:
            self._jobs.put(None)
            self._jobs = None


def _serve(jobs: SimpleQueue[_Job | None]) -> None:
    while job := jobs.get():
        work, result = job
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)
        del job, work, result  # an idle thread must not keep message bodies, or the engine, alive
