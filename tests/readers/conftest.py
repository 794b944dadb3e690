import itertools
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import pytest

import aura
from aura._exports import Export
from support import ZONE


class Read(NamedTuple):
    signals: list
    unreadable: list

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
    """Reads a path, or a file with the given content."""

    def read(source, tz=ZONE, **options):
        export = Export(source if isinstance(source, Path) else save(source))
        items = list(export.read(aura.ReadOptions(tz=ZoneInfo(tz), **options)))
        return Read(*([item for item in items if isinstance(item, kind)] for kind in (aura.Signal, aura.Unreadable)))

    return read
