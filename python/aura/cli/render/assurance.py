"""The answers of `audit`."""

from collections.abc import Mapping, Sequence
from typing import Any

from aura._api.records import DailyRoot, Verification
from aura._views.words import counted
from aura.cli.render.screen import Screen


def show_verification(result: Verification, *, pinned: bool) -> None:
    screen = Screen()
    if not result.ok:
        screen.prose([("The audit failed:", "bold red"), f" {result.problem}"])
        return
    checked = f" {counted(result.rows, 'row')} and {counted(result.traces, 'trace')} were checked."
    screen.prose([("The audit log is intact.", "bold green"), checked])
    if not pinned:
        screen.prose(
            f"No checkpoint covers {counted(result.uncovered, 'row')}, so a log that was cut short, rewritten or "
            "rolled back would pass. Keep what `aura audit checkpoint` prints elsewhere, and give it as --checkpoint."
        )
    elif result.uncovered:
        screen.prose(f"The checkpoint holds. No checkpoint covers the {counted(result.uncovered, 'row')} after it.")
    else:
        screen.prose("The checkpoint holds, and covers every row.")


def show_roots(roots: Sequence[DailyRoot]) -> None:
    screen = Screen()
    if not roots:
        screen.prose("No day is sealed yet. A day is sealed at 00:05 on the next.")
    for root in roots:
        screen.items([(str(root.date), "bold"), counted(root.size, "row")])
        screen.line(root.root, "  ")


def show_check(proof: Mapping[str, Any], problem: str | None, *, trusted: bool) -> None:
    screen = Screen()
    if problem:
        screen.prose([("The proof fails:", "bold red"), f" {problem}."])
        return
    screen.prose([("The proof holds.", "bold green"), f" {_claim(proof)}"])
    if not trusted:
        warning = "No trusted checkpoint was given, so this shows only that the proof agrees with itself."
        screen.prose([(warning, "yellow"), " Give one as --checkpoint."])


def show_pruned(rows: int) -> None:
    nothing = "No row was pruned: those behind the checkpoint are gone already, or a kept trace needs them."
    Screen().prose(f"Pruned {counted(rows, 'audit row')}. Keep this checkpoint." if rows else nothing)


def _claim(proof: Mapping[str, Any]) -> str:
    size = _size_of(proof["checkpoint"])
    if proof["proves"] == "consistency":
        return f"The log of {size} begins with the log of {_size_of(proof['earlier'])}, unchanged."
    content = " The trace that comes with it is the one recorded." if proof.get("trace") else ""
    return f"Row {proof['row']['seq']:,} of a log of {size} records {proof['row']['target']}.{content}"


def _size_of(checkpoint: str) -> str:
    return counted(int(checkpoint.split()[-2]), "row")
