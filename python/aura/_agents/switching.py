"""Switches a plugin off or on in one home, given its agent, entry point or module. Each returns that module."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from aura._agents import disabled
from aura._agents.discovery import inspect_plugins
from aura._api.errors import InputError, NotFoundError


class _Names(Struct, frozen=True):
    """What a plugin answers to: its running agents first, and then its entry point and any agent that was left out."""

    agents: list[str]
    others: list[str]
    built_in: bool = False


def disable(home: Path, name: str) -> str:
    off = disabled.read(home)
    names = _names_by_module(home, off)
    module = _choose(name, names)
    disabled.write(home, off | {module: names[module].agents})
    return module


def enable(home: Path, name: str) -> str:
    off = disabled.read(home)
    gone = {module: _Names(agents, []) for module, agents in off.items()}  # it may have been uninstalled since
    names = gone | _names_by_module(home, off)
    among_off = {module: own for module, own in names.items() if module in off and name in own.agents + own.others}
    module = _choose(name, names if name in names else among_off or names)
    off.pop(module, None)
    disabled.write(home, off)
    return module


def _names_by_module(home: Path, off: Mapping[str, list[str]]) -> dict[str, _Names]:
    return {
        plugin.entry.value: _Names(
            off.get(plugin.entry.value, [agent.manifest.name for agent in plugin.agents]),
            [plugin.entry.name, *(name for name, _ in plugin.problems)],
            plugin.built_in,
        )
        for plugin in inspect_plugins(home, only_agents=True)
    }


def _choose(name: str, names: Mapping[str, _Names]) -> str:
    if built_in := [module for module, own in names.items() if own.built_in and name in own.others]:
        return built_in[0]
    if name in names:
        return name
    found = [module for module, own in names.items() if name in own.agents]
    found = found or [module for module, own in names.items() if name in own.others]
    if len(found) > 1:
        raise InputError(f"several plugins are called {name!r}; give its module: {', '.join(found)}")
    if not found:
        known = sorted({each for own in names.values() for each in own.agents or own.others})
        raise NotFoundError(f"no plugin named {name!r} is installed; there are: {', '.join(known)}")
    return found[0]
