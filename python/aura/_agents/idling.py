"""Spares the agents that have said that they have nothing new to propose.

An agent is idle for as long as all that its last `propose` read stays the same. That is checked against the store, so
no write, by whichever process, has to announce itself.
"""

import math
from collections.abc import Iterable
from datetime import datetime, tzinfo

from msgspec import Struct
from msgspec.structs import replace

from aura._agents.lookups import Lookups
from aura._agents.turns import AgentSnapshot
from aura._api.context import Changes, View
from aura._api.times import next_midnight
from aura._client.messages import Turn


class _IdleTurn(Struct, frozen=True):
    """A call that proposed and wrote nothing, and what it saw. `until` is in seconds since the epoch."""

    view: View
    zone: tzinfo
    state: dict[str, bytes | None]
    wake_at: datetime | None
    until: float


class Idling:
    """Without `is_allowed`, every tick asks every agent."""

    def __init__(self) -> None:
        self.is_allowed = True
        self._turns: dict[str, _IdleTurn] = {}

    def note(self, turn: Turn, snapshot: AgentSnapshot, lookups: Lookups) -> None:
        """Takes the result of a `propose` that made its queries through `lookups`."""
        self._turns.pop(turn.agent, None)
        wake_at, until = turn.changes.wake_at, turn.changes.idle_until
        if until is None or turn.candidates or not (self.is_allowed and lookups.is_repeatable):
            return
        if turn.changes == Changes(wake_at=wake_at, idle_until=until):
            times = (wake_at, next_midnight(snapshot.view.now, snapshot.zone))
            until = min(until, *(time.timestamp() for time in times if time))
            state = {key: value for (_, key), value in lookups.state.items()}
            self._turns[turn.agent] = _IdleTurn(snapshot.view, snapshot.zone, state, wake_at, until)

    def repeat(self, name: str, snapshot: AgentSnapshot) -> Turn | None:
        """The turn that the agent would take, if it is idle."""
        return Turn(name, Changes(wake_at=self._turns[name].wake_at)) if self._is_idle(name, snapshot) else None

    def until(self, names: Iterable[str], snapshot: AgentSnapshot) -> float | None:
        """When the first of the agents must be asked again, if all are idle and nothing changes."""
        until = math.inf
        for name in names:
            if not self._is_idle(name, snapshot):
                return None
            until = min(until, self._turns[name].until)
        return until

    def is_ended_by(self, turn: Turn) -> bool:
        """Whether an idle agent's `observe` wrote something that the engine or an agent must look at."""
        new, idle = turn.changes, self._turns.get(turn.agent)
        if idle is None or new.facts or new.withdrawn or new.ended or new.resolved or new.mutes or new.person:
            return True
        return any(bytes(new.state[key]) != (idle.state[key] or b"null") for key in idle.state if key in new.state)

    def _is_idle(self, name: str, snapshot: AgentSnapshot) -> bool:
        idle, view = self._turns.get(name), snapshot.view
        return (
            idle is not None
            and idle.view.now.timestamp() <= view.now.timestamp() < idle.until
            and idle.zone is snapshot.zone
            and replace(idle.view, now=view.now) == view
            and all(snapshot.queries.agent_state(name, key) == value for key, value in idle.state.items())
        )
