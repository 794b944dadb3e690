"""Carries one session's calls to Rust, and its events to the host."""

import threading
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

import msgspec

from aura import _native
from aura._api import wire
from aura._api.errors import InputError
from aura._api.types import Event
from aura._engine.actions import Link, Reply
from aura._engine.closure.outcome import Outcome

_T = TypeVar("_T")
_EVENTS = msgspec.json.Decoder(list[Event])
_OUTCOMES = msgspec.json.Decoder(Reply[list[Outcome]])

Address = tuple[int, int]  # a turn's number, and a scope's place in it


class Line:
    def __init__(self, owner: object, core: _native.Engine, link: Link, opening: object, now: datetime | None) -> None:
        self._owner = owner  # an engine closes when nothing refers to it
        self._link = link
        self._ending = threading.Lock()
        self._open_turns: dict[int, list[Outcome]] = {}
        self.native, events = _native.Session.open(core, wire.encode(opening), wire.millis(now))
        self.tell(events)

    def run(self, command: object, shape: Any, now: datetime | None = None) -> Any:
        return self._link.receive(self.native.run(wire.encode(command), wire.millis(now)), shape).value

    def begin_turn(self, now: datetime | None) -> tuple[Address, list[Outcome]]:
        """The list is filled when the turn ends, with the outcome of each of its scopes."""
        address: Address = self.run("begin_turn", Address, now)
        return address, self._open_turns.setdefault(address[0], [])

    def end_turn(self, number: int, now: datetime | None) -> None:
        """Rust lets go of the turn, so its outcomes are kept before a callback or another thread can ask."""
        with self._ending:
            if number not in self._open_turns:
                return
            reply = _OUTCOMES.decode(self.native.run(wire.encode({"end_turn": number}), wire.millis(now)))
            self._open_turns.pop(number).extend(reply.value)
        self._link.tell(reply.events)

    def close(self, now: datetime | None) -> None:
        try:
            for number in list(self._open_turns):
                self.end_turn(number, now)
        finally:
            self.tell(self.native.close(wire.millis(now)))

    def outcome(self, address: Address, ended: list[Outcome]) -> Outcome:
        outcome: Outcome | None = self.run({"summarise": address}, Outcome | None)
        with self._ending:
            if outcome is None and not ended:
                raise InputError("this turn could not be stored when it ended, and its notes are gone")
        return outcome or ended[address[1]]

    def tell(self, events: bytes) -> None:
        self._link.tell(_EVENTS.decode(events))


async def off_loop(work: Callable[[], _T]) -> _T:
    """For a call that may wait for the disk, which must not hold up the host's other tasks."""
    import asyncio

    # Cancelling the caller must not keep a turn from being ended and stored.
    return await asyncio.shield(asyncio.to_thread(work))
