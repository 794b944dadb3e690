"""The labels and tables that the terminal and the page share."""

from aura._views.reasons import reason_in_words
from aura._views.report.figures import TARGET_TOKENS_LEFT, Report, share, total
from aura._views.report.pilot import Estimate, Pilot
from aura._views.words import short_day

Table = list[list[str]]  # its first row is the heading

_FIGURES = (
    ("mean_eod_budget", "Tokens left at day's end", ".2f"),
    ("cards_a_day", "Cards a day", ".2f"),
    ("useful_share", "Marked useful", ".0%"),
    ("dismissed_share", "Dismissed", ".0%"),
)


def period(report: Report) -> str:
    if not report.days:
        return "No day is on record"
    first, last, count = report.days[0].date, report.days[-1].date, len(report.days)
    return f"{short_day(first)} to {short_day(last)}, {count:,} days" if count > 1 else short_day(first)


def headlines(report: Report | Pilot) -> list[tuple[str, str, str]]:
    """Each figure's label and value, and a note on it."""
    rows = []
    for field, label, form in _FIGURES:
        figure = getattr(report, field)
        mean, notes = (figure.mean, [interval(figure, form)]) if isinstance(figure, Estimate) else (figure, [])
        if field == "mean_eod_budget":
            verdict = "" if mean is None else ": met" if mean >= TARGET_TOKENS_LEFT else ": missed"
            notes.append(f"target {TARGET_TOKENS_LEFT:.1f}{verdict}")
        if field == "cards_a_day" and isinstance(report, Report):
            overall = total(report.agents.values())
            notes.append(f"{overall.urgent:,} urgent in all" if overall.urgent else "")
            notes.append(f"and {overall.shadowed:,} in all that shadow mode kept back" if overall.shadowed else "")
        rows.append((label, number(mean, form), "; ".join(filter(None, notes))))
    return rows


def silences(report: Report | Pilot) -> list[tuple[str, float, str]]:
    """Each reason in words, its size, and that size written out. Largest first."""
    if isinstance(report, Report):
        return [(reason_in_words(reason), count, f"{count:,}") for reason, count in report.silences.items()]
    rows = [
        (reason_in_words(reason), figure.mean or 0.0, f"{number(figure.mean, '.2f')} a day {_bracketed(figure, '.2f')}")
        for reason, figure in report.silences.items()
    ]
    return sorted(rows, key=lambda row: -row[1])


def agents(report: Report | Pilot) -> Table:
    if isinstance(report, Pilot):
        return [["Agent", "Cards a day", "Marked useful"]] + [
            [name, _with_interval(figures["cards_a_day"], ".2f"), _with_interval(figures["useful_share"], ".0%")]
            for name, figures in report.agents.items()
        ]
    return [["Agent", "Proposed", "Cards", "Urgent", "Useful", "Dismissed"]] + [
        [name, f"{tally.proposed:,}", f"{tally.cards:,}", f"{tally.urgent:,}"]
        + [number(share(taps, tally.cards), ".0%") for taps in (tally.useful, tally.dismissed)]
        for name, tally in report.agents.items()
    ]


def number(figure: float | None, form: str) -> str:
    return "-" if figure is None else format(figure, form)


def interval(figure: Estimate, form: str) -> str:
    return "" if figure.low is None else f"{number(figure.low, form)} to {number(figure.high, form)}"


def _bracketed(figure: Estimate, form: str) -> str:
    return f"({interval(figure, form)})" if figure.low is not None else ""


def _with_interval(figure: Estimate, form: str) -> str:
    return f"{number(figure.mean, form)} {_bracketed(figure, form)}".strip()
