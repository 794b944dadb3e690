"""Builds a zone from a VTIMEZONE.

It becomes a `ZoneInfo`, which treats skipped and repeated hours as RFC 5545 does. dateutil's zones do not.
"""

import io
import re
import struct
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from itertools import islice
from typing import NamedTuple
from zoneinfo import ZoneInfo

from aura.readers._calendar.ics import Component
from aura.readers._calendar.rules import parse_rule
from aura.readers._calendar.times import bare, parse_time

PROPERTIES = {"TZID", "X-LIC-LOCATION", "DTSTART", "TZOFFSETFROM", "TZOFFSETTO", "RRULE", "RDATE"}

_OFFSET = re.compile(r"([+-]?)([01]?\d):?([0-5]\d):?([0-5]\d)?")
_FIRST, _LAST = bare(date(1900, 1, 1)), bare(date(2200, 1, 1))
_MOST_CHANGES = 2000
_MOST_OBSERVANCES = 200


class _Observance(NamedTuple):
    start: str
    offset_before: str
    offset: str
    rules: tuple[str, ...]
    dates: tuple[str, ...]


def defined_zone(definition: Component) -> tzinfo | None:
    """None if the definition is faulty."""
    observances = tuple(
        _Observance(
            part.text("DTSTART"),
            part.text("TZOFFSETFROM"),
            part.text("TZOFFSETTO"),
            tuple(rule.value for rule in part.all("RRULE")),
            tuple(day for listed in part.all("RDATE") for day in listed.value.split(",")),
        )
        for part in definition.parts
    )
    return _zone(observances) if len(observances) <= _MOST_OBSERVANCES else None


@lru_cache(maxsize=64)  # a CalDAV folder repeats the definition in every file
def _zone(observances: tuple[_Observance, ...]) -> tzinfo | None:
    try:
        changes = sorted(islice((change for each in observances for change in _changes(each)), _MOST_CHANGES + 1))
    except ValueError:
        return None
    if not 0 < len(changes) <= _MOST_CHANGES:
        return None
    after = {moment: offset for moment, _, offset in changes}
    offsets = list(dict.fromkeys([changes[0][1], *after.values()]))
    header = b"TZif2" + bytes(15)  # RFC 8536: an empty version 1 block, then the changes and their offsets
    blocks = [
        header + bytes(24),
        header + struct.pack(">6l", 0, 0, 0, len(after), len(offsets), 1),
        struct.pack(f">{len(after)}q", *after),
        bytes(map(offsets.index, after.values())),
        *(struct.pack(">lBB", offset, 0, 0) for offset in offsets),
        b"\0\n\n",
    ]
    return ZoneInfo.from_file(io.BytesIO(b"".join(blocks)))


def _changes(observance: _Observance) -> Iterator[tuple[int, int, int]]:
    """When, from which offset and to which, in seconds. Old offsets are often impossible, and do not matter."""
    offset, before = _seconds(observance.offset), _seconds(observance.offset_before)
    if offset is None:
        if observance.rules or observance.start >= "1970":
            raise ValueError
        return
    before = offset if before is None else before
    clock = timezone(timedelta(seconds=before))

    def onset(text: str) -> datetime:
        moment = parse_time(text, "", clock)
        return moment if isinstance(moment, datetime) else bare(moment).replace(tzinfo=clock)

    start = onset(max(observance.start, "16010101T000000"))
    onsets = list(map(onset, observance.dates))
    for text in observance.rules:
        rule = parse_rule(text, start.astimezone(clock), UTC)
        if rule.frequency != "YEARLY":
            raise ValueError
        onsets += (at.replace(tzinfo=clock) for at in islice(rule.between(_FIRST, _LAST), _MOST_CHANGES + 1))
    for at in onsets if onsets and observance.rules else [start, *onsets]:
        yield int(at.timestamp()), before, offset


def _seconds(offset: str) -> int | None:
    found = _OFFSET.fullmatch(offset)
    if found is None:
        return None
    return (int(found[2]) * 3600 + int(found[3]) * 60 + int(found[4] or 0)) * (-1 if found[1] == "-" else 1)
