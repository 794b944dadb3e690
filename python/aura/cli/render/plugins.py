"""The answers of `plugins`."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from aura._views.words import counted, figure
from aura.cli.plugin_rows import Row
from aura.cli.render.parts import show_commands
from aura.cli.render.screen import Screen

_COLOURS = {"ok": "green", "failing": "bold yellow", "broken": "bold red", "disabled": "dim"}
_PLACES = {"host": "in the host", "worker": "in a worker", None: ""}


def show_plugins(rows: Sequence[Row]) -> None:
    screen = Screen()
    for row in rows:
        origin = "built in" if row.built_in else f"{row.origin} {row.version} ({row.module})"
        provides = "" if row.provides == ["agents"] else ", ".join(row.provides)
        health = (row.health, _COLOURS[row.health])
        screen.items([(row.name, "bold"), health, (origin, "dim"), (_PLACES[row.runs_in], "dim"), (provides, "dim")])
        details = {"Problem": row.problem, "Tools": ", ".join(row.tools), "Latency": _latency(row)}
        if pairs := [((label.ljust(7), "dim"), value) for label, value in details.items() if value]:
            screen.pairs(pairs, "  ")


def show_switched(module: str, *, enabled: bool) -> None:
    state = "enabled" if enabled else "disabled"
    Screen().prose(f"The plugin {module} is {state}. A host that is running follows once it is restarted.")


def show_new(name: str, folder: Path, files: Sequence[str]) -> None:
    screen, place = Screen(), shlex.quote(str(folder.absolute()))
    screen.prose([(f"The {name} agent", "bold"), f" is in {folder}:"])
    for file in files:
        screen.line(file, "  ")
    screen.blank()
    steps = {
        "Install it:": f"pip install pytest -e {place}",
        "Test it:": f"pytest {place}",
        "Time it:": f"aura bench --agent {name}",
    }
    show_commands(screen, [((label, "dim"), command) for label, command in steps.items()])


def _latency(row: Row) -> str | None:
    if (ms := row.latency) is None:
        return None
    return f"p50 {figure(ms.p50_ms)} ms, p95 {figure(ms.p95_ms)} ms, over its last {counted(ms.calls, 'call')}"
