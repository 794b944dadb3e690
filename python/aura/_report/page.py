"""A report as one HTML page, which runs no script and loads nothing."""

from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files

from aura._report import charts, wording
from aura._report.charts import Column
from aura._report.figures import TARGET_TOKENS_LEFT, Report, total
from aura._report.pilot import Pilot
from aura._review import Day

_TOKENS, _CARDS = "Tokens left at day's end", "Cards a day"
_TARGET_NOTE = f"The dashed line is the target for the mean, {TARGET_TOKENS_LEFT:.1f}. Idle days count."
_STUB = 0.06  # so that a day with no token left does not look like a missing day
_KEY = " &nbsp; ".join(
    f'<span class="{style}">&#9632;</span> {name}'
    for style, name in (("good", "useful"), ("plain", "neither"), ("bad", "dismissed"))
)


def page_of(report: Report) -> str:
    return _page("Aura report", wording.period(report), report, _daily_charts(report.days))


def pilot_page_of(pilot: Pilot, reports: Sequence[Report]) -> str:
    lead = f"People: {pilot.people}. Each figure is the mean of theirs, with its 95% confidence interval."
    return _page("Aura pilot", lead, pilot, _personal_charts(reports))


def _page(title: str, lead: str, report: Report | Pilot, sections: Iterator[str]) -> str:
    tiles = (
        f"<div><dt>{escape(label)}</dt><dd>{value}<small>{escape(note)}</small></dd></div>"
        for label, value, note in wording.headlines(report)
    )
    body = [f"<h1>{title}</h1><p>{escape(lead)}</p><dl>{''.join(tiles)}</dl>", *sections]
    if report.silences:
        body.append(f"<h2>Why it stayed silent</h2>{charts.bars(wording.silences(report))}")
    if report.agents:
        body.append(f"<h2>By agent</h2>{_table(wording.agents(report))}")
    return "\n".join(
        [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
            f"<title>{title}</title><style>{files(__package__).joinpath('page.css').read_text('utf-8')}</style>",
            "</head><body>",
            *body,
            "</body></html>\n",
        ]
    )


def _daily_charts(days: Sequence[Day]) -> Iterator[str]:
    left = [_tokens_column(str(day.date), day.tokens_left) for day in days if day.tokens_left is not None]
    if left:
        chart = charts.columns(_TOKENS, left, least_top=max(day.ceiling for day in days), target=TARGET_TOKENS_LEFT)
        yield _section(_TOKENS, _TARGET_NOTE, chart)
    if days:
        yield _section(_CARDS, _KEY, charts.columns(_CARDS, [_cards_column(day) for day in days]))


def _personal_charts(reports: Sequence[Report]) -> Iterator[str]:
    means = sorted(report.mean_eod_budget for report in reports if report.mean_eod_budget is not None)
    if means:
        data = [_tokens_column(f"person {place}", mean) for place, mean in enumerate(means, 1)]
        chart = charts.columns(_TOKENS, data, target=TARGET_TOKENS_LEFT)
        yield _section(_TOKENS, f"One bar for each person, lowest first. {_TARGET_NOTE}", chart)


def _tokens_column(label: str, tokens: float) -> Column:
    return Column(label, f"{tokens:g} left", [("good" if tokens >= TARGET_TOKENS_LEFT else "bad", max(tokens, _STUB))])


def _cards_column(day: Day) -> Column:
    tally = total(day.agents.values())
    dismissed = max(min(tally.dismissed, tally.cards - tally.useful), 0)  # a card can have both taps
    parts = [("good", tally.useful), ("plain", tally.cards - tally.useful - dismissed), ("bad", dismissed)]
    note = f"{tally.cards} shown, {tally.useful} useful, {tally.dismissed} dismissed"
    return Column(str(day.date), note, [part for part in parts if part[1] > 0])


def _section(title: str, note_html: str, chart: str) -> str:
    return f"<h2>{escape(title)}</h2><p>{note_html}</p>{chart}"


def _table(rows: wording.Table) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        figures = "".join(f'<{tag} class="figure">{escape(cell)}</{tag}>' for cell in cells[1:])
        return f"<tr><{tag}>{escape(cells[0])}</{tag}>{figures}</tr>"

    return f"<table>{row(rows[0], 'th')}{''.join(row(cells, 'td') for cells in rows[1:])}</table>"
