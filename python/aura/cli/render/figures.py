"""A report in the terminal."""

from aura._views.report import wording
from aura._views.report.figures import Report
from aura._views.report.pilot import Pilot
from aura.cli.render.screen import Screen

_BAR_CELLS = 16
_MARGIN = "  "


def show_report(report: Report | Pilot) -> None:
    screen = Screen()
    if isinstance(report, Pilot):
        screen.items([(f"People: {report.people}", "bold"), ("means, with 95% confidence intervals", "dim")])
    else:
        screen.prose((wording.period(report), "bold"))
    screen.blank()
    screen.pairs([(label, [(value, "bold"), (f"  {note}", "dim")]) for label, value, note in wording.headlines(report)])
    if silences := wording.silences(report):
        _heading(screen, "Why it stayed silent")
        longest = silences[0][1] or 1
        bars = [(written, ("━" * round(size / longest * _BAR_CELLS), "cyan"), why) for why, size, written in silences]
        if screen.fits(bars, _MARGIN):
            screen.table(bars, _MARGIN, right=[0])
        else:
            screen.pairs([(written, why) for written, _, why in bars], _MARGIN)
    if report.agents:
        _heading(screen, "By agent")
        heading, *rows = wording.agents(report)
        screen.table([[(cell, "dim") for cell in heading], *rows], _MARGIN, right=range(1, len(heading)))


def _heading(screen: Screen, title: str) -> None:
    screen.blank()
    screen.prose((title, "bold cyan"))
