"""Rests an agent whose worker keeps hanging or crashing, so that each decision does not wait for it again."""

from datetime import datetime, timedelta
from typing import Literal

from aura._agents.remote import Fault

_FAULTS_IN_A_ROW = 3
_FIRST_REST = timedelta(minutes=5)
_LONGEST_REST = timedelta(hours=1)


class Breaker:
    """It goes by the engine's clock. After a rest one call is tried, and if that fails the rest is twice as long."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._faults = 0
        self._rest = _FIRST_REST / 2
        self._since: datetime | None = None
        self._cause = ""
        self._status: Literal["failed", "timed_out"] = "failed"

    def check(self, now: datetime, *, live: bool) -> None:
        """A replay's rest never ends, since its hours pass in no time. A clock that is set back ends a live one."""
        if self._since and (not live or timedelta() <= now - self._since < self._rest):
            raise Fault(f"resting after its last fault: {self._cause}", self._status)

    def note(self, fault: Fault, now: datetime, *, live: bool) -> None:
        self._faults += 1
        self._cause, self._status = str(fault), fault.status
        if self._faults >= _FAULTS_IN_A_ROW or (not live and fault.status == "timed_out"):
            self._since, self._rest = now, min(2 * self._rest, _LONGEST_REST)
