"""A report as CSV. Every name from outside follows a prefix of ours, so no cell can start a formula."""

import csv
import io
from collections.abc import Iterator

from aura._api.review import Tally
from aura._views.report.figures import Report, total
from aura._views.report.pilot import Estimate, Pilot
from aura._views.report.traffic import traffic_by_day

_TALLIED = Tally.__struct_fields__


def sheet_of(report: Report | Pilot) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(_days(report) if isinstance(report, Report) else _figures(report))
    return text.getvalue()


def _days(report: Report) -> Iterator[list[object]]:
    yield [
        *("date", "tokens_left", "ceiling", *_TALLIED, "silences"),
        *(f"silence.{_plain(reason)}" for reason in report.silences),
        *(f"agent.{_plain(name)}.{field}" for name in report.agents for field in _TALLIED),
        "arrivals",
    ]
    for day, traffic in zip(report.days, traffic_by_day(report.days), strict=True):
        overall = total(day.agents.values())
        yield [
            *(day.date, day.tokens_left, day.ceiling, *(getattr(overall, field) for field in _TALLIED)),
            sum(day.silences.values()),
            *(day.silences.get(reason, 0) for reason in report.silences),
            *(getattr(day.agents.get(name, Tally()), field) for name in report.agents for field in _TALLIED),
            traffic.arrivals,
        ]


def _figures(pilot: Pilot) -> Iterator[list[object]]:
    yield ["figure", *Estimate.__struct_fields__]
    named = {name: figure for name in Pilot.__struct_fields__ if isinstance(figure := getattr(pilot, name), Estimate)}
    named |= {f"silence.{_plain(reason)}": figure for reason, figure in pilot.silences.items()}
    named |= {f"agent.{_plain(name)}.{of}": figure for name, own in pilot.agents.items() for of, figure in own.items()}
    for name, figure in named.items():
        yield [name, figure.mean, figure.low, figure.high, figure.people]


def _plain(name: str) -> str:
    """A spreadsheet may split at other separators than the comma, and a terminal obeys controls."""
    return "".join(letter if letter.isalnum() or letter in "_-" else "_" for letter in name)
