import itertools
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import pytest

import aura
from aura._importer import find_exports
from support import ZONE


class Read(NamedTuple):
    signals: list
    unreadable: list
    formats: list
    skipped: list

    def field(self, name):
        return [getattr(signal, name) for signal in self.signals]


@pytest.fixture
def data():
    return Path(__file__).parent.parent / "data"


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes to a new file. The default name says nothing of the format."""
    folders = itertools.count()

    def save(content, name="export"):
        path = tmp_path / str(next(folders)) / name
        path.parent.mkdir(parents=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    """Reads a file, folder or zip, or a file with the given content. Signals come as the readers yield them."""

    def read(source, tz=ZONE, **options):
        found = find_exports([source if isinstance(source, Path) else save(source)])
        items = [item for export in found.exports for item in export.read(aura.ReadOptions(tz=ZoneInfo(tz), **options))]
        records = ([item for item in items if isinstance(item, kind)] for kind in (aura.Signal, aura.Unreadable))
        return Read(*records, [export.format for export in found.exports], found.skipped)

    return read
