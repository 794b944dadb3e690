"""The sample flows that `demo` shows and `bench` times."""

from collections.abc import Sequence
from pathlib import Path

from aura._errors import InputError
from aura._exports import Export, find_exports, read_together
from aura._plugins.contract import ReadOptions, Unreadable
from aura._signals import Signal
from aura._zones import find_zone

_FOLDER = Path(__file__).parent.parent / "demo"


def sample_flows() -> dict[str, Export]:
    """By title, which comes from the file's name."""
    paths = sorted(path for path in _FOLDER.iterdir() if path.suffix == ".jsonl")
    return {path.stem.replace("-", " ").capitalize(): find_exports([path]).exports[0] for path in paths}


def events_of(exports: Sequence[Export], zone: str | None) -> list[Signal]:
    """In time order."""
    events = []
    for export, record in read_together(exports, ReadOptions(tz=find_zone(zone))):
        if isinstance(record, Unreadable):
            raise InputError(f"{export.label}, {record.where}: {record.reason}; reinstall Aura to restore the file")
        events.append(record)
    return sorted(events, key=lambda event: event.ts.timestamp())
