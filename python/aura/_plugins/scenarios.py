"""Scenarios: files of events that exercise one agent, for its tests and for `aura bench`."""

from pathlib import Path

from aura._errors import InputError
from aura._exports import find_exports, guess_zone, read_together
from aura._plugins.contract import ReadOptions, Unreadable
from aura._signals import Signal
from aura._zones import find_zone


def read_scenario(path: Path, zone: str | None) -> tuple[str, list[Signal]]:
    """The zone, which unless given is the file's own or else UTC, and the events in time order."""
    exports = find_exports([path.absolute()]).exports
    zone = zone or guess_zone(exports) or "UTC"
    events = []
    for export, record in read_together(exports, ReadOptions(tz=find_zone(zone))):
        if isinstance(record, Unreadable):
            raise InputError(f"{export.label}, {record.where}: {record.reason}")
        events.append(record)
    if not events:
        raise InputError(f"{path}: there are no events in it")
    return zone, sorted(events, key=lambda event: event.ts.timestamp())
