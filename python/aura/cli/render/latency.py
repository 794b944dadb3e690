"""The table of `bench`."""

from collections.abc import Sequence
from itertools import groupby

from aura.cli.render.screen import Phrase, Screen
from aura.cli.timings import Row

_FIGURES = ("p50", "p95", "p99")


def show_rows(rows: Sequence[Row]) -> None:
    screen = Screen()
    heading: list[Phrase] = [(title, "dim") for title in ("", "", "runs", *_FIGURES, "target", "")]
    wide = [heading, *map(_wide, rows)]
    screen.prose(("Latency in milliseconds", "bold"))
    screen.blank()
    if screen.fits(wide):
        screen.table(wide, right=range(2, 6))
    else:
        _show_narrow(screen, rows)
    screen.blank()
    misses = dict.fromkeys(f"{row.name}: {row.problem}" for row in rows if not row.ok)
    for miss in misses:
        screen.prose([("Missed", "bold red"), f" {miss}"])
    if not misses:
        screen.prose(("Every target is met.", "bold green"))


def _show_narrow(screen: Screen, rows: Sequence[Row]) -> None:
    for (name, target), cases in groupby(rows, lambda row: (row.name, _target(row))):
        screen.items([(name, "bold"), (f"target {target}", "dim")])
        table: list[list[Phrase]] = [[(title.rjust(6), "dim") for title in (" " * 9, *_FIGURES, "")]]
        table += [[row.case, *_figures(row), _verdict(row)] for row in cases]
        screen.table(table, "  ", right=range(1, 4))


def _wide(row: Row) -> list[Phrase]:
    return [(row.name, "bold"), row.case, f"{row.samples:,}", *_figures(row), (_target(row), "dim"), _verdict(row)]


def _figures(row: Row) -> list[str]:
    return [
        "-" if ms is None else f"{ms:.3f}" if ms < 100 else f"{ms:.0f}" for ms in (row.p50_ms, row.p95_ms, row.p99_ms)
    ]


def _target(row: Row) -> str:
    return ", ".join(f"{figure} {limit:g}" for figure, limit in row.target_ms.items())


def _verdict(row: Row) -> Phrase:
    return ("ok", "green") if row.ok else ("MISS", "bold red")
