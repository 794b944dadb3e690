"""Carries one session's calls to Rust, and its events to the host."""

import threading
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

import msgspec

from aura import _native, _wire
from aura._closure.outcome import Outcome
from aura._errors import InputError
from aura._link import Link, Reply
from aura._types import Event

_T = TypeVar("_T")
_EVENTS = msgspec.json.Decoder(list[Event])
_OUTCOMES = msgspec.json.Decoder(Reply[list[Outcome]])

Address = tuple[int, int]  # a turn's number, and a scope's place in it


class Line:
    def __init__(self, owner: object, core: _native.Engine, link: Link, opening: object, now: datetime | None) -> None:
        self._owner = owner  # an engine closes when nothing refers to it
        self._link = link
        self._ending = threading.Lock()
        self.native, events = _native.Session.open(core, _wire.encode(opening), _wire.millis(now))
        self.tell(events)

    def run(self, command: object, shape: Any, now: datetime | None = None) -> Any:
        return self._link.receive(self.native.run(_wire.encode(command), _wire.millis(now)), shape).value

    def end_turn(self, number: int, ended: list[Outcome], now: datetime | None) -> None:
        """Rust lets go of the turn, so its outcomes are in `ended` before a callback or another thread can ask."""
        with self._ending:
            reply = _OUTCOMES.decode(self.native.run(_wire.encode({"end_turn": number}), _wire.millis(now)))
            ended += reply.value
        self._link.tell(reply.events)

    def outcome(self, address: Address, ended: list[Outcome]) -> Outcome:
        outcome: Outcome | None = self.run({"summarise": address}, Outcome | None)
        with self._ending:
            if outcome is None and not ended:
                raise InputError("this turn ended without being closed, so its notes are gone")
        return outcome or ended[address[1]]

    def tell(self, events: bytes) -> None:
        self._link.tell(_EVENTS.decode(events))


async def off_loop(work: Callable[[], _T]) -> _T:
    """For a call that may wait for the disk, which must not hold up the host's other tasks."""
    import asyncio

    # Cancelling the caller must not keep a turn from being ended and stored.
    return await asyncio.shield(asyncio.to_thread(work))
