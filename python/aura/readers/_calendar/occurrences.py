"""Turns a calendar's events into one signal for each occurrence."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo

import aura
from aura.readers._calendar.events import Event, day_of, parse_event, unreadable
from aura.readers._calendar.ics import Calendar
from aura.readers._calendar.series import Occurrence, Series, alone
from aura.readers._calendar.zones import Zones
from aura.readers._records import Ids, instant, is_selected

_FIRST_YEAR = 1970
_YEAR = timedelta(days=366)


def signals(calendar: Calendar, options: aura.ReadOptions) -> Iterator[aura.CalendarEvent | aura.Unreadable]:
    if calendar.header.text("METHOD").upper() == "CANCEL":
        return
    zones = Zones(calendar, options.tz)
    by_uid: dict[str, list[Event]] = {}
    for component in calendar.events:
        try:
            event = parse_event(component, zones)
        except ValueError as error:
            yield unreadable(component.line, error)
        else:
            by_uid.setdefault(event.uid or f"{event.title} {event.start}", []).append(event)
    if not by_uid:
        return
    horizon = options.horizon or _year_past([event for events in by_uid.values() for event in events], options)
    ids = Ids("cal")
    for uid, events in by_uid.items():
        for item in _occurrences(events, zones, options, horizon):
            if isinstance(item, aura.Unreadable):
                yield item
            elif not item.event.cancelled and item.start.year >= _FIRST_YEAR:
                signal = _signal(item, ids.next(uid, item.key), options.tz)
                if is_selected(signal, options):
                    yield signal


def _year_past(events: Sequence[Event], options: aura.ReadOptions) -> datetime:
    days = [day_of(day) for event in events for day in (event.start, event.saved, options.start) if day]
    return instant(max(days) + _YEAR, options.tz)


def _occurrences(
    events: Sequence[Event], zones: Zones, options: aura.ReadOptions, horizon: datetime
) -> Iterator[Occurrence | aura.Unreadable]:
    events = sorted(events, key=lambda event: event.sequence)
    overrides = list({event.replaces: event for event in events if event.replaces}.values())
    masters = [event for event in events if not event.replaces]
    # A higher SEQUENCE is a later version. At the same one, a careless program gave several events one UID.
    masters = list({(e.start, e.title): e for e in masters if e.sequence == masters[-1].sequence}.values())
    if not masters:
        yield from map(alone, overrides)
    for master in masters:
        own_overrides = overrides if master is masters[-1] else []
        if master.cancelled:
            continue
        if not (master.rules or master.added or master.removed or own_overrides):
            yield alone(master, f"{master.title} {master.start}" if len(masters) > 1 else "")
            continue
        try:
            yield from list(Series(master, own_overrides, zones).occurrences(options, horizon))
        except ValueError as error:
            yield unreadable(master.line, error)
            yield from map(alone, own_overrides)


def _signal(occurrence: Occurrence, occurrence_id: str, zone: tzinfo) -> aura.CalendarEvent:
    event, start = occurrence.event, _local(occurrence.start, zone)
    end = _local(occurrence.end, zone) if occurrence.end else None
    return aura.CalendarEvent(
        ts=instant(day_of(start), zone).astimezone(zone),
        id=occurrence_id,
        title=event.title,
        start=start,
        # A start in the hour that a clock change skips moves forward, and may pass its end.
        end=end if end and instant(end, zone) > instant(start, zone) else None,
        location=event.location,
        travel_min=event.travel_min,
    )


def _local(moment: date, zone: tzinfo) -> date:
    return moment.astimezone(UTC).astimezone(zone) if isinstance(moment, datetime) else moment
