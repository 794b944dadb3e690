"""Writes a page that may hold private text."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from aura._api.errors import InputError
from aura.cli.output import notice

_PAGE_START = b"<!doctype html"


@contextmanager
def private_page(name: str) -> Iterator[Callable[[str], None]]:
    """Gives a function that writes the page, for its owner alone and whole or not at all, or with - prints it.

    A file that cannot be written is refused on entry, before any long work. So is one that holds something else, since
    `--html *.txt` would otherwise cost an export.
    """
    if name == "-":
        yield lambda page: _write(sys.stdout.buffer, page)
        return
    path = Path(name).expanduser().resolve()
    if path.exists() and not _is_replaceable(path):
        raise InputError(f"{name} is not a page, so it is not replaced; give --html a new name, such as month.html")
    try:
        handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".aura-")
    except OSError as error:
        raise InputError(f"cannot write {name}: {error.strerror}") from None

    def write(page: str) -> None:
        _write(file, page)
        file.close()
        Path(draft).replace(path)
        notice(f"Wrote {name}. It may quote your messages, so only you can read it.")

    try:
        with os.fdopen(handle, "wb") as file:
            yield write
    finally:
        Path(draft).unlink(missing_ok=True)


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_PAGE_START)) in (b"", _PAGE_START)


def _write(file: BinaryIO, page: str) -> None:
    file.write(page.encode(errors="replace"))
    file.flush()
