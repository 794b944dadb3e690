"""Works out what a calendar's zone names mean. icalendar's own look-up remembers one file's zones in the next."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from icalendar import Timezone
from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

import aura
from aura.readers._calendar.ics import Calendar, Component

_OFFSET = re.compile(r"\(?(?:UTC|GMT) ?([+-])([01]?\d)(?:[:.]?([0-5]\d))?\)?(.*)")
_SAYS_NOTHING = ("UTC", "Etc/UTC", "GMT", "Etc/GMT")


class Zones:
    """`home` is for times without a zone: the calendar's own zone if it names one, and else the person's."""

    def __init__(self, calendar: Calendar, persons_zone: tzinfo) -> None:
        own = _own_name(calendar)
        self.own = ZoneInfo(own) if own else None
        self.home = self.own or persons_zone
        self._definitions = {zone.text("TZID"): zone for zone in calendar.zones}
        self._found: dict[str, tzinfo | None] = {}

    def find(self, tzid: str) -> tzinfo:
        if tzid not in self._found:
            self._found[tzid] = self._resolve(tzid)
        zone = self._found[tzid]
        if zone is None:
            raise aura.InputError("its TZID is not a known time zone; change it to a name such as Europe/Berlin")
        return zone

    def _resolve(self, tzid: str) -> tzinfo | None:
        name = _iana_name(tzid)
        # Files carry short or faulty copies of IANA zones, but are the authority on any other name.
        if not (name and "/" in tzid) and (defined := _defined(self._definitions.get(tzid))):
            return defined
        return ZoneInfo(name) if name else self._from_offset(tzid)

    def _from_offset(self, tzid: str) -> tzinfo | None:
        found = _OFFSET.fullmatch(tzid)
        if found is None:
            return None
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0)) * (1 if found[1] == "+" else -1)
        if not found[4]:
            return timezone(offset)
        # "(UTC+01:00) Amsterdam, Berlin" gives the winter's offset and not the summer's.
        winter = min(datetime(2025, month, 15, tzinfo=self.home).utcoffset() or timedelta() for month in (1, 7))
        return self.home if winter == offset else None


def main_zone(calendars: Sequence[Calendar]) -> str | None:
    """The zone that the file names as its own, or else the one that most of its events start in."""
    starts = (event.first("DTSTART") for calendar in calendars for event in calendar.events)
    tzids = Counter(start.parameters["TZID"] for start in starts if start and "TZID" in start.parameters)
    names = [*map(_own_name, calendars), *(_iana_name(tzid) for tzid, _ in tzids.most_common())]
    return next((name for name in names if name and name not in _SAYS_NOTHING), None)


def _own_name(calendar: Calendar) -> str | None:
    name = _iana_name(calendar.header.text("X-WR-TIMEZONE"))
    return None if name in _SAYS_NOTHING else name


def _iana_name(tzid: str) -> str | None:
    """Also from a Windows name, and from one with a vendor's prefix such as /mozilla.org/20050126_1/Europe/Berlin."""
    parts = tzid.strip().casefold().split("/")[-4:]
    endings = ("/".join(parts[start:]) for start in range(len(parts)))
    return next((_known_names()[ending] for ending in endings if ending in _known_names()), None)


@cache
def _known_names() -> dict[str, str]:
    iana = available_timezones() - {"localtime"}
    windows = {name.casefold(): meaning for name, meaning in WINDOWS_TO_OLSON.items() if meaning in iana}
    return windows | {name.casefold(): name for name in iana}


def _defined(definition: Component | None) -> tzinfo | None:
    if definition is None:
        return None
    # A zone changes its offset by a yearly rule. Any other is a fault, and can take hours to follow.
    if any(line.upper().startswith("RRULE") and "FREQ=YEARLY" not in line.upper() for line in definition.source):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = Timezone.from_ical("\r\n".join(definition.source))
            zone = parsed.to_tz(lookup_tzid=False) if isinstance(parsed, Timezone) else None
        datetime(2025, 1, 15, tzinfo=zone).utcoffset()
    except Exception:  # icalendar and dateutil raise many types
        return None
    return zone
