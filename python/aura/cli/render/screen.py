"""Lays text out for the terminal. It takes only plain strings and styles, so nothing is read as markup."""

import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import click

from aura.cli.output import Progress
from aura.cli.text import clean, encoding_of

Span = str | tuple[str, str]  # text, or text and its style, such as "bold red"
Phrase = Span | list[Span]
_Text = list[tuple[str, str]]  # spans that are safe to print

_USUAL_WIDTH = 80
_WIDEST = 100  # longer lines are hard to read
_NARROWEST = 16  # a column of prose
_GAP = "  "
_EFFECTS = ("bold", "dim", "italic", "underline")
_WORD = re.compile(r" *[^ ]+ *")
_OWN_MARKS = dict.fromkeys(map(ord, "·●○│┃━"))  # each one cell wide


class Screen:
    """`margin` starts each line, and `first`, where given, takes its place on the first."""

    def __init__(self) -> None:
        self._encoding = encoding_of(sys.stdout)
        is_terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        self._has_styles = is_terminal or bool(os.environ.get("FORCE_COLOR"))
        self._has_colour = not os.environ.get("NO_COLOR")
        self.width = min(_columns(), _WIDEST)

    def blank(self) -> None:
        self._print([])

    def line(self, phrase: Phrase, margin: Phrase = "") -> None:
        """Never wraps, so that it can be copied."""
        self._print(self._text(margin) + self._text(phrase))

    def prose(self, phrase: Phrase, margin: Phrase = "", first: Phrase | None = None) -> None:
        self._print_all(_wrap(self._text(phrase), self._room(margin)), margin, first)

    def items(self, items: Iterable[Phrase], margin: Phrase = "", first: Phrase | None = None) -> None:
        """Short items with dots between. Lines break between items where they can."""
        room, dot = self._room(margin), self._text((" · ", "dim"))
        lines: list[_Text] = []
        for item in filter(None, map(self._text, items)):
            if lines and _width(joined := lines[-1] + dot + item) <= room:
                lines[-1] = joined
            else:
                lines += _wrap(item, room)
        self._print_all(lines, margin, first)

    def fits(self, rows: Sequence[Sequence[Phrase]], margin: Phrase = "") -> bool:
        widths = self._widths(rows)
        return sum(widths) + len(_GAP) * (len(widths) - 1) <= self._room(margin)

    def table(self, rows: Sequence[Sequence[Phrase]], margin: Phrase = "", right: Collection[int] = ()) -> None:
        """Aligned columns, which never wrap. Those whose index is in `right` are aligned to the right."""
        widths = self._widths(rows)
        for row in rows:
            line = self._text(margin)
            for index, cell in enumerate(map(self._text, row)):
                padding = (" " * (widths[index] - _width(cell)), "")
                line += [padding, *cell, (_GAP, "")] if index in right else [*cell, padding, (_GAP, "")]
            self._print(line)

    def pairs(self, rows: Sequence[tuple[Phrase, Phrase]], margin: str = "") -> None:
        """Labels with their values beside them or, where that leaves too little room, under them."""
        label_width = self._widths(rows)[0] + len(_GAP)
        for label, value in rows:
            if self._room(margin) - label_width >= _NARROWEST:
                padding = " " * (label_width - _width(self._text(label)))
                self.prose(value, margin + " " * label_width, first=[margin, *spans(label), padding])
            else:
                self.prose(label, margin)
                self.prose(value, margin + _GAP)

    def _text(self, phrase: Phrase) -> _Text:
        styled = ((span, "") if isinstance(span, str) else span for span in spans(phrase))
        return [(safe, style) for words, style in styled if (safe := clean(words, self._encoding))]

    def _room(self, margin: Phrase) -> int:
        return max(self.width - _width(self._text(margin)), _NARROWEST)

    def _widths(self, rows: Sequence[Sequence[Phrase]]) -> list[int]:
        return [max(_width(self._text(cell)) for cell in column) for column in zip(*rows, strict=True)]

    def _print_all(self, lines: Iterable[_Text], margin: Phrase, first: Phrase | None) -> None:
        for index, line in enumerate(lines):
            self._print(self._text(margin if index or first is None else first) + line)

    def _print(self, line: _Text) -> None:
        Progress.erase()
        shown = _slice(line, 0, len(_plain(line).rstrip()))
        if self._has_styles:
            click.echo("".join(self._styled(*span) for span in shown), color=True)
        else:
            print(_plain(shown), flush=True)

    def _styled(self, words: str, style: str) -> str:
        wanted: dict[str, Any] = {}
        for name in style.split():
            if name in _EFFECTS:
                wanted[name] = True
            elif self._has_colour:
                wanted["fg"] = name
        return click.style(words, **wanted) if wanted else words


def spans(phrase: Phrase) -> list[Span]:
    return phrase if isinstance(phrase, list) else [phrase]


def _columns() -> int:
    """That of any stream which is a terminal, so that output piped to a pager fits too."""
    if (given := os.environ.get("COLUMNS", "")).isdecimal():
        return int(given) or _USUAL_WIDTH
    for descriptor in range(3):
        with suppress(OSError):
            return os.get_terminal_size(descriptor).columns or _USUAL_WIDTH
    return _USUAL_WIDTH


def _plain(text: _Text) -> str:
    return "".join(words for words, _ in text)


def _width(text: _Text) -> int:
    return _cells(_plain(text))


def _cells(words: str) -> int:
    if words.isascii() or words.translate(_OWN_MARKS).isascii():
        return len(words)
    from rich.cells import cell_len

    return cell_len(words)


def _slice(text: _Text, start: int, end: int) -> _Text:
    kept = []
    for words, style in text:
        if part := words[max(start, 0) : max(end, 0)]:
            kept.append((part, style))
        start, end = start - len(words), end - len(words)
    return kept


def _wrap(text: _Text, room: int) -> list[_Text]:
    plain = _plain(text)
    starts = [0, *_breaks(plain, room)]
    ends = [*starts[1:], len(plain)]
    return [
        _slice(text, start, start + len(plain[start:end].rstrip(" "))) for start, end in zip(starts, ends, strict=True)
    ]


def _breaks(plain: str, room: int) -> Iterator[int]:
    """Where each line but the first begins. A word that is longer than a line is cut."""
    used = 0
    for found in _WORD.finditer(plain):
        start, word = found.start(), found[0]
        needed = _cells(word.rstrip(" "))
        if used and used + needed > room:
            yield start
            used = 0
        if needed > room:
            from rich.cells import chop_cells

            for piece in chop_cells(word.rstrip(" "), room)[:-1]:
                start, word = start + len(piece), word[len(piece) :]
                yield start
        used += _cells(word)
