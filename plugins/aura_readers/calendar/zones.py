"""Works out what a calendar's zone names mean. icalendar's own look-up remembers one file's zones in the next."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import cast
from zoneinfo import ZoneInfo, available_timezones

from dateutil.tz import tzical
from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

import aura
from aura_readers.calendar.ics import Calendar, Properties, calendars, unfolded

_OFFSET = re.compile(r"\(?(?:UTC|GMT)? ?([+-])([01]?\d)(?:[:.]?([0-5]\d))?\)?(.*)")
_REGIONS = ("Africa/", "America/", "Asia/", "Atlantic/", "Australia/", "Europe/", "Indian/", "Pacific/")
_COMPASS = ("/North", "/South", "/West")
_SAYS_NOTHING = ("UTC", "Etc/UTC", "GMT", "Etc/GMT")
_SEASON = re.compile(r" (?:standard |daylight |summer )?time(?: \d+)?$")  # Outlook numbers its copies of a zone
_DEFINING_LINE = re.compile(r"^(?:BEGIN|END|DTSTART|TZOFFSETFROM|TZOFFSETTO|RRULE|RDATE)[;:].*", re.MULTILINE)
_CLOCK_CHANGE = re.compile(r"RRULE:(?=.*FREQ=YEARLY)(?!.*BY(?:HOUR|MINUTE|SECOND)=\d+,).{0,120}")
_SHORT_OFFSET = re.compile(r"(?<=:[+-])(?=\d{3}$)", re.MULTILINE)
_DEFINITION = """BEGIN:VTIMEZONE
TZID:x
BEGIN:STANDARD
DTSTART:16000101T000000
TZOFFSETFROM:{0}
TZOFFSETTO:{0}
END:STANDARD
{1}
END:VTIMEZONE"""
_LONGEST_DEFINITION = 1000  # lines
_MOST_OPEN_RULES = 8
# Names with one usual meaning that neither IANA nor Windows has.
_NICKNAMES = {
    "America/New_York": "edt, eastern",
    "America/Chicago": "cdt",
    "America/Denver": "mdt, mountain",
    "America/Los_Angeles": "pst, pdt, pacific",
    "America/Mexico_City": "mexico standard time",
    "Asia/Kolkata": "indian standard time, chennai, mumbai, new delhi",
    "Europe/Berlin": "cest, mez, mesz, mitteleuropäische zeit",
    "Europe/London": "british standard time",
    "UTC": "z, coordinated universal time",
}


class Zones:
    """The zones of one calendar. `home` is for times without one: the calendar's `own`, or else the person's."""

    def __init__(self, calendar: Calendar, persons_zone: tzinfo) -> None:
        own = _own_name(calendar)
        self.own = ZoneInfo(own) if own else None
        self.home = self.own or persons_zone
        definitions = (component.text for component in calendar.components if component.kind == "VTIMEZONE")
        self._definitions = {_tidy(Properties(text).text("TZID")): text for text in definitions}
        self._found: dict[str, tzinfo | None] = {}

    def find(self, tzid: str) -> tzinfo:
        if tzid not in self._found:
            self._found[tzid] = self._resolve(tzid)
        zone = self._found[tzid]
        if zone is None:
            raise aura.InputError("its TZID is not a known time zone; change it to a name such as Europe/Berlin")
        return zone

    def _resolve(self, tzid: str) -> tzinfo | None:
        definition, name = self._definitions.get(_tidy(tzid)), _iana_name(tzid)
        # Files carry short or faulty copies of IANA zones, but are the authority on any other name.
        if definition and not (name and "/" in tzid):
            if defined := _defined_zone(definition):
                return defined
            name = name or _iana_name(Properties(definition).text("X-LIC-LOCATION"))
        if name:
            return ZoneInfo(name)
        offset, label = _offset_and_label(tzid)
        if offset is not None and not label:
            return timezone(offset)
        if name := _displayed_name(tzid):
            return ZoneInfo(name)
        return self.home if _winter_offset(self.home) == offset else None


def main_zone(file: aura.File) -> str | None:
    """The zone that the file names as its own, or else the one that most of its events start in."""
    tzids: Counter[str] = Counter()
    for calendar in calendars(file):
        if own := _own_name(calendar):
            return own
        for component in calendar.components:
            with suppress(ValueError):  # reading the event names it
                tzids.update(start.parameter("TZID") for start in Properties(component.text).all("DTSTART"))
    names = (_iana_name(tzid) or _displayed_name(tzid) for tzid, _ in tzids.most_common())
    return next((name for name in names if name and name not in _SAYS_NOTHING), None)


@lru_cache(maxsize=64)  # a CalDAV folder repeats the definition in every file
def _defined_zone(definition: str) -> tzinfo | None:
    """The zone that a VTIMEZONE defines. None if it is faulty, or has rules that could take long to follow."""
    # Outlook starts its rules in 1601, and dateutil walks them from there for every time.
    lines = _DEFINING_LINE.findall(unfolded(definition).upper().replace("DTSTART:1601", "DTSTART:1968"))
    rules = [line for line in lines if line.startswith("RRULE")]
    if len(lines) > _LONGEST_DEFINITION or not all(map(_CLOCK_CHANGE.fullmatch, rules)):
        return None
    if sum("UNTIL" not in rule and "COUNT" not in rule for rule in rules) > _MOST_OPEN_RULES:
        return None
    text = _SHORT_OFFSET.sub("0", "\n".join(lines))
    try:
        # Before the first change, dateutil takes the first standard offset and not the one that is changed from.
        earliest = min(map(Properties, text.split("BEGIN:")[1:]), key=lambda part: part.text("DTSTART"))
        zone = cast(tzinfo, tzical(io.StringIO(_DEFINITION.format(earliest.text("TZOFFSETFROM"), text))).get())
        _winter_offset(zone)
    except (ValueError, LookupError, TypeError):
        return None
    return zone


def _own_name(calendar: Calendar) -> str | None:
    name = _iana_name(Properties("".join(calendar.header)).text("X-WR-TIMEZONE"))
    return None if name in _SAYS_NOTHING else name


def _tidy(tzid: str) -> str:
    return tzid.strip(' "').casefold()


def _iana_name(tzid: str) -> str | None:
    """The IANA name, also for a Windows name or one with a prefix such as /mozilla.org/20050126_1/Europe/Berlin."""
    if _OFFSET.match(tzid):  # a label such as (UTC+01:00) Belgrade/Poland may end in a name by chance
        return None
    parts = _tidy(tzid).split("/")[-4:]
    endings = ("/".join(parts[start:]) for start in range(len(parts)))
    return next((_known_names()[ending] for ending in endings if ending in _known_names()), None)


def _offset_and_label(tzid: str) -> tuple[timedelta | None, str]:
    found = _OFFSET.fullmatch(tzid)
    if found is None:
        bare = re.fullmatch(r"\((?:UTC|GMT)\)(.*)", tzid)
        return (timedelta(), bare[1]) if bare else (None, tzid)
    return timedelta(hours=int(found[2]), minutes=int(found[3] or 0)) * (1 if found[1] == "+" else -1), found[4]


def _displayed_name(tzid: str) -> str | None:
    """The IANA name for one as Windows shows it: "(UTC+01:00) Amsterdam, Berlin", "Eastern Time (US & Canada)"."""
    offset, label = _offset_and_label(tzid)

    def meanings() -> Iterator[str | None]:
        for word in map(str.strip, re.split(r"[,/:;()-]", label.casefold())):
            if _SEASON.search(word):
                standard = _SEASON.sub(" standard time", word)
                yield _known_names().get(standard) or _nicknames().get(standard)
            yield _cities().get(word) or _nicknames().get(word)

    names = [name for name in meanings() if name and offset in (None, _winter_offset(ZoneInfo(name)))]
    return names[0] if len({_winter_offset(ZoneInfo(name)) for name in names}) == 1 else None


def _winter_offset(zone: tzinfo) -> timedelta:
    return min(datetime(2025, month, 15, tzinfo=zone).utcoffset() or timedelta() for month in (1, 7))


@cache
def _iana_names() -> list[str]:
    return sorted(available_timezones() - {"localtime"})


@cache
def _known_names() -> dict[str, str]:
    iana = {name.casefold(): name for name in _iana_names()}
    return {name.casefold(): meaning for name, meaning in WINDOWS_TO_OLSON.items() if meaning.casefold() in iana} | iana


@cache
def _nicknames() -> dict[str, str]:
    return {nickname: name for name, nicknames in _NICKNAMES.items() for nickname in nicknames.split(", ")}


@cache
def _cities() -> dict[str, str]:
    """Zones by their cities. The last words of US/Central and Australia/West are none: many countries share them."""
    places = (name for name in _iana_names() if name.startswith(_REGIONS) and not name.endswith(_COMPASS))
    return {name.rpartition("/")[2].replace("_", " ").casefold(): name for name in places}
