"""JSON lines on stdout; notices and the progress bar on stderr."""

import logging
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar, Self

import msgspec

from aura.cli.text import clean, encoding_of, escape_json

_REDRAW_S = 0.1
_BAR_CELLS = 24


def print_json(value: object) -> None:
    Progress.erase()
    sys.stdout.write(escape_json(msgspec.json.encode(value).decode(), encoding_of(sys.stdout)) + "\n")
    sys.stdout.flush()


def print_json_pieces(pieces: Iterable[bytes]) -> None:
    """One value, from pieces of its text that each end between characters."""
    for piece in pieces:
        sys.stdout.write(escape_json(piece.decode(), encoding_of(sys.stdout)))
    print(flush=True)


def path_in_json(path: Path) -> str:
    """A name's bytes need not be UTF-8, but JSON's must."""
    return str(path).encode(errors="replace").decode()


def notice(message: str) -> None:
    Progress.erase()
    print(clean(message, encoding_of(sys.stderr)), file=sys.stderr, flush=True)


def replace_closed_streams() -> None:
    """A service may start the program without some of its streams, which Python then leaves as None."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115 - it lasts as long as the process


@contextmanager
def logged_notices() -> Iterator[None]:
    """Prints the library's warnings as notices."""
    logger, handler = logging.getLogger("aura"), _Notices()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


class _Notices(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._told: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._told:  # a command may load the plugins several times
            self._told.add(message)
            notice(message)


class Progress:
    """A bar, or without a `total` a count, on a terminal only. It makes way for each line that is printed."""

    _drawn_cells: ClassVar[int] = 0

    def __init__(self, label: str, total: int | None = None) -> None:
        self._label = label
        self._total = total
        self._done = 0
        self._visible = sys.stderr.isatty()
        self._next_draw = 0.0

    def __enter__(self) -> Self:
        self.advance(0)
        return self

    def __exit__(self, *_: object) -> None:
        self.erase()

    def advance(self, count: int = 1) -> None:
        self._done += count
        if self._visible and (now := time.monotonic()) >= self._next_draw:
            self._next_draw = now + _REDRAW_S
            self._draw()

    def reach(self, done: int, total: int) -> None:
        """For work that learns its size as it goes."""
        self._total = total
        self.advance(done - self._done)

    @staticmethod
    def erase() -> None:
        if cells := Progress._drawn_cells:
            Progress._drawn_cells = 0
            print(f"\r{' ' * cells}\r", end="", file=sys.stderr, flush=True)

    def _draw(self) -> None:
        if self._total:
            share = min(self._done / self._total, 1)
            line = f"{self._label} {share:4.0%} {'━' * round(share * _BAR_CELLS):─<{_BAR_CELLS}}"
        else:
            line = f"{self._label} {self._done:,}"
        columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        line = clean(line, encoding_of(sys.stderr))[: columns - 1]  # a line that wraps could not be erased
        Progress._drawn_cells = len(line)
        print(f"\r{line}", end="", file=sys.stderr, flush=True)
