"""What `plugins list` says of each plugin."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from aura._agents import disabled, latency
from aura._agents.discovery import inspect_plugins
from aura._agents.plugin import Plugin
from aura._api.review import FailingAgent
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


def rows_of(home: Path, failing: Sequence[FailingAgent]) -> list[Row]:
    """Aura's own come first."""
    off, seconds = disabled.read(home), latency.read(home)
    rows = (row for plugin in inspect_plugins(home) for row in _rows(plugin, off, failing, seconds))
    return sorted(rows, key=lambda row: (not row.built_in, row.name))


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
