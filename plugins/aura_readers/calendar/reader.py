"""Reads iCalendar files. The modules that import the calendar libraries are loaded only when one is read."""

import re
from collections.abc import Iterator

import aura
from aura.readers import head_text

_START = re.compile(r"(?:.*\n){0,10}?BEGIN:VCALENDAR[ \t]*(?:\n|\Z)", re.IGNORECASE)


class CalendarReader:
    name = "calendar"
    expands_series = True

    def recognises(self, path: aura.File, head: bytes) -> bool:
        return _START.match(head_text(head)) is not None

    def zone(self, path: aura.File) -> str | None:
        from aura_readers.calendar.zones import main_zone

        return main_zone(path)

    def read(self, path: aura.File, options: aura.ReadOptions) -> Iterator[aura.Signal | aura.Unreadable]:
        from aura_readers.calendar.events import read_events
        from aura_readers.calendar.occurrences import signals

        by_uid, faults = read_events(path, options)
        yield from faults
        yield from signals(by_uid, options)
