"""iCalendar files."""

import aura
from aura_readers.calendar.reader import CalendarReader


def readers() -> list[aura.Reader]:
    return [CalendarReader()]
