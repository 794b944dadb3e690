"""The hooks through which a plugin provides its parts. Only loading or writing a plugin needs pluggy."""

from collections.abc import Iterable
from typing import Protocol

import pluggy

from aura._api.contract import Agent, Reader, Service

hookimpl = pluggy.HookimplMarker("aura")
_hookspec = pluggy.HookspecMarker("aura")


class Hooks(Protocol):
    @_hookspec
    def aura_agents(self) -> Iterable[Agent]:
        """New instances of the plugin's agents."""

    @_hookspec
    def aura_readers(self) -> Iterable[Reader]:
        """The plugin's readers of exports."""

    @_hookspec
    def aura_sources(self) -> Iterable[Service]:
        """What feeds `aura serve` with events. Each runs only if the person names it."""

    @_hookspec
    def aura_surfaces(self) -> Iterable[Service]:
        """What shows the cards of `aura serve`."""

    @_hookspec
    def aura_connectors(self) -> Iterable[type]:
        """Subclasses of `aura.Connector`, for `aura connect`."""
