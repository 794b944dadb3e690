"""An installed plugin, and what has been found out about it."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from aura._agents.remote import AnyAgent

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_OWN_DISTRIBUTION = "aura-engine"


class Plugin(Struct):
    """One entry point. `problems` has the name and the fault of each agent that is left out, or of the whole."""

    entry: "EntryPoint"
    distribution: str
    enabled: bool
    hooks: list[str] = []
    folder: Path | None = None
    agents: list[AnyAgent] = []
    problems: list[tuple[str, str]] = []

    @property
    def built_in(self) -> bool:
        return self.distribution == _OWN_DISTRIBUTION

    def refuse(self, agent: str | None, problem: object) -> None:
        self.problems.append((agent or self.entry.name, str(problem)))
