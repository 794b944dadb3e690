"""Charts as inline SVG. Each bar has a title, so that its figure can be read by pointer or screen reader."""

import math
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

_WIDTH, _HEIGHT = 720, 190
_LEFT, _TOP, _BOTTOM = 30, 12, 24
_WIDEST_BAR = 36
_MOST_TICKS = 5


class Column(NamedTuple):
    """`parts` are stacked from the bottom, each a CSS class and a size."""

    label: str
    note: str
    parts: Sequence[tuple[str, float]]


def columns(title: str, data: Sequence[Column], *, least_top: float = 1, target: float | None = None) -> str:
    highest = max(least_top, *(sum(size for _, size in column.parts) for column in data))
    step = math.ceil(highest / _MOST_TICKS)
    top = step * math.ceil(highest / step)
    pitch = (_WIDTH - _LEFT) / len(data)
    width = min(pitch * 0.8, _WIDEST_BAR)

    def y(level: float) -> float:
        return _HEIGHT - _BOTTOM - level / top * (_HEIGHT - _TOP - _BOTTOM)

    def rule(level: float, style: str) -> str:
        return f'<line class="{style}" x1="{_LEFT}" x2="{_WIDTH}" y1="{y(level):.1f}" y2="{y(level):.1f}"/>'

    shapes = [
        f'{rule(tick, "grid")}<text x="{_LEFT - 8}" y="{y(tick) + 4:.1f}" text-anchor="end">{tick}</text>'
        for tick in range(0, top + 1, step)
    ]
    for index, column in enumerate(data):
        x, level = _LEFT + pitch * (index + 0.5) - width / 2, 0.0
        shapes.append(f"<g><title>{escape(column.label)}: {escape(column.note)}</title>")
        for style, size in column.parts:
            box = f'x="{x:.1f}" y="{y(level + size):.1f}" width="{width:.1f}" height="{y(0) - y(size):.1f}"'
            shapes.append(f'<rect class="{style}" {box}/>')
            level += size
        shapes.append("</g>")
    if target is not None:
        shapes.append(rule(target, "target"))
    for column, x, anchor in [(data[0], _LEFT, "start"), (data[-1], _WIDTH, "end")][: len(data)]:
        shapes.append(f'<text x="{x}" y="{_HEIGHT - 4}" text-anchor="{anchor}">{escape(column.label)}</text>')
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{escape(title)}">{"".join(shapes)}</svg>'


def bars(rows: Sequence[tuple[str, float, str]]) -> str:
    """Labels, sizes, and the sizes written out."""
    longest = max(size for _, size, _ in rows) or 1
    cells = (
        f'<tr><td>{escape(label)}</td><td class="track"><div style="width:{size / longest:.1%}"></div></td>'
        f'<td class="figure">{escape(written)}</td></tr>'
        for label, size, written in rows
    )
    return f"<table>{''.join(cells)}</table>"
