"""An engine's agents, by name and in that order."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from msgspec import Struct

from aura._agents import loading
from aura._agents.remote import AnyAgent, Remote, close_all

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


class Unloaded(Struct, frozen=True):
    """A built-in agent. It is imported when it is first wanted, since a host that only offers needs none."""

    entry: "EntryPoint"


class Roster(Mapping[str, AnyAgent]):
    def __init__(self, agents: Mapping[str, AnyAgent | Unloaded]) -> None:
        self._agents = {name: agents[name] for name in sorted(agents)}
        self.workers = {name: agent for name, agent in self._agents.items() if isinstance(agent, Remote)}

    def __getitem__(self, name: str) -> AnyAgent:
        agent = self._agents[name]
        if not isinstance(agent, Unloaded):
            return agent
        loaded: AnyAgent = loading.load(agent.entry, "aura_agents").provided[0]
        self._agents[name] = loaded
        return loaded

    def __contains__(self, name: object) -> bool:
        return name in self._agents

    def __iter__(self) -> Iterator[str]:
        return iter(self._agents)

    def __len__(self) -> int:
        return len(self._agents)

    def close(self) -> None:
        close_all(self.workers.values())
