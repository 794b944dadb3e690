"""Scenarios: files of events that exercise agents, for their tests, `aura bench` and `aura demo`."""

from pathlib import Path

from aura._api.contract import ReadOptions, Unreadable
from aura._api.errors import InputError
from aura._api.signals import Signal
from aura._api.zones import find_zone
from aura._importer import find_exports, guess_zone, read_together


def read_scenario(*paths: Path, zone: str | None = None, home: Path | None = None) -> tuple[str, list[Signal]]:
    """The zone, which unless given is the files' own or else UTC, and the events in time order.

    Plugins that are disabled in `home` are not asked to read them.
    """
    exports = find_exports([path.absolute() for path in paths], home=home).exports
    zone = zone or guess_zone(exports) or "UTC"
    events = []
    for export, record in read_together(exports, ReadOptions(tz=find_zone(zone))):
        if isinstance(record, Unreadable):
            raise InputError(f"{export.label}, {record.where}: {record.reason}")
        events.append(record)
    if not events:
        raise InputError(f"{paths[0]}: there are no events in it")
    return zone, sorted(events, key=lambda event: event.ts.timestamp())
