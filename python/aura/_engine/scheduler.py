"""Ticks an engine on the wall clock, and hands its cards to the host."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

import msgspec

from aura._api import wire
from aura._api.blame import describe
from aura._api.errors import InputError, NotFoundError
from aura._api.types import Card
from aura._engine.callbacks import synchronous

if TYPE_CHECKING:
    from aura._engine.engine import Engine

LONGEST_SLEEP_S = 2.0  # so that it notices other processes' writes, a suspend and a changed clock
_log = logging.getLogger("aura")


class Driver:
    def __init__(self) -> None:
        self._woken = threading.Event()
        self._stopping = False
        self._running = threading.Lock()

    def wake(self) -> None:
        """Says that the next deadline may have moved."""
        if not self._woken.is_set():
            self._woken.set()

    def stop(self) -> None:
        self._stopping = True
        self.wake()

    def run(self, engine: "Engine", on_card: Callable[[Card], object]) -> None:
        on_card, may_embed = synchronous(on_card, "on_card"), True
        if not self._running.acquire(blocking=False):
            raise InputError("this engine is running already; a second run() would show its cards twice")
        try:
            if not self._stopping:
                engine.tick()
                _deliver(engine, engine.pending(), on_card)
            while not self._stopping:
                self._woken.clear()
                due_ms = next_tick_ms(engine)
                wait_s = LONGEST_SLEEP_S if due_ms is None else due_ms / 1000 - time.time()
                if wait_s <= 0:
                    _deliver(engine, engine.tick(), on_card)
                    may_embed = True
                elif may_embed:
                    may_embed = embed_some(engine)
                elif not self._stopping:
                    self._woken.wait(min(wait_s, LONGEST_SLEEP_S))
        finally:
            self._stopping = False
            self._running.release()


def next_tick_ms(engine: "Engine") -> int | None:
    """The next deadline or daily chore."""
    times_ms = (wire.millis(engine.next_deadline()), msgspec.json.decode(engine._core.next_chore()))
    return min((ms for ms in times_ms if ms is not None), default=None)


def embed_some(engine: "Engine", now: datetime | None = None) -> bool:
    """Work for an idle moment. Returns whether there may be more."""
    return engine._link.receive(engine._core.embed_some(wire.millis(now)), bool).value


def _deliver(engine: "Engine", cards: Iterable[Card], on_card: Callable[[Card], object]) -> None:
    for card in cards:
        if engine._link.underway.is_closing:
            return  # the rest stay pending
        try:
            delivered = on_card(card) is not False
        except Exception as error:
            _log.error("on_card failed for %s: %s", card.id, describe(error))
            delivered = False
        # The person may have erased the card while it was being shown.
        with suppress(NotFoundError):
            if delivered:
                engine.ack(card.id)
            else:
                engine.delivery_failed(card.id)
