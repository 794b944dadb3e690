"""What the runner needs of an agent in a worker process. The workers themselves are imported only if there is one."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from aura._agents.turns import AgentSnapshot, Subject
from aura._api.context import Changes, Stage
from aura._api.contract import Agent, Manifest
from aura._api.errors import AgentError
from aura._client.messages import Turn

ContextUse = Literal["none", "optional", "needed"]  # by a tool


class Fault(AgentError):
    """A call to a worker went wrong. The message quotes no person's text, and goes into the trace."""

    def __init__(self, message: str, status: Literal["failed", "timed_out"] = "failed", traceback: str = "") -> None:
        super().__init__(message)
        self.traceback = traceback  # this may quote someone, and is never stored
        self.status = status


class Remote:  # no ABC, whose isinstance() would slow each call of a built-in agent
    manifest: Manifest
    executes: bool
    idempotent: tuple[str, ...]
    tools: Mapping[str, ContextUse]

    def take_turn(
        self, stage: Stage, subject: Subject, snapshot: AgentSnapshot, earlier: Changes, *, live: bool
    ) -> Turn:
        """As `turns.take`, or raises `Fault`. A replay is not `live`."""
        raise NotImplementedError

    def call_tool(self, method: str, arguments: object, snapshot: AgentSnapshot | None) -> tuple[Any, Changes]:
        raise NotImplementedError

    def call_aside(self, method: str, arguments: object, snapshot: AgentSnapshot) -> Any:
        """As `call_tool`, in a worker started for this call, so that signals and decisions do not wait for it."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError


AnyAgent = Agent | Remote


def close_all(agents: Iterable[object]) -> None:
    for agent in agents:
        if isinstance(agent, Remote):
            agent.close()
