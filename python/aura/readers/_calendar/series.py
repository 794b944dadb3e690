"""Expands the events that share a UID into occurrences.

recurring-ical-events gets each series as bare times on the series' own clock. Given zones, it matches an exception by
its UTC time or its local time, whichever fits, and misreads an UNTIL of another type than DTSTART.
"""

import warnings
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

import icalendar
import recurring_ical_events

import aura
from aura.readers._calendar.events import LAST_YEAR, Event, day_of, zone_of
from aura.readers._calendar.rules import FAULTY, parse_rule
from aura.readers._calendar.zones import Zones

MOST_IN_A_SERIES = 50_000

_FIRST_DAY = datetime.combine(date(1970, 1, 2), time())
_LAST_DAY = datetime.combine(date(LAST_YEAR, 1, 1), time())
_MARGIN = timedelta(days=2)  # covers any zone; the caller selects exactly
_PLACE = "X-AURA-PLACE"


class Occurrence(NamedTuple):
    """`key` tells it from the others with its UID, and stays the same when it is moved."""

    event: Event
    key: str
    start: date
    end: date | None


def alone(event: Event, key: str = "") -> Occurrence:
    return Occurrence(event, _key(event.replaces) if event.replaces else key, event.start, event.end)


class Series:
    def __init__(self, master: Event, overrides: Sequence[Event], zones: Zones) -> None:
        self._master = master
        self._is_timed = isinstance(master.start, datetime)
        self._zone = zone_of(master.start, zones.home)
        start = master.start
        if isinstance(start, datetime) and start.tzinfo is UTC and zones.own:
            # Google writes a local series in UTC and names the zone whose clock changes it follows.
            local = start.astimezone(zones.own)
            start, self._zone = (local, zones.own) if local.date() == start.date() else (start, UTC)
        self._rules = [parse_rule(rule, start, zones.home) for rule in master.rules]
        self._overrides = {self._on_clock(event.replaces): event for event in overrides if event.replaces}
        self._removed_days = {moment for moment in master.removed if not isinstance(moment, datetime)}
        self._removed = {self._on_clock(moment) for moment in master.removed}

    def occurrences(self, options: aura.ReadOptions, horizon: datetime) -> Iterator[Occurrence]:
        """At least those in the range that `options` gives. An endless rule is followed to `horizon`."""
        stop = options.end or (horizon if any(rule.is_endless for rule in self._rules) else None)
        first = max(_FIRST_DAY, _bare(options.start) - _MARGIN) if options.start else _FIRST_DAY
        last = min(_bare(stop), _LAST_DAY) + _MARGIN if stop else _LAST_DAY
        start = self._on_clock(self._master.start)
        if sum(rule.estimate(start, last) for rule in self._rules) > MOST_IN_A_SERIES:
            raise aura.InputError(f"it repeats more than {MOST_IN_A_SERIES:,} times; end it sooner, or pass --to")
        for original, event in self._overrides.items():
            if original not in self._removed and original.date() not in self._removed_days:
                yield Occurrence(event, _key(self._off_clock(original)), event.start, event.end)
        for occurrence in self._regular(first, last) if first < last else ():
            begins = occurrence.start
            begins = begins if isinstance(begins, datetime) else datetime.combine(begins, time(), options.tz)
            if stop is None or begins < stop or occurrence.start == self._master.start:
                yield occurrence

    def _regular(self, first: datetime, last: datetime) -> Iterator[Occurrence]:
        """The occurrences that have no override of their own."""
        sources = [self._master, *(event for event in self._overrides.values() if event.replaces_later_ones)]
        calendar = icalendar.Calendar()
        try:
            for place, event in enumerate(sources):
                calendar.add_component(self._component(event, place))
            with warnings.catch_warnings(action="ignore"):
                found: list[Any] = recurring_ical_events.of(calendar).between(first, last)
        except Exception:  # the libraries raise many types, and quote the file
            raise ValueError(FAULTY) from None
        for component in found:
            event, start, end = sources[int(component[_PLACE])], component["DTSTART"].dt, component["DTEND"].dt
            original = start - (self._on_clock(event.start) - self._on_clock(event.replaces or event.start))
            if original not in self._overrides:
                ends = self._off_clock(end) if end > start else None
                yield Occurrence(event, _key(self._off_clock(original)), self._off_clock(start), ends)

    def _component(self, event: Event, place: int) -> icalendar.Event:
        component = icalendar.Event()
        component.add("UID", "series")
        component.add(_PLACE, str(place))
        component.add("DTSTART", self._on_clock(event.start))
        component.add("DTEND", self._on_clock(event.end or event.start))
        if event.replaces:
            component.add("RECURRENCE-ID", self._on_clock(event.replaces), parameters={"RANGE": "THISANDFUTURE"})
            return component
        for rule in self._rules:
            component.add("RRULE", icalendar.vRecur.from_ical(rule.text()))
        for start, end in event.added:
            component.add("RDATE", [(self._on_clock(start), self._on_clock(end)) if end else self._on_clock(start)])
        for moment in (*self._removed, *self._removed_days):
            component.add("EXDATE", [moment])
        return component

    def _on_clock(self, moment: date) -> datetime:
        """As the series' clock shows it. In a timed series, a date stands for the usual time on that day."""
        if not self._is_timed:
            return datetime.combine(day_of(moment), time())
        if isinstance(moment, datetime):
            return moment.astimezone(self._zone).replace(tzinfo=None, fold=0)
        return datetime.combine(moment, self._on_clock(self._master.start).time())

    def _off_clock(self, moment: datetime) -> date:
        return moment.replace(tzinfo=self._zone) if self._is_timed else moment.date()


def _bare(moment: datetime) -> datetime:
    return moment.replace(tzinfo=None)


def _key(moment: date) -> str:
    return (moment.astimezone(UTC) if isinstance(moment, datetime) else moment).isoformat()
