"""A report as one HTML page, which runs no script and loads nothing."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files

from aura._views.report.charts import Chart
from aura._views.summary import Summary


def page_of(title: str, summary: Summary) -> str:
    tiles = (
        f"<div><dt>{escape(label)}</dt><dd>{value}<small>{escape(note)}</small></dd></div>"
        for label, value, note in summary.headlines
    )
    body = [f"<h1>{title}</h1><p>{escape(summary.period)}</p><dl>{''.join(tiles)}</dl>", *map(_chart, summary.charts)]
    if summary.silences:
        body.append(f"<h2>Why it stayed silent</h2>{_bars(summary.silences)}")
    if summary.agents:
        body.append(f"<h2>By agent</h2>{_table(summary.agents)}")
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


def _chart(chart: Chart) -> str:
    key = " &nbsp; ".join(f'<span class="{style}">&#9632;</span> {name}' for style, name in chart.key.items())
    return f"<h2>{escape(chart.title)}</h2><p>{escape(chart.note)}{key}</p>{chart.svg()}"


def _bars(rows: Sequence[tuple[str, float, str]]) -> str:
    longest = max(size for _, size, _ in rows) or 1
    cells = (
        f'<tr><td>{escape(label)}</td><td class="track"><div style="width:{size / longest:.1%}"></div></td>'
        f'<td class="figure">{escape(written)}</td></tr>'
        for label, size, written in rows
    )
    return f"<table>{''.join(cells)}</table>"


def _table(rows: Sequence[Sequence[str]]) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        figures = "".join(f'<{tag} class="figure">{escape(cell)}</{tag}>' for cell in cells[1:])
        return f"<tr><{tag}>{escape(cells[0])}</{tag}>{figures}</tr>"

    return f"<table>{row(rows[0], 'th')}{''.join(row(cells, 'td') for cells in rows[1:])}</table>"
