"""Lets `close` wait for the cards and actions that other threads have yet to record."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_PATIENCE_S = 10.0


class InFlightCalls:
    def __init__(self) -> None:
        self._threads: list[int] = []
        self._closers: set[int] = set()
        self._changed = threading.Condition()

    @contextmanager
    def work(self) -> Iterator[None]:
        thread = threading.get_ident()
        self._threads.append(thread)
        try:
            yield
        finally:
            with self._changed:
                self._threads.remove(thread)
                self._changed.notify_all()

    @property
    def is_closing(self) -> bool:
        return bool(self._closers)

    def wait_for_other_threads(self) -> None:
        """Not for ever, since a callback may itself be waiting for this thread."""
        with self._changed:
            self._closers.add(threading.get_ident())
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._closers.issuperset(self._threads), _PATIENCE_S)
