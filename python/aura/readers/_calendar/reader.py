"""Reads iCalendar files. The modules that import the calendar libraries are loaded only when one is read."""

import re
from collections.abc import Iterator
from pathlib import Path

import aura
from aura.readers._calendar.ics import read_calendars
from aura.readers._text import head_text

MOST_IN_A_FILE = 250_000

_START = re.compile(r"(?:.*\n){0,10}?BEGIN:VCALENDAR[ \t]*(?:\n|\Z)", re.IGNORECASE)


class CalendarReader:
    name = "calendar"

    def recognises(self, path: Path, head: bytes) -> bool:
        return _START.match(head_text(head)) is not None

    def zone(self, path: Path) -> str | None:
        from aura.readers._calendar.zones import main_zone

        return main_zone(read_calendars(path))

    def read(self, path: Path, options: aura.ReadOptions) -> Iterator[aura.Signal | aura.Unreadable]:
        from aura.readers._calendar.occurrences import signals

        count = 0
        for calendar in read_calendars(path):
            for item in signals(calendar, options):
                count += 1
                if count > MOST_IN_A_FILE:
                    raise aura.InputError(
                        f"it has over {MOST_IN_A_FILE:,} occurrences; choose fewer with --from and --to"
                    )
                yield item
            if not calendar.is_whole:
                yield aura.Unreadable(f"line {calendar.last_line}", "the calendar is cut short; export it again", True)
