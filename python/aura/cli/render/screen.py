"""Lays text out for the terminal. It takes only plain strings and styles, so nothing is read as markup."""

import sys
from collections.abc import Collection, Iterable, Sequence

from rich.console import Console
from rich.text import Text

from aura.cli.output import Progress
from aura.cli.text import clean, encoding_of

Span = str | tuple[str, str]  # text, or text and its style
Phrase = Span | list[Span]

_WIDEST = 100  # longer lines are hard to read
_NARROWEST = 16  # a column of prose
_GAP = "  "


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit 1, which here means a failed check


class Screen:
    """`margin` starts each line, and `first`, where given, takes its place on the first."""

    def __init__(self) -> None:
        self._console = _Console(markup=False, emoji=False, highlight=False)
        self._encoding = encoding_of(sys.stdout)
        self.width = min(self._console.width, _WIDEST)

    def blank(self) -> None:
        self._print(Text())

    def line(self, phrase: Phrase, margin: Phrase = "") -> None:
        """Never wraps, so that it can be copied."""
        self._print(self._text(margin) + self._text(phrase))

    def prose(self, phrase: Phrase, margin: Phrase = "", first: Phrase | None = None) -> None:
        self._print_all(self._wrap(self._text(phrase), self._room(margin)), margin, first)

    def items(self, items: Iterable[Phrase], margin: Phrase = "", first: Phrase | None = None) -> None:
        """Short items with dots between. Lines break between items where they can."""
        room, dot = self._room(margin), self._text((" · ", "dim"))
        lines: list[Text] = []
        for item in filter(None, map(self._text, items)):
            if lines and lines[-1].cell_len + dot.cell_len + item.cell_len <= room:
                lines[-1] = lines[-1] + dot + item
            else:
                lines += self._wrap(item, room)
        self._print_all(lines, margin, first)

    def fits(self, rows: Sequence[Sequence[Phrase]], margin: Phrase = "") -> bool:
        widths = self._widths(rows)
        return sum(widths) + len(_GAP) * (len(widths) - 1) <= self._room(margin)

    def table(self, rows: Sequence[Sequence[Phrase]], margin: Phrase = "", right: Collection[int] = ()) -> None:
        """Aligned columns, which never wrap. Those whose index is in `right` are aligned to the right."""
        widths = self._widths(rows)
        for row in rows:
            cells = [self._text(cell) for cell in row]
            for index, cell in enumerate(cells):
                (cell.pad_left if index in right else cell.pad_right)(widths[index] - cell.cell_len)
            self._print(self._text(margin) + Text(_GAP).join(cells))

    def pairs(self, rows: Sequence[tuple[Phrase, Phrase]], margin: str = "") -> None:
        """Labels with their values beside them or, where that leaves too little room, under them."""
        label_width = self._widths(rows)[0] + len(_GAP)
        for label, value in rows:
            if self._room(margin) - label_width >= _NARROWEST:
                padding = " " * (label_width - self._text(label).cell_len)
                self.prose(value, margin + " " * label_width, first=[margin, *spans(label), padding])
            else:
                self.prose(label, margin)
                self.prose(value, margin + _GAP)

    def _text(self, phrase: Phrase) -> Text:
        text = Text()
        for span in spans(phrase):
            words, style = (span, "") if isinstance(span, str) else span
            text.append(clean(words, self._encoding), style)
        return text

    def _room(self, margin: Phrase) -> int:
        return max(self.width - self._text(margin).cell_len, _NARROWEST)

    def _widths(self, rows: Sequence[Sequence[Phrase]]) -> list[int]:
        return [max(self._text(cell).cell_len for cell in column) for column in zip(*rows, strict=True)]

    def _wrap(self, text: Text, room: int) -> list[Text]:
        return list(text.wrap(self._console, room, overflow="fold"))

    def _print_all(self, lines: Iterable[Text], margin: Phrase, first: Phrase | None) -> None:
        for index, line in enumerate(lines):
            self._print(self._text(margin if index or first is None else first) + line)

    def _print(self, line: Text) -> None:
        Progress.erase()
        line.rstrip()
        self._console.print(line, soft_wrap=True)


def spans(phrase: Phrase) -> list[Span]:
    return phrase if isinstance(phrase, list) else [phrase]
