"""Reads one VEVENT's properties, and mends the slips that calendar programs make."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from icalendar import vDuration

import aura
from aura.readers._calendar.ics import Component, Property
from aura.readers._calendar.zones import Zones

LAST_YEAR = 8998

_TIME = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)(?:T(\d\d):?(\d\d)(?::?(\d\d))?(?:\.\d+)?)?(Z|[+-]\d\d:?\d\d)?")
_LONGEST_TRAVEL = timedelta(days=7)


@dataclass(frozen=True)
class Event:
    """Times are aware, and an all-day event has dates. `replaces` is the occurrence that an override stands for."""

    line: int
    uid: str
    sequence: int
    title: str
    location: str | None
    travel_min: float | None
    cancelled: bool
    start: date
    end: date | None
    saved: date | None
    replaces: date | None
    replaces_later_ones: bool
    rules: tuple[str, ...]
    added: tuple[tuple[date, date | None], ...]
    removed: tuple[date, ...]


def parse_event(component: Component, zones: Zones) -> Event:
    if component.first("EXRULE"):
        raise ValueError("it uses EXRULE, which is obsolete and is not read")
    start = _first_time(component, "DTSTART", zones, zones.home)
    if start is None:
        raise ValueError("it has no DTSTART")
    zone = zone_of(start, zones.home)
    end = _first_time(component, "DTEND", zones, zone)
    if end is None and (duration := component.first("DURATION")):
        end = _after(start, duration.value)
    if component.text("X-MICROSOFT-CDO-ALLDAYEVENT").upper() == "TRUE" and _is_midnight(start):
        start = day_of(start)
    override, sequence = component.first("RECURRENCE-ID"), component.text("SEQUENCE")
    return Event(
        line=component.line,
        uid=component.text("UID"),
        sequence=int(sequence[:18]) if sequence.isdecimal() else 0,
        title=component.text("SUMMARY") or "(no title)",
        location=component.text("LOCATION") or None,
        travel_min=_travel_min(component),
        cancelled=component.text("STATUS").upper() in ("CANCELLED", "CANCELED"),
        start=start,
        end=_fitted_end(start, end),
        saved=_saved(component),
        replaces=_first_time(component, "RECURRENCE-ID", zones, zone),
        replaces_later_ones=override is not None and override.parameters.get("RANGE", "").upper() == "THISANDFUTURE",
        rules=tuple(rule.value for rule in component.all("RRULE")),
        added=_listed(component, "RDATE", zones, zone),
        removed=tuple(moment for moment, _ in _listed(component, "EXDATE", zones, zone)),
    )


def parse_time(text: str, name: str, zone: tzinfo) -> date:
    """A date or an aware time. `name` is the property's, for the error."""
    found = _TIME.fullmatch(text.strip().upper())
    try:
        if found is None or not 1 < int(found[1]) <= LAST_YEAR:
            raise ValueError
        year, month, day, hour, minute, second, offset = found.groups()
        if hour is None:
            return date(int(year), int(month), int(day))
        moment = datetime.fromisoformat(f"{year}{month}{day}T{hour}{minute}{min(second or '00', '59')}{offset or ''}")
    except ValueError:
        raise ValueError(f"its {name} is not a date or a time") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def zone_of(moment: date, otherwise: tzinfo) -> tzinfo:
    return moment.tzinfo if isinstance(moment, datetime) and moment.tzinfo else otherwise


def day_of(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


def _is_midnight(moment: date) -> bool:
    return isinstance(moment, datetime) and moment.time() == time()


def _zone(found: Property, zones: Zones, otherwise: tzinfo) -> tzinfo:
    tzid, value = found.parameters.get("TZID"), found.value.upper()
    return zones.find(tzid) if tzid and "T" in value and not value.endswith("Z") else otherwise


def _first_time(component: Component, name: str, zones: Zones, zone: tzinfo) -> date | None:
    found = component.first(name)
    if found is None:
        return None
    moment = parse_time(found.value, name, _zone(found, zones, zone))
    return day_of(moment) if found.parameters.get("VALUE", "").upper() == "DATE" and _is_midnight(moment) else moment


def _listed(component: Component, name: str, zones: Zones, zone: tzinfo) -> tuple[tuple[date, date | None], ...]:
    """Each start, with its end if it is a period."""
    periods = []
    for found in component.all(name):
        own_zone = _zone(found, zones, zone)
        for item in filter(str.strip, found.value.split(",")):
            first, _, last = item.partition("/")
            start = parse_time(first, name, own_zone)
            end = _after(start, last) if "P" in last.upper() else parse_time(last, name, own_zone) if last else None
            periods.append((start, _fitted_end(start, end)))
    return tuple(periods)


def _duration(text: str) -> timedelta:
    try:
        length: timedelta = vDuration.from_ical(text.strip().upper())  # type: ignore[no-untyped-call]
    except (ValueError, OverflowError):
        raise ValueError("its DURATION is not a length of time") from None
    return length


def _after(start: date, duration: str) -> date:
    """Days are counted on the calendar and hours on a stopwatch, which differ across a clock change."""
    length = _duration(duration)
    if abs(length.days) > 365 * min(start.year - 1, LAST_YEAR - start.year):
        raise ValueError("its DURATION is too long")
    if not isinstance(start, datetime):
        return start + length
    days = timedelta(days=length.days if re.search("[DW]", duration.upper()) else 0)
    return ((start + days).astimezone(UTC) + (length - days)).astimezone(start.tzinfo)


def _fitted_end(start: date, end: date | None) -> date | None:
    """Of the same type as `start`, and after it. An event with an impossible end is still worth knowing of."""
    if end is None:
        return None
    if not isinstance(start, datetime):
        end = day_of(end) + timedelta(days=isinstance(end, datetime) and not _is_midnight(end))
        return end if end > start else None
    end = end if isinstance(end, datetime) else datetime.combine(end, time(), start.tzinfo)
    return end if end.astimezone(UTC) > start.astimezone(UTC) else None


def _saved(component: Component) -> date | None:
    try:
        return parse_time(component.text("DTSTAMP"), "DTSTAMP", UTC)
    except ValueError:
        return None


def _travel_min(component: Component) -> float | None:
    found = component.first("X-APPLE-TRAVEL-DURATION")
    try:
        travel = _duration(found.value) if found else timedelta()
    except ValueError:
        return None
    return travel / timedelta(minutes=1) if timedelta() < travel <= _LONGEST_TRAVEL else None


def unreadable(line: int, error: ValueError) -> aura.Unreadable:
    """An `InputError` names something that the person can mend."""
    return aura.Unreadable(f"line {line}", f"an event was left out: {error}", isinstance(error, aura.InputError))
