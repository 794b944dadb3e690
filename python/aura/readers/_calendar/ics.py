"""Streams an iCalendar file as components, so that each is parsed alone and a broken one spoils no other."""

import io
import quopri
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TextIO

import aura
from aura.readers._charsets import legacy_codec
from aura.readers._text import head_of, mend, open_text

LONGEST_LINE = 1_000_000

_DEPTHS = {"VCALENDAR": 0} | dict.fromkeys(("VEVENT", "VTIMEZONE", "VTODO", "VJOURNAL", "VFREEBUSY"), 1)
_NESTED = 2
_NAME = re.compile(r"\s*([A-Za-z0-9-]*)")
_REST = re.compile(r'((?:;(?:"[^"]*+"|[^":;])*+)*+)\s*:(.*)', re.DOTALL)
_PARAMETER = re.compile(r';([^=;]++)=("[^"]*"|[^;]*)')
_REST_OF_ZONE = re.compile(r"(\d\d(?:\D.*?)?|//.*?):(\d{4}-?\d\d-?\d\d.*)")
_FOLD = re.compile(rb"(?:\r\n?|\n)[ \t]")
_ESCAPE = re.compile(r"\\([\\;,:nN])")


class Property(NamedTuple):
    value: str
    parameters: dict[str, str]

    def has(self, parameter: str, *values: str) -> bool:
        return self.parameters.get(parameter, "").upper() in values


@dataclass(slots=True)
class Component:
    """`calendar` is the line on which its VCALENDAR begins, and `overlong` names the properties that were cut."""

    name: str
    line: int
    calendar: int
    properties: dict[str, list[Property]] = field(default_factory=dict)
    parts: list["Component"] = field(default_factory=list)
    overlong: set[str] = field(default_factory=set)
    broken_off_at: int | None = None

    def all(self, name: str) -> list[Property]:
        return self.properties.get(name, [])

    def first(self, name: str) -> Property | None:
        return self.properties[name][0] if name in self.properties else None

    def text(self, name: str) -> str:
        found = self.first(name)
        return unescaped(found.value) if found else ""


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: "\n" if escape[1] in "nN" else escape[1], text) if "\\" in text else text


def components(file: aura.File, wanted: Container[str]) -> Iterator[Component]:
    """What each calendar holds, and then the calendar itself. Only the `wanted` properties are kept."""
    opened: list[Component] = []
    number = 1
    for number, line in _unfolded(file):
        found = _NAME.match(line)
        assert found, "the pattern matches any text"
        name, rest = found[1].upper(), line[found.end() :]
        if name in ("BEGIN", "END"):
            kind = rest.partition(":")[2].strip().upper()
            depth = _DEPTHS.get(kind, _NESTED)
            if depth == 0 and name == "BEGIN":
                yield from _broken_off(opened, number)
            # Whatever was left open ends here too, since some programs forget an END.
            while len(opened) > depth:
                closed = opened.pop()
                if len(opened) < _NESTED:
                    yield closed
                elif opened[-1].name == "VTIMEZONE":
                    opened[-1].parts.append(closed)
            if name == "BEGIN" and len(opened) == depth:
                opened.append(Component(kind, number, opened[0].line if opened else number))
        elif opened and name in wanted:
            if len(line) > LONGEST_LINE:
                opened[-1].overlong.add(name)
            if (parsed := _property(rest)).value:
                opened[-1].properties.setdefault(name, []).append(parsed)
    yield from _broken_off(opened, number)


def _broken_off(opened: list[Component], line: int) -> Iterator[Component]:
    """The event that was open may have lost its rule or its status, so only the calendar is given."""
    for calendar in opened[:1]:
        calendar.broken_off_at = line
        yield calendar
    opened.clear()


def _property(rest: str) -> Property:
    rest = mend(rest)  # only now, since a fold may fall inside a character
    if rest.startswith(":"):
        return Property(rest[1:].strip(), {})
    found = _REST.match(rest)
    head, value = found.groups() if found else rest.partition(":")[::2]  # a quote was left open
    parameters = {key.strip().upper(): text.strip('"') for key, text in _PARAMETER.findall(head)}
    if "TZID" in parameters and (zone := _REST_OF_ZONE.match(value)):  # TZID=GMT+05:30, left unquoted
        parameters["TZID"], value = f"{parameters['TZID']}:{zone[1]}", zone[2]
    if _is_quoted_printable(head):
        value = _decoded(quopri.decodestring(value.encode()), parameters.get("CHARSET"))
    return Property(value.strip(), parameters)


def _is_quoted_printable(head: str) -> bool:
    return "QUOTED-PRINTABLE" in head.upper()


def _decoded(raw: bytes, charset: str | None) -> str:
    try:
        return raw.decode(charset or "utf-8")
    except (LookupError, ValueError):
        return mend(raw.decode("utf-8", "surrogateescape"))


def _opened(file: aura.File) -> TextIO:
    """Older programs write the system's charset. The Western one is mended line by line, as UTF-8 may follow."""
    codec = legacy_codec(_FOLD.sub(b"", head_of(file)))
    return open_text(file) if codec in (None, "cp1252") else io.TextIOWrapper(file.open("rb"), codec, "replace")


def _unfolded(file: aura.File) -> Iterator[tuple[int, str]]:
    """Lines with their numbers. One over the limit is cut soon after it, so that an attachment takes no memory."""
    number, start, size, parts = 0, 1, 0, [""]
    line_has_ended, ends_in_equals = True, False
    with _opened(file) as stream:
        for piece in iter(partial(stream.readline, LONGEST_LINE), ""):
            number += line_has_ended
            text = piece.removesuffix("\n")
            if not line_has_ended:
                pass
            elif ends_in_equals and _is_quoted_printable(parts[0][:200].partition(":")[0]):
                parts[-1] = parts[-1].removesuffix("=")
            elif text.startswith((" ", "\t")):
                text = text[1:]
            elif text:
                yield start, "".join(parts)
                start, size, parts, text = number, 0, [], text.lstrip("\ufeff")
            if size <= LONGEST_LINE and (text or not parts):
                parts.append(text)
                size += len(text)
            line_has_ended, ends_in_equals = piece.endswith("\n"), text.endswith("=")
    yield start, "".join(parts)
