"""Reads one VEVENT, and mends the slips that calendar programs make."""

import logging
from collections.abc import Iterator, Set
from datetime import UTC, date, datetime, tzinfo
from typing import NamedTuple

import aura
from aura.readers._calendar import details, times
from aura.readers._calendar.details import Details
from aura.readers._calendar.ics import LONGEST_LINE, Component, Property
from aura.readers._calendar.times import Length
from aura.readers._calendar.zones import Zones
from aura.readers._records import instant

NEVER_SAVED = datetime(1970, 1, 1, tzinfo=UTC)

_ALL_DAY = "X-MICROSOFT-CDO-ALLDAYEVENT"
PROPERTIES = {
    *("UID", "SEQUENCE", "DTSTART", "DTEND", "DURATION", "RECURRENCE-ID", "RRULE", "RDATE", "EXRULE", "EXDATE"),
    *(_ALL_DAY, "DTSTAMP", "LAST-MODIFIED", *details.PROPERTIES),
}
_log = logging.getLogger("aura")


class Event(NamedTuple):
    """Times are aware, and an all-day event has dates. `replaces` is the occurrence that an override stands for."""

    line: int
    zones: Zones
    sequence: int
    saved: datetime
    edited: datetime | None
    details: Details
    start: date
    length: Length | None
    replaces: date | None
    replaces_later_ones: bool
    rules: tuple[str, ...]
    removing_rules: tuple[str, ...]
    added: tuple[tuple[date, Length | None], ...]
    removed: tuple[date, ...]

    @property
    def version(self) -> tuple[int, datetime]:
        return self.sequence, self.saved

    def called_off(self) -> "Event":
        return self._replace(details=self.details._replace(cancelled=True))


def parse_event(component: Component, zones: Zones, me: Set[str], *, is_cancellation: bool) -> Event:
    if cut := sorted(component.overlong - {"DESCRIPTION"}):
        raise ValueError(f"its {cut[0]} is longer than {LONGEST_LINE:,} characters")
    edited = _stamp(component, "LAST-MODIFIED")
    saved = max(edited, _stamp(component, "DTSTAMP"))
    start = _first_time(component, "DTSTART", zones, zones.home)
    zone = times.zone_of(start, zones.home) if start else zones.home
    replaces = _first_time(component, "RECURRENCE-ID", zones, zone)
    start = start or replaces or (saved if is_cancellation else None)
    if start is None:
        raise ValueError("it has no DTSTART")
    try:
        end, duration = _first_time(component, "DTEND", zones, zone), component.text("DURATION")
        length = times.parse_length(duration) if duration and not end else None
    except ValueError as error:
        _log.warning("A calendar's event at line %d is read without an end: %s", component.line, error)
        end = length = None
    if component.text(_ALL_DAY).upper() == "TRUE" and (times.is_midnight(start) or zone is UTC):
        start, end = times.day_meant(start, zones.home), end and times.day_meant(end, zones.home)
    sequence = component.text("SEQUENCE")
    event = Event(
        line=component.line,
        zones=zones,
        sequence=int(sequence[:18]) if sequence.isdecimal() else 0,
        saved=saved,
        edited=None if edited == NEVER_SAVED else edited,
        details=details.parse_details(component, me),
        start=start,
        length=times.length_between(start, end) if end else length,
        replaces=replaces,
        replaces_later_ones=any(found.has("RANGE", "THISANDFUTURE") for found in component.all("RECURRENCE-ID")),
        rules=tuple(dict.fromkeys(rule.value for rule in component.all("RRULE"))),
        removing_rules=tuple(rule.value for rule in component.all("EXRULE")),
        added=tuple(_listed(component, "RDATE", zones, zone)),
        removed=tuple(moment for moment, _ in _listed(component, "EXDATE", zones, zone)),
    )
    return event.called_off() if is_cancellation else event


def unreadable(line: int, error: ValueError) -> aura.Unreadable:
    """An `InputError` names something that the person can mend."""
    return aura.Unreadable(f"line {line}", f"an event was left out: {error}", isinstance(error, aura.InputError))


def _time(text: str, name: str, found: Property, zones: Zones, otherwise: tzinfo) -> date:
    moment = times.parse_time(text, name, otherwise)
    if found.has("VALUE", "DATE") and times.is_midnight(moment):
        return times.day_of(moment)
    tzid = found.parameters.get("TZID", "").strip()
    if tzid and isinstance(moment, datetime) and not text.strip().upper().endswith("Z"):
        return times.parse_time(text, name, zones.find(tzid))
    return moment


def _first_time(component: Component, name: str, zones: Zones, zone: tzinfo) -> date | None:
    found = component.first(name)
    return _time(found.value, name, found, zones, zone) if found else None


def _listed(component: Component, name: str, zones: Zones, zone: tzinfo) -> Iterator[tuple[date, Length | None]]:
    """Each start, with its length if it is a period."""
    for found in component.all(name):
        for item in filter(str.strip, found.value.replace("\\", "").replace(";", ",").split(",")):
            first, _, last = item.partition("/")
            start = _time(first, name, found, zones, zone)
            if "P" in last.upper():
                yield start, times.parse_length(last)
            else:
                yield start, times.length_between(start, _time(last, name, found, zones, zone)) if last else None


def _stamp(component: Component, name: str) -> datetime:
    """Some feeds copy the start into their stamps, which then say nothing of the version."""
    text = component.text(name)
    if text.removesuffix("Z") in ("", component.text("DTSTART").removesuffix("Z")):
        return NEVER_SAVED
    try:
        return max(NEVER_SAVED, instant(times.parse_time(text, name, UTC), UTC))
    except ValueError:
        return NEVER_SAVED
