"""Sessions as seen from outside, by any process that has the store."""

from datetime import datetime
from typing import Any, Literal

from aura._api.types import Event
from aura._client.client import Client

Request = Literal["move_to_options", "shorten", "stop"]


class Energy:
    """`engine.energy`."""

    def __init__(self, _client: Client) -> None:
        self._client = _client

    def meter(self, *, now: datetime | None = None) -> list[dict[str, Any]]:
        """The records of the sessions that are open, latest first, or else of today's last; then the engine's own."""
        return self._client.energy_meter(now)

    def sessions(self, *, now: datetime | None = None) -> list[dict[str, Any]]:
        """The same without the engine's own record, which takes longer the more it has decided today."""
        return self._client.energy_sessions(now)

    def request(self, request: Request, session_id: str | None = None, *, now: datetime | None = None) -> list[str]:
        """Asks the open turns of one session, or of all. Returns the ids of the sessions that have one."""
        return self._client.energy_request(request, session_id, now)

    def report(self, *, since: datetime | None = None, now: datetime | None = None) -> dict[str, Any]:
        """The distribution of E, the breaches by reason, and the cool-offs."""
        return self._client.energy_report(since, now)

    def events(self, *, since: datetime | None = None, now: datetime | None = None) -> list[Event]:
        """The stored events of all sessions, oldest first."""
        return self._client.energy_events(since, now)
