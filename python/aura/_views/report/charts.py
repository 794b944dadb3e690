"""Charts as inline SVG. Each bar has a title, so that a pointer can read its figure."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

from msgspec import Struct

# Heights are in pixels and widths in percent, so that the text keeps its size on a narrow screen.
_HEIGHT, _TOP, _BOTTOM = 190, 12, 24
_WIDEST_BAR = 6
_DIGIT_WIDTH = 3
_MOST_TICKS = 5


class Column(NamedTuple):
    """`parts` are stacked from the bottom, each a CSS class and a size."""

    label: str
    note: str
    parts: Sequence[tuple[str, float]]


class Chart(Struct, frozen=True):
    """A chart of columns. `key` says what each of their classes means."""

    title: str
    columns: Sequence[Column]
    note: str = ""
    key: Mapping[str, str] = {}
    least_top: float = 1
    target: float | None = None

    def svg(self) -> str:
        """Escaped, and with no style of its own: the classes are good, plain, bad, grid and target."""
        highest = max(self.least_top, *(sum(size for _, size in column.parts) for column in self.columns))
        step = _round_step(highest / _MOST_TICKS)
        top = step * math.ceil(highest / step)
        left = _DIGIT_WIDTH * max(len(str(top)), 2)
        pitch = (100 - left) / len(self.columns)
        width = min(pitch * 0.8, _WIDEST_BAR)

        def y(level: float) -> float:
            return _HEIGHT - _BOTTOM - level / top * (_HEIGHT - _TOP - _BOTTOM)

        def rule(level: float, style: str) -> str:
            return f'<line class="{style}" x1="{left}%" x2="100%" y1="{y(level):.1f}" y2="{y(level):.1f}"/>'

        shapes = [
            f'{rule(tick, "grid")}<text x="0" y="{y(tick) + 4:.1f}">{tick}</text>' for tick in range(0, top + 1, step)
        ]
        for index, column in enumerate(self.columns):
            x, level = left + pitch * (index + 0.5) - width / 2, 0.0
            shapes.append(f"<g><title>{escape(column.label)}: {escape(column.note)}</title>")
            for style, size in column.parts:
                box = f'x="{x:.2f}%" y="{y(level + size):.1f}" width="{width:.2f}%" height="{y(0) - y(size):.1f}"'
                shapes.append(f'<rect class="{style}" {box}/>')
                level += size
            shapes.append("</g>")
        if self.target is not None:
            shapes.append(rule(self.target, "target"))
        first, last = self.columns[0], self.columns[-1]
        ends = [(first, left, "start"), (last, 100, "end")] if first is not last else [(first, 50 + left / 2, "middle")]
        for column, x, anchor in ends:
            shapes.append(f'<text x="{x}%" y="{_HEIGHT - 4}" text-anchor="{anchor}">{escape(column.label)}</text>')
        frame = f'width="100%" height="{_HEIGHT}" role="img" aria-label="{escape(self.title)}"'
        return f"<svg {frame}>{''.join(shapes)}</svg>"


def _round_step(least: float) -> int:
    """The first of 1, 2, 5, 10, 20 and so on that is no less."""
    power: int = 10 ** max(math.floor(math.log10(least)), 0)
    return next(step * power for step in (1, 2, 5, 10) if step * power >= least)
