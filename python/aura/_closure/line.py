"""Carries one session's calls to Rust, and its events to the host."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

import msgspec

from aura import _native, _wire
from aura._link import Link
from aura._types import Event

_T = TypeVar("_T")
_EVENTS = msgspec.json.Decoder(list[Event])

Address = tuple[int, int]  # a turn's number, and a scope's place in it


class Line:
    def __init__(self, owner: object, core: _native.Engine, link: Link, opening: object, now: datetime | None) -> None:
        self._owner = owner  # an engine closes when nothing refers to it
        self._link = link
        self.native, events = _native.Session.open(core, _wire.encode(opening), _wire.millis(now))
        self.tell(events)

    def run(self, command: object, shape: Any, now: datetime | None = None) -> Any:
        return self._link.receive(self.native.run(_wire.encode(command), _wire.millis(now)), shape).value

    def tell(self, events: bytes) -> None:
        self._link.tell(_EVENTS.decode(events))


async def off_loop(work: Callable[[], _T]) -> _T:
    """For a call that may wait for the disk, which must not hold up the host's other tasks."""
    import asyncio

    # Cancelling the caller must not keep a turn from being ended and stored.
    return await asyncio.shield(asyncio.to_thread(work))
