"""A report in the terminal."""

from collections.abc import Sequence

from aura._api.review import Day
from aura._views.report import wording
from aura._views.report.figures import Report
from aura._views.report.pilot import Pilot
from aura._views.report.traffic import Traffic, saving_in_words, traffic_by_day, traffic_by_source
from aura.cli.render.screen import Phrase, Screen

_BAR_CELLS = 16
_MOST_DAYS = 14
_MARGIN = "  "


def show_report(report: Report | Pilot, days: Sequence[Day]) -> None:
    """`days` are one person's, with the names of their sources, which a report leaves out."""
    screen = Screen()
    if isinstance(report, Pilot):
        screen.items([(f"People: {report.people}", "bold"), ("means, with 95% confidence intervals", "dim")])
    else:
        screen.prose((wording.period(report), "bold"))
    if saving := saving_in_words(by_day := traffic_by_day(days)):
        screen.prose(saving)
        _show_traffic(screen, "By source", traffic_by_source(days))
        title = "By day" if len(by_day) <= _MOST_DAYS else f"The last {_MOST_DAYS} days"
        _show_traffic(screen, title, by_day[-_MOST_DAYS:])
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


def _show_traffic(screen: Screen, title: str, rows: Sequence[Traffic]) -> None:
    _heading(screen, title)
    most = max(1, *(row.arrivals for row in rows))
    heading: list[Phrase] = ["", ("Came", "dim"), ("Interrupted", "dim"), ""]
    lines: list[list[Phrase]] = [
        [
            row.label,
            f"{row.arrivals:,}",
            f"{row.interruptions:,}",
            ("━" * round(row.arrivals / most * _BAR_CELLS), "cyan"),
        ]
        for row in rows
    ]
    if screen.fits([heading, *lines], _MARGIN):
        screen.table([heading, *lines], _MARGIN, right=[1, 2])
    else:
        screen.pairs([(row.label, row.in_words) for row in rows], _MARGIN)


def _heading(screen: Screen, title: str) -> None:
    screen.blank()
    screen.prose((title, "bold cyan"))
