"""Gathers a file's events by UID. A file may hold many calendars, as a run of invitations or a CalDAV dump does."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import aura
from aura.readers._calendar import defined_zones, events
from aura.readers._calendar.details import own_names
from aura.readers._calendar.events import Event, parse_event, unreadable
from aura.readers._calendar.ics import Component, components
from aura.readers._calendar.zones import Zones

MOST_EVENTS = 250_000

_HEADER = {"METHOD", "PRODID", "X-WR-CALNAME", "X-WR-TIMEZONE", "X-OWNER"}
_ANSWERS = ("REPLY", "COUNTER", "DECLINECOUNTER", "REFRESH")
_NOT_EVENTS = {"VTODO": "to-dos", "VJOURNAL": "notes", "VFREEBUSY": "lists of busy times"}
_SHORTEST_UNIQUE_UID = 12
_log = logging.getLogger("aura")


class _Calendar(NamedTuple):
    name: str
    method: str
    zones: Zones
    me: set[str]


@dataclass
class Diary:
    by_uid: dict[str, list[Event]] = field(default_factory=dict)
    faults: list[aura.Unreadable] = field(default_factory=list)


def read_diary(file: aura.File, options: aura.ReadOptions) -> Diary:
    """Reads the file twice, since a zone may be defined after the events that use it."""
    diary, calendars = Diary(), dict(_calendars(file, options))
    left_out: Counter[str] = Counter()
    for component in components(file, events.PROPERTIES):
        calendar = calendars[component.calendar]
        if component.broken_off_at:
            reason = "the calendar is cut short; export it again"
            diary.faults.append(aura.Unreadable(f"line {component.broken_off_at}", reason, True))
        elif component.name in _NOT_EVENTS:
            left_out[_NOT_EVENTS[component.name]] += 1
        elif component.name == "VEVENT" and calendar.method in _ANSWERS:
            left_out["answers to invitations"] += 1
        elif component.name == "VEVENT":
            try:
                event = parse_event(component, calendar.zones, calendar.me, is_cancellation=calendar.method == "CANCEL")
            except ValueError as error:
                diary.faults.append(unreadable(component.line, error))
            else:
                diary.by_uid.setdefault(_uid(component, event, calendar), []).append(event)
    for what, count in left_out.items():
        _log.warning("A calendar's %s are not events, and are left out (%d)", what, count)
    return diary


def _calendars(file: aura.File, options: aura.ReadOptions) -> Iterator[tuple[int, _Calendar]]:
    definitions: dict[int, list[Component]] = defaultdict(list)
    count = 0
    for component in components(file, _HEADER | defined_zones.PROPERTIES):
        if component.name == "VTIMEZONE":
            definitions[component.calendar].append(component)
        elif component.name == "VCALENDAR":
            name, method = component.text("PRODID") + component.text("X-WR-CALNAME"), component.text("METHOD").upper()
            zones = Zones(component, definitions.pop(component.line, ()), options.tz)
            yield component.line, _Calendar(name, method, zones, own_names(component, options.me))
        elif (count := count + 1) > MOST_EVENTS:
            raise aura.InputError(f"it has over {MOST_EVENTS:,} events; export a shorter time")


def _uid(component: Component, event: Event, calendar: _Calendar) -> str:
    uid = component.text("UID")
    if not uid:
        return f"{event.details.title} {event.start} {event.details.location or ''}"
    # Scripts number their events from 1, and one calendar's must not replace another's.
    return uid if "@" in uid or len(uid) >= _SHORTEST_UNIQUE_UID else f"{calendar.name} {uid}"
