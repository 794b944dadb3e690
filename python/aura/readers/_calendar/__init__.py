"""iCalendar files."""

import aura
from aura.readers._calendar.reader import CalendarReader


def readers() -> list[aura.Reader]:
    return [CalendarReader()]
