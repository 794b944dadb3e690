"""Expands one recurring event, with its overrides, into occurrences.

Each occurrence has a slot: its start by the rules, as a bare time on the series' own clock. Exceptions name slots.
"""

import re
from bisect import bisect
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice
from typing import NamedTuple, TypeGuard

import aura
from aura.readers._calendar import times
from aura.readers._calendar.details import NO_TITLE, Details
from aura.readers._calendar.events import Event
from aura.readers._calendar.rules import LAST, MOST_IN_A_SERIES, WEEKDAYS, Rule, TooMany, parse_rule
from aura.readers._calendar.times import Length, bare

FIRST_YEAR = 1970

_FIRST = bare(date(FIRST_YEAR, 1, 1))
_BY_DAY = re.compile(r"BYDAY=([^;]*)")
_MARGIN = timedelta(days=2)  # covers any zone; the caller selects exactly


class Occurrence(NamedTuple):
    """`key` tells it from the others with its UID, and stays the same when it is moved."""

    key: str
    details: Details
    start: date
    length: Length | None


def alone(event: Event, key: str = "") -> Occurrence:
    return Occurrence(_key(event.replaces) if event.replaces else key, event.details, event.start, event.length)


class Series:
    def __init__(self, master: Event, overrides: Sequence[Event]) -> None:
        """Of two `overrides` for one slot, the later stands."""
        start, zones = master.start, master.zones
        self._master, self._is_timed = master, isinstance(start, datetime)
        # Google writes a local series in UTC and names the zone whose clock changes it follows.
        if _is_in_utc(start) and zones.own:
            local = start.astimezone(zones.own)
            start = local if all(_holds_on(local, start, rule.upper()) for rule in master.rules) else start
        self._zone, self._start = times.zone_of(start, zones.home), bare(start)
        self._rules = [parse_rule(rule, start, zones.home) for rule in master.rules]
        self._removing_rules = [parse_rule(rule, start, zones.home) for rule in master.removing_rules]
        self._added = {self._on_clock(moment): length for moment, length in master.added}
        self._removed = set(map(self._slot, master.removed))
        self._removed_days = {moment for moment in master.removed if not isinstance(moment, datetime)}
        self._overrides = {self._slot(event.replaces): self._filled(event) for event in overrides if event.replaces}
        self._turns = sorted(slot for slot, event in self._overrides.items() if event.replaces_later_ones)

    def occurrences(self, options: aura.ReadOptions, horizon: datetime) -> list[Occurrence]:
        """At least those in the range that `options` gives, cancelled ones too. An endless rule stops at `horizon`."""
        first, last = self._window(options)
        endless_last = last if options.end else self._last_before(horizon, options)
        slots = {self._start, *self._added, *self._overrides}
        for rule in self._rules:
            slots |= _at_most(rule, first, endless_last if rule.is_endless else last, with_start=True)
            if len(slots) > MOST_IN_A_SERIES:
                raise TooMany
        removed = self._removed.union(*(_at_most(rule, first, min(last, max(slots))) for rule in self._removing_rules))
        if self._rules and all(rule.until and rule.until < self._start for rule in self._rules):
            removed.add(self._start)  # what is left of a series that was deleted from its first occurrence on
        found = {}
        for slot in sorted(slots):
            occurrence = self._occurrence(slot)
            if slot in removed or slot.date() in self._removed_days or self._master.details.cancelled:
                occurrence = occurrence._replace(details=occurrence.details._replace(cancelled=True))
            found[occurrence.key] = occurrence  # a time that a clock change skips is the same as the next
        return list(found.values())

    def _occurrence(self, slot: datetime) -> Occurrence:
        planned = self._off_clock(slot)
        if event := self._overrides.get(slot):
            return Occurrence(_key(planned), event.details, event.start, event.length)
        if passed := bisect(self._turns, slot):
            event = self._overrides[turn := self._turns[passed - 1]]
            start = event.start
            if _is_in_utc(start):
                start = start.astimezone(self._zone)
            if start.year + (slot - turn).days // 365 < times.LAST_YEAR:
                return Occurrence(_key(planned), event.details, start + (slot - turn), event.length)
        return Occurrence(_key(planned), self._master.details, planned, self._added.get(slot) or self._master.length)

    def _window(self, options: aura.ReadOptions) -> tuple[datetime, datetime]:
        """The slots whose occurrences may touch the range, however long they are and however far they were moved."""
        events = [self._master, *(self._overrides[turn] for turn in self._turns)]
        longest = max([timedelta(), *(event.length.roughly for event in events if event.length)])
        moves = [abs(bare(self._overrides[turn].start) - turn) for turn in self._turns]
        reach = _MARGIN + max(moves, default=timedelta())
        first = _FIRST + max(bare(options.start) - _FIRST - reach - longest, timedelta()) if options.start else _FIRST
        return first, LAST - max(LAST - bare(options.end) - reach, timedelta()) if options.end else LAST

    def _last_before(self, horizon: datetime, options: aura.ReadOptions) -> datetime:
        return bare(horizon.astimezone(self._zone if self._is_timed else options.tz)) - timedelta.resolution

    def _filled(self, override: Event) -> Event:
        """An override should be whole, but one with no title gives only what changed."""
        own, usual = override.details, self._master.details
        if own.title != NO_TITLE:
            return override
        details = own._replace(title=usual.title, location=own.location or usual.location)
        return override._replace(details=details, length=override.length or self._master.length)

    def _slot(self, moment: date) -> datetime:
        """Some servers name an occurrence by its day's midnight, or by the right digits in the wrong zone."""
        slot = self._on_clock(moment)
        is_slip = bare(moment).time() in (time(), bare(self._master.start).time()) and slot.time() != self._start.time()
        if is_slip and slot not in self._added and all(rule.is_at_one_time_of_day for rule in self._rules):
            start = self._master.start
            if _is_in_utc(moment) and _is_in_utc(start) and bare(moment).time() == bare(start).time():
                return self._start + (bare(moment) - bare(start))  # its day in UTC may not be its day here
            return self._on_clock(times.day_of(moment))
        return slot

    def _on_clock(self, moment: date) -> datetime:
        """In a timed series, a date stands for the usual time on that day."""
        if not self._is_timed:
            return bare(times.day_meant(moment, self._zone))
        if isinstance(moment, datetime):
            return bare(moment.astimezone(self._zone))
        return datetime.combine(moment, self._start.time())

    def _off_clock(self, slot: datetime) -> date:
        if slot == self._start:  # as written, which tells the two halves of a repeated hour apart
            return self._master.start
        return slot.replace(tzinfo=self._zone) if self._is_timed else slot.date()


def _is_in_utc(moment: date) -> TypeGuard[datetime]:
    return isinstance(moment, datetime) and moment.tzinfo is UTC


def _holds_on(local: datetime, utc: datetime, rule: str) -> bool:
    """Where the two clocks show different days, a rule that names days may mean those of UTC."""
    if local.date() == utc.date() or "BY" not in rule:
        return True
    named = _BY_DAY.search(rule)
    return named is not None and [WEEKDAYS[at.weekday()] in named[1] for at in (local, utc)] == [True, False]


def _at_most(rule: Rule, first: datetime, last: datetime, *, with_start: bool = False) -> set[datetime]:
    slots = set(islice(rule.between(first, last, with_start=with_start), MOST_IN_A_SERIES + 1))
    if len(slots) > MOST_IN_A_SERIES:
        raise TooMany
    return slots


def _key(moment: date) -> str:
    return (moment.astimezone(UTC) if isinstance(moment, datetime) else moment).isoformat()
