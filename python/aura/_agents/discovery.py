"""Finds plugins by entry point. The host imports a third party's only for a reader or a service, or if told to."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from aura._agents import disabled, loading, services
from aura._agents.plugin import Plugin
from aura._agents.remote import AnyAgent, close_all
from aura._agents.roster import Roster, Unloaded
from aura._api.connectors import Connector
from aura._api.contract import Agent, Reader
from aura._api.errors import InputError
from aura._client import native

_log = logging.getLogger("aura")


class Placement(Struct, frozen=True):
    """Where third-party agents run. `key` is the store's, which no variable of a worker's may hold."""

    in_process: bool = False
    key: bytes | None = None


def _installed_plugins(home: Path | None) -> list[Plugin]:
    """None of them is loaded yet. `home` says which are disabled."""
    from importlib.metadata import entry_points  # it is slow to import, and an engine without agents needs none

    off, entries = disabled.read(home), sorted(entry_points(group=loading.GROUP), key=lambda entry: entry.value)
    names = {dist: dist.name for dist in {entry.dist for entry in entries} if dist}  # each is read from the disk
    plugins = [Plugin(entry, names[entry.dist] if entry.dist else "", entry.value not in off) for entry in entries]
    for plugin in plugins:
        if plugin.entry.name in loading.OWN_NAMES and plugin.enabled and not plugin.built_in:
            plugin.refuse(None, f"the plugin name {plugin.entry.name!r} is taken; give its entry point another")
    return plugins


@cache
def built_in_module(name: str) -> Any:
    """The module of one of Aura's own plugins, by its entry point's name, whether or not a home has disabled it."""
    [entry] = (plugin.entry for plugin in _installed_plugins(None) if plugin.built_in and plugin.entry.name == name)
    return entry.load()


def find_readers(home: Path | None = None) -> list[Reader]:
    return [reader for reader, _ in _provided("aura_readers", home)]


def find_connectors(home: Path | None = None) -> dict[str, type[Connector]]:
    return find_services("aura_connectors", home)


def find_services(hook: str, home: Path | None = None) -> dict[str, Any]:
    """Sources, surfaces or connectors, by name. Aura's own keep theirs."""
    sound: dict[str, Any] = {}
    for service, _ in sorted(_provided(hook, home), key=lambda found: not found[1]):
        try:
            services.CHECKS[hook](service, sound)
        except InputError as error:
            _log.warning("A %s was left out: %s", hook.removeprefix("aura_").removesuffix("s"), error)
        else:
            sound[service.name] = service
    return sound


def find_agents(
    wanted: Iterable[str | Agent] | None, home: Path | None = None, placement: Placement | None = None
) -> Roster:
    """All installed agents, or else those in `wanted`: installed ones by name, and the host's own objects.

    Those that are disabled in `home` are left out. The caller must close the roster.
    """
    if isinstance(wanted, str):
        raise InputError(f"`agents` must be a list, such as [{wanted!r}]")
    if wanted is not None and not isinstance(wanted, Iterable):
        raise InputError(f"`agents` must be a list, not {type(wanted).__name__}; write [agent] for one")
    choices = None if wanted is None else list(wanted)
    names = {choice for choice in choices or () if isinstance(choice, str)}
    installed = _installed_agents(home, placement or Placement(), names) if choices is None or names else {}
    agents = {name: agent for name, agent in installed.items() if choices is None or name in names}
    close_all(agent for name, agent in installed.items() if name not in agents)
    with ExitStack() as on_error:
        on_error.callback(close_all, agents.values())
        for own in choices or ():
            if not isinstance(own, str):
                from aura._agents import admission

                admission.check_manifest(admission.check_agent(own), agents)
                agents[own.manifest.name] = own
        on_error.pop_all()
    return Roster(agents)


def inspect_plugins(home: Path | None, *, only_agents: bool = False) -> list[Plugin]:
    """Every plugin with its agents and problems, to look at. No worker is left running."""
    plugins = _installed_plugins(home)
    _load_agents(plugins, Placement())
    _settle_names(plugins)
    close_all(agent for plugin in plugins for agent in plugin.agents)
    with redirect_stdout(sys.stderr):  # what a plugin prints must not spoil a listing
        for plugin in plugins:
            if not (only_agents or plugin.built_in):
                _try_other_hooks(plugin)
    return plugins


def _try_other_hooks(plugin: Plugin) -> None:
    """Notes what would go wrong with its readers, sources and surfaces."""
    for hook in [hook for hook in plugin.hooks if hook != "aura_agents"]:
        try:
            provided = loading.load(plugin.entry, hook).provided
            for service in provided if hook in services.CHECKS else ():
                services.CHECKS[hook](service, ())
        except Exception as error:
            plugin.refuse(None, error)


def _load_agents(plugins: Iterable[Plugin], placement: Placement) -> None:
    """Fills in each of `plugins` that is enabled, and not refused already."""
    enabled = [plugin for plugin in plugins if plugin.enabled and not plugin.problems]
    apart = [] if placement.in_process else [plugin for plugin in enabled if not plugin.built_in]
    with ExitStack() as stack:
        if apart:
            from aura._agents.workers import starting

            stack.enter_context(starting.agents_of(apart, placement.key))
        for plugin in enabled:
            if plugin.built_in or placement.in_process:
                _load_here(plugin)


def _settle_names(plugins: Sequence[Plugin]) -> None:
    """Of two agents with one name, one whose entry point has that name keeps it, and else the earlier."""
    claims = [(plugin, agent) for plugin in plugins for agent in plugin.agents]
    for plugin in plugins:
        plugin.agents = []
    taken = set()
    for plugin, agent in sorted(claims, key=lambda claim: not _is_namesake(*claim)):
        if (name := agent.manifest.name) in taken:
            plugin.refuse(name, f"the agent name {name!r} is taken; choose another")
            close_all([agent])
        else:
            taken.add(name)
            plugin.agents.append(agent)


def _installed_agents(home: Path | None, placement: Placement, names: set[str]) -> dict[str, AnyAgent | Unloaded]:
    """If all of `names` are found under entry points of those names, no other plugin is started.

    Each of `names` must be found, or be disabled.
    """
    plugins = [plugin for plugin in _installed_plugins(home) if plugin.enabled]
    own = (plugin.entry for plugin in plugins if _is_own_agent(plugin))
    agents: dict[str, AnyAgent | Unloaded] = {entry.name: Unloaded(entry) for entry in own}
    others = [plugin for plugin in plugins if not plugin.built_in]
    sought = {name for name in names if not native.is_reserved_name(name)}
    _load_agents(named := [plugin for plugin in others if plugin.entry.name in sought], placement)
    found = {plugin.entry.name for plugin in named for agent in plugin.agents if _is_namesake(plugin, agent)}
    if not names or sought - found:
        _load_agents([plugin for plugin in others if plugin.entry.name not in sought], placement)
    _settle_names(others)
    for plugin in others:
        agents |= {agent.manifest.name: agent for agent in plugin.agents}
        for _, problem in plugin.problems:
            _report(plugin, problem)
    if missing := names - agents.keys() - disabled.agents(home):
        close_all(agents.values())
        raise _not_found(min(missing), agents, others)
    return agents


def _not_found(name: str, installed: Iterable[str], plugins: Sequence[Plugin]) -> InputError:
    faults = [(plugin, whose, problem) for plugin in plugins for whose, problem in plugin.problems]
    if causes := [problem for plugin, whose, problem in faults if name in (whose, plugin.entry.name)]:
        return InputError(f"no agent named {name!r} could be loaded: {causes[0]}")
    # A plugin that does not load cannot say which agents it has.
    suspects = "".join(
        f". The plugin {plugin.entry.value} could not be loaded: {problem}"
        for plugin, _, problem in faults
        if not plugin.hooks
    )
    return InputError(f"no agent named {name!r} is installed; there are: {', '.join(sorted(installed))}{suspects}")


def _is_namesake(plugin: Plugin, agent: AnyAgent) -> bool:
    return plugin.entry.name == agent.manifest.name


def _load_here(plugin: Plugin) -> None:
    try:
        loaded = loading.load(plugin.entry, "aura_agents")
    except InputError as error:
        plugin.refuse(None, error)
        return
    plugin.hooks, plugin.folder = loaded.hooks, loaded.folder
    if plugin.built_in:
        plugin.agents = loaded.provided
        return
    from aura._agents import admission

    for agent in loaded.provided:
        name = None
        try:
            name = admission.name_of(agent)
            admission.check_manifest(admission.check_agent(agent))
        except Exception as error:
            plugin.refuse(name, error)
        else:
            plugin.agents.append(agent)


def _provided(hook: str, home: Path | None) -> Iterator[tuple[Any, bool]]:
    """What each plugin returns from `hook`, and whether the plugin is Aura's own."""
    plugins = [plugin for plugin in _installed_plugins(home) if plugin.enabled and not _is_own_agent(plugin)]
    others = [plugin for plugin in plugins if not (plugin.built_in or plugin.problems)]
    strangers = [plugin for plugin in others if plugin.entry.module not in sys.modules]
    if strangers:
        from aura._agents.workers import starting

        starting.find_hooks(strangers)
    for plugin in plugins:
        if not plugin.problems and (hook in plugin.hooks or not plugin.hooks):
            try:
                yield from ((item, plugin.built_in) for item in loading.load(plugin.entry, hook).provided)
            except InputError as error:
                plugin.refuse(None, error)
        for _, problem in plugin.problems:
            _report(plugin, problem)


def _is_own_agent(plugin: Plugin) -> bool:
    """Such a plugin provides nothing else, so it need not be imported to find out."""
    return plugin.built_in and native.is_reserved_name(plugin.entry.name)


def _report(plugin: Plugin, problem: str) -> None:
    if plugin.hooks:
        _log.warning("Part of the plugin %s was left out: %s", plugin.entry.value, problem)
    else:
        _log.warning("The plugin %s could not be loaded: %s", plugin.entry.value, problem)
