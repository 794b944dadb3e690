"""`plugins`: lists them, switches them on and off, and starts a new one."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

import click
from msgspec import Struct
from msgspec.structs import replace

from aura._errors import AuraError, InputError, NotFoundError
from aura._plugins import disabled, latency
from aura._plugins.discovery import Plugin, inspect_plugins
from aura._review import FailingAgent
from aura.cli import scaffold
from aura.cli.options import Options, global_options, pass_options, text
from aura.cli.output import notice, path_in_json, print_json
from aura.cli.timings import percentiles_ms


class Latency(Struct, frozen=True):
    calls: int
    p50_ms: float
    p95_ms: float


class Row(Struct, frozen=True, kw_only=True):
    """An agent, or a plugin that has none. A `failing` one's last turn went wrong, and a `broken` one cannot load."""

    name: str
    module: str
    origin: str
    version: str | None
    built_in: bool
    enabled: bool
    provides: list[str]
    health: Literal["ok", "failing", "broken", "disabled"]
    problem: str | None = None
    runs_in: Literal["host", "worker"] | None = None
    signals: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    latency: Latency | None = None


@click.group(short_help="List, enable, disable or start writing plugins.")
@global_options
def plugins() -> None:
    """Plugins add agents, readers, sources and surfaces. Install one with pip, or start with `aura plugins new`."""


@plugins.command("list", short_help="Show each plugin's origin, tools, health and latency.")
@pass_options
def list_plugins(options: Options) -> None:
    """Show each agent, and each plugin that has none: its origin, tools, health and recent latency."""
    home = options.store.parent
    failing, seconds, off = _failing(options), latency.read(home), disabled.read(home)
    rows = [row for plugin in inspect_plugins(home) for row in _rows(plugin, off, failing, seconds)]
    rows.sort(key=lambda row: (not row.built_in, row.name))
    if options.json:
        for row in rows:
            print_json(row)
    else:
        from aura.cli.views import plugins

        plugins.show_plugins(rows)


@plugins.command(short_help="Stop using a plugin in this home.")
@click.argument("name", type=text)
@pass_options
def disable(options: Options, name: str) -> None:
    """Stop loading the plugin that has the agent, entry point or module NAME. What it has stored is kept."""
    home = options.store.parent
    off = disabled.read(home)
    names = {plugin.entry.value: _names(plugin, off) for plugin in inspect_plugins(home)}
    module = _choose(name, names)
    off[module] = names[module].agents
    disabled.write(home, off)
    _tell(options, name, module, enabled=False)


@plugins.command(short_help="Use a disabled plugin again.")
@click.argument("name", type=text)
@pass_options
def enable(options: Options, name: str) -> None:
    """Load again the plugin that has the agent, entry point or module NAME."""
    home = options.store.parent
    off = disabled.read(home)
    gone = {module: _Names(agents, []) for module, agents in off.items()}  # it may have been uninstalled since
    names = gone | {plugin.entry.value: _names(plugin, off) for plugin in inspect_plugins(home)}
    among_off = {module: own for module, own in names.items() if module in off and name in own.agents + own.others}
    module = _choose(name, names if name in names else among_off or names)
    off.pop(module, None)
    disabled.write(home, off)
    _tell(options, name, module, enabled=True)


@plugins.command(short_help="Write a working agent package to start from.")
@click.argument("name", type=text)
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@pass_options
def new(options: Options, name: str, folder: Path) -> None:
    """Write into DIR a package with the agent NAME, a scenario and a test. No file is overwritten."""
    files = scaffold.write(name, folder)
    if options.json:
        print_json({"name": name, "folder": path_in_json(folder.absolute()), "files": files})
    else:
        from aura.cli.views import plugins

        plugins.show_new(name, folder, files)


class _Names(Struct, frozen=True):
    """What a plugin answers to: its running agents first, and then its entry point and any agent that was left out."""

    agents: list[str]
    others: list[str]


def _names(plugin: Plugin, off: Mapping[str, list[str]]) -> _Names:
    agents = off.get(plugin.entry.value, [agent.manifest.name for agent in plugin.agents])
    return _Names(agents, [plugin.entry.name, *(name for name, _ in plugin.problems)])


def _choose(name: str, names: Mapping[str, _Names]) -> str:
    """The module that `name` stands for."""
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


def _tell(options: Options, name: str, module: str, *, enabled: bool) -> None:
    if options.json:
        print_json({"name": name, "module": module, "enabled": enabled})
    else:
        from aura.cli.views import plugins

        plugins.show_switched(module, enabled=enabled)


def _failing(options: Options) -> Sequence[FailingAgent]:
    if not options.store.exists():
        return ()
    try:
        with options.open_to_look() as engine:
            return engine.review.checkup().failing_agents
    except AuraError as error:
        notice(f"Health shows only whether each plugin loads, since the store cannot be read: {error}")
        return ()


def _rows(
    plugin: Plugin, off: Mapping[str, list[str]], failing: Sequence[FailingAgent], seconds: Mapping[str, list[float]]
) -> Iterator[Row]:
    whole = Row(
        name=plugin.entry.name,
        module=plugin.entry.value,
        origin=plugin.distribution,
        version=plugin.entry.dist.version if plugin.entry.dist else None,
        built_in=plugin.built_in,
        enabled=plugin.enabled,
        provides=[hook.removeprefix("aura_") for hook in plugin.hooks],
        health="ok" if plugin.enabled else "disabled",
    )
    for manifest in (agent.manifest for agent in plugin.agents):
        faults = [
            f"in {fault.stage}: {fault.error or fault.status}" for fault in failing if fault.agent == manifest.name
        ]
        yield replace(
            whole,
            name=manifest.name,
            health="failing" if faults else "ok",
            problem="; ".join(faults) or None,
            runs_in="host" if plugin.built_in else "worker",
            signals=manifest.signals,
            kinds=manifest.kinds,
            tools=manifest.tools,
            latency=_latency(seconds.get(manifest.name, ())),
        )
    for name, problem in plugin.problems:
        yield replace(whole, name=name, health="broken", problem=problem)
    if not plugin.agents and not plugin.problems:
        yield from (replace(whole, name=name) for name in off.get(plugin.entry.value) or [whole.name])


def _latency(seconds: Sequence[float]) -> Latency | None:
    ms = percentiles_ms(seconds)
    return Latency(len(seconds), round(ms["p50"], 3), round(ms["p95"], 3)) if ms else None
