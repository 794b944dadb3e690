"""Follows a recurrence rule on a bare clock, in bounded time.

dateutil does the expanding. Left alone, it searches to the year 9999 for an occurrence that never comes.
"""

import re
from calendar import isleap, monthrange
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import chain, islice, takewhile
from math import prod
from typing import Any

from dateutil import rrule

import aura
from aura.readers._calendar import times

MOST_IN_A_SERIES = 50_000
WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
LAST = times.bare(date(2398, 1, 1))

_FAULTY = "its RRULE is not a valid rule"
_MOST_STEPS = 200_000
_MOST_TIMES_OF_DAY = 24 * 60
_YEARS_AHEAD = 7600  # the calendar repeats every 400 years, and so dateutil gives up just after LAST
_NEVER = "2099"  # programs write "no end" as a day in 2099, 4500 or 9999
_WEEKDAY = re.compile(rf"([+-]?\d\d?)?({'|'.join(WEEKDAYS)})")
_FIXED_PERIODS = {
    "SECONDLY": timedelta(seconds=1),
    "MINUTELY": timedelta(minutes=1),
    "HOURLY": timedelta(hours=1),
    "DAILY": timedelta(days=1),
    "WEEKLY": timedelta(weeks=1),
}
_VALUES = {
    "BYSECOND": range(60),
    "BYMINUTE": range(60),
    "BYHOUR": range(24),
    "BYMONTHDAY": range(-31, 32),
    "BYYEARDAY": range(-366, 367),
    "BYWEEKNO": range(-53, 54),
    "BYMONTH": range(1, 13),
    "BYSETPOS": range(-366, 367),
}
_CLOCK_PARTS = ("BYSECOND", "BYMINUTE", "BYHOUR")
# In these rules only the clock parts that are finer than the period add occurrences. The rest take some away.
_ADDING_PARTS = {name: _CLOCK_PARTS[:n] for n, name in enumerate(("SECONDLY", "MINUTELY", "HOURLY", "DAILY"))}
_PLACES: dict[str, Callable[[datetime], Set[int]]] = {
    "BYSECOND": lambda at: {at.second},
    "BYMINUTE": lambda at: {at.minute},
    "BYHOUR": lambda at: {at.hour},
    "BYMONTH": lambda at: {at.month},
    "BYMONTHDAY": lambda at: {at.day, at.day - monthrange(at.year, at.month)[1] - 1},
    "BYYEARDAY": lambda at: {day := at.timetuple().tm_yday, day - 366 - isleap(at.year)},
    "BYWEEKNO": lambda at: {at.isocalendar().week},
}


class TooMany(aura.InputError):
    def __init__(self, cause: str = f"it repeats more than {MOST_IN_A_SERIES:,} times") -> None:
        super().__init__(f"{cause}; choose fewer with --from and --to")


@dataclass(frozen=True)
class Rule:
    """Times are bare. Each of `weekdays` is a day from Monday's 0, and its place in the month or year, or 0 for all."""

    start: datetime
    frequency: str
    interval: int
    week_start: int
    parts: dict[str, set[int]]
    weekdays: set[tuple[int, int]]
    count: int | None
    until: datetime | None

    @property
    def is_endless(self) -> bool:
        return self.count is None and self.until is None

    @property
    def is_at_one_time_of_day(self) -> bool:
        return _FIXED_PERIODS.get(self.frequency, times.DAY) >= times.DAY and self.parts.keys().isdisjoint(_CLOCK_PARTS)

    def between(self, first: datetime, last: datetime, *, with_start: bool = False) -> Iterator[datetime]:
        """Both included. `with_start` counts the start as the first occurrence, whether or not it fits."""
        last = min(last, self.until or LAST, LAST)
        if last < max(first, self.start):
            return iter(())
        found = (at for at in self._from(self._resumed(first), last) if at > self.start or not with_start)
        counted = islice(chain([self.start] * with_start, found), self.count)
        return (at for at in counted if at >= first)

    def _resumed(self, first: datetime) -> datetime:
        """A start from which the rule goes on as before, so that years of earlier occurrences cost nothing."""
        if self.count or self.frequency not in _FIXED_PERIODS or first <= self.start:
            return self.start
        period = _FIXED_PERIODS[self.frequency]
        return self.start + (first - self.start) // period // self.interval * self.interval * period

    def _from(self, start: datetime, last: datetime) -> Iterator[datetime]:
        adding = _ADDING_PARTS.get(self.frequency)
        given = self.parts.keys() if adding is None else self.parts.keys() & {*adding, "BYSETPOS"}
        arguments: dict[str, Any] = {name.lower(): self.parts[name] for name in given}
        tests = [(_PLACES[name], self.parts[name]) for name in self.parts.keys() - given]
        begin = start
        if self.weekdays and adding is None:
            arguments["byweekday"] = [rrule.weekday(day, place or None) for day, place in self.weekdays]
            if self.frequency == "WEEKLY":  # BYSETPOS counts from the week's start
                begin -= (start.weekday() - self.week_start) % 7 * times.DAY
        elif self.weekdays:
            tests.append((lambda at: {at.weekday()}, {day for day, _ in self.weekdays}))
        frequency, begin = getattr(rrule, self.frequency), begin.replace(year=begin.year + _YEARS_AHEAD)
        steps = _back_in_our_years(rrule.rrule(frequency, begin, self.interval, self.week_start, **arguments))
        for number, at in enumerate(takewhile(lambda at: at <= last, steps)):
            if number >= _MOST_STEPS:
                raise TooMany(f"its rule takes over {_MOST_STEPS:,} steps to follow")
            if at >= start and all(not wanted.isdisjoint(places(at)) for places, wanted in tests):
                yield at


def _back_in_our_years(rule: rrule.rrule) -> Iterator[datetime]:
    try:
        yield from (at.replace(year=at.year - _YEARS_AHEAD) for at in rule)
    except (ValueError, OverflowError):  # it ran into the year 10000
        return


def parse_rule(text: str, start: date, home: tzinfo) -> Rule:
    text = "".join(text.upper().replace("\\", "").split()).removeprefix("RRULE:")
    pairs = (part.partition("=") for part in text.split(";"))
    written = {name: value for name, _, value in pairs if value}
    if written.get("RSCALE", "GREGORIAN") != "GREGORIAN":
        raise ValueError("it repeats by a calendar other than the Gregorian")
    until = written.get("UNTIL", _NEVER)
    last = None if until[:4].isdecimal() and until[:4] >= _NEVER else _until(until, start, home)
    try:
        rule = _rule(written, start, last)
    except (KeyError, ValueError):
        raise ValueError(_FAULTY) from None
    if prod(len(rule.parts[name]) for name in _CLOCK_PARTS if name in rule.parts) > _MOST_TIMES_OF_DAY:
        raise ValueError(f"its RRULE names over {_MOST_TIMES_OF_DAY:,} times of day")
    if written.get("SKIP", "OMIT") != "OMIT":
        _move_missing_days(rule, written["SKIP"])
    return rule


def _rule(written: dict[str, str], start: date, until: datetime | None) -> Rule:
    frequency, interval, count = written["FREQ"], int(written.get("INTERVAL", 1)), int(written.get("COUNT", 0))
    names = [name for name in _VALUES if name in written and (isinstance(start, datetime) or name not in _CLOCK_PARTS)]
    parts = {name: {int(item) for item in written[name].split(",") if item} for name in names}
    weekdays = _weekdays(written.get("BYDAY", ""), frequency, in_month=frequency == "MONTHLY" or "BYMONTH" in parts)
    if "BYWEEKNO" in parts and not weekdays and parts.keys().isdisjoint(("BYMONTHDAY", "BYYEARDAY")):
        weekdays = {(start.weekday(), 0)}
    if frequency not in rrule.FREQNAMES or not 0 < interval < 10**6 or not _can_occur(frequency, parts):
        raise ValueError
    week_start = WEEKDAYS.index(written.get("WKST", "MO"))
    times_over = min(count, 10**9) if count > 0 else None
    return Rule(times.bare(start), frequency, interval, week_start, parts, weekdays, times_over, until)


def _weekdays(text: str, frequency: str, *, in_month: bool) -> set[tuple[int, int]]:
    days, most = set(), 5 if in_month else 53
    for item in filter(None, text.split(",")):
        found = _WEEKDAY.fullmatch(item)
        if found is None or abs(place := int(found[1] or 0)) > most:
            raise ValueError
        days.add((WEEKDAYS.index(found[2]), 0 if frequency in _FIXED_PERIODS else place))
    if not any(place for _, place in days):
        return days
    # Given MO,1TU, dateutil looks for a day that is both.
    return {(day, each) for day, place in days for each in ([place] if place else range(1, most + 1))}


def _can_occur(frequency: str, parts: dict[str, set[int]]) -> bool:
    for name, values in parts.items():
        if not values or any(value not in _VALUES[name] for value in values):
            return False
        if 0 in values and name not in _CLOCK_PARTS:
            return False
    if frequency in _ADDING_PARTS and "BYSETPOS" in parts:
        in_a_period = prod(len(parts[name]) for name in _ADDING_PARTS[frequency] if name in parts)
        if min(map(abs, parts["BYSETPOS"])) > in_a_period:
            return False
    longest_month = max(monthrange(2024, month)[1] for month in parts.get("BYMONTH", {1}))
    return min(map(abs, parts.get("BYMONTHDAY", {1}))) <= longest_month


def _move_missing_days(rule: Rule, skip: str) -> None:
    """RFC 7529's way to keep the 31st, or 29 February, in a month that lacks it."""
    days = rule.parts.get("BYMONTHDAY", {rule.start.day})
    if rule.frequency in _FIXED_PERIODS or rule.weekdays or max(days) <= 28:
        return
    if skip != "BACKWARD" or rule.parts.keys() - {"BYMONTHDAY"} or len(days) > 1:
        raise ValueError("its RRULE has a SKIP that is not read")
    rule.parts.update(BYMONTHDAY=set(range(28, max(days) + 1)), BYSETPOS={-1})
    if rule.frequency == "YEARLY":
        rule.parts["BYMONTH"] = {rule.start.month}


def _until(text: str, start: date, home: tzinfo) -> datetime:
    """On the series' clock. A date includes its whole day, as people expect."""
    zone = times.zone_of(start, home)
    until = times.parse_time(text, "UNTIL", zone)
    if isinstance(until, datetime) and isinstance(start, datetime):
        return times.bare(until.astimezone(zone))
    return datetime.combine(times.day_meant(until, home), time.max)
