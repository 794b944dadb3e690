"""Cuts an iCalendar file into its events and zones, so that each is parsed alone and a broken one spoils no other."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from aura.readers._text import mend, open_text

_LINE = re.compile(r'([A-Za-z0-9-]+)((?:;(?:"[^"]*+"|[^":;])*+)*+)\s*:(.*)', re.DOTALL)
_PARAMETER = re.compile(r';([^=;]+)=("[^"]*"|[^;]*)')
_ESCAPE = re.compile(r"\\([\\;,nN])")


class Property(NamedTuple):
    value: str
    parameters: dict[str, str]


@dataclass
class Component:
    """`properties` are its own. `source` also has the lines of what is nested in it."""

    line: int
    properties: dict[str, list[Property]] = field(default_factory=dict)
    source: list[str] = field(default_factory=list)

    def all(self, name: str) -> list[Property]:
        return [found for found in self.properties.get(name, []) if found.value]

    def first(self, name: str) -> Property | None:
        return next(iter(self.all(name)), None)

    def text(self, name: str) -> str:
        found = self.first(name)
        return _ESCAPE.sub(lambda escape: "\n" if escape[1] in "nN" else escape[1], found.value) if found else ""


@dataclass
class Calendar:
    """`last_line` is for naming the place where a file that is not whole breaks off."""

    header: Component
    events: list[Component] = field(default_factory=list)
    zones: list[Component] = field(default_factory=list)
    is_whole: bool = False
    last_line: int = 1


def read_calendars(path: Path) -> list[Calendar]:
    calendars: list[Calendar] = []
    current, nested = Component(0), False
    for number, line in _unfolded(path):
        found = _LINE.match(line)
        name, value = (found[1].upper(), found[3].strip()) if found else ("", "")
        edge = f"{name}:{value.upper()}" if name in ("BEGIN", "END") else ""
        if edge == "BEGIN:VCALENDAR":
            calendars.append(Calendar(Component(number)))
        if not calendars:
            continue
        calendar = calendars[-1]
        calendar.last_line = number
        if edge in ("BEGIN:VEVENT", "BEGIN:VTIMEZONE"):
            current, nested = Component(number, source=[edge]), False
            (calendar.events if edge == "BEGIN:VEVENT" else calendar.zones).append(current)
        elif edge in ("BEGIN:VCALENDAR", "END:VCALENDAR", "END:VEVENT", "END:VTIMEZONE"):
            current.source.append(edge)
            current, nested = calendar.header, False
            calendar.is_whole = edge == "END:VCALENDAR"
        elif found:
            current.source.append(line)
            if edge:
                nested = name == "BEGIN"
            elif not nested:
                parameters = {key.upper(): text.strip('"') for key, text in _PARAMETER.findall(found[2])}
                current.properties.setdefault(name, []).append(Property(value, parameters))
    for calendar in calendars:
        if not calendar.is_whole and calendar.events and calendar.events[-1].source[-1] != "END:VEVENT":
            calendar.events.pop()
    return calendars


def _unfolded(path: Path) -> Iterator[tuple[int, str]]:
    """A fold may fall inside a character, so text is mended only once it is joined."""
    start, parts = 1, [""]
    with open_text(path) as stream:
        for number, line in enumerate(stream, 1):
            line = line.removesuffix("\n").lstrip("\ufeff")
            if line.startswith((" ", "\t")):
                parts.append(line[1:])
            elif line:
                yield start, mend("".join(parts)).lstrip()
                start, parts = number, [line]
    yield start, mend("".join(parts)).lstrip()
