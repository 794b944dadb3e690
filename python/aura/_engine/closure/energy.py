"""Sessions as seen from outside, by any process that has the store."""

from datetime import datetime
from typing import Any, Literal, TypeVar

from aura import _native
from aura._api import wire
from aura._api.types import Event
from aura._engine.actions import Link

_T = TypeVar("_T")
Request = Literal["move_to_options", "shorten", "stop"]


class Energy:
    """`engine.energy`."""

    def __init__(self, _core: _native.Engine, _link: Link) -> None:
        self._core = _core
        self._link = _link

    def meter(self, *, now: datetime | None = None) -> list[dict[str, Any]]:
        """The records of the sessions that are open, latest first, or else of today's last; then the engine's own."""
        return self._ask("meter", list[dict[str, Any]], now)

    def request(self, request: Request, session_id: str | None = None, *, now: datetime | None = None) -> list[str]:
        """Asks the open turns of one session, or of all. Returns the ids of the sessions that have one."""
        return self._ask({"request": [wire.text(request), wire.optional_text(session_id)]}, list[str], now)

    def report(self, *, since: datetime | None = None, now: datetime | None = None) -> dict[str, Any]:
        """The distribution of E, the breaches by reason, and the cool-offs."""
        return self._ask({"report": wire.millis(since, "since")}, dict[str, Any], now)

    def events(self, *, since: datetime | None = None, now: datetime | None = None) -> list[Event]:
        """The stored events of all sessions, oldest first."""
        return self._ask({"events": wire.millis(since, "since")}, list[Event], now)

    def _ask(self, question: object, shape: type[_T], now: datetime | None) -> _T:
        return self._link.receive(_native.energy(self._core, wire.encode(question), wire.millis(now)), shape).value
