"""ISO 8601 in all its spellings. `datetime.fromisoformat` refuses some, and silently misreads others."""

import re
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

_USUAL = re.compile(r"\d{4}-\d\d-\d\dT(?!24)\d\d:\d\d:[0-5]\d(?:\.\d+)?(?:Z|[+-]\d\d:[0-5]\d)?", re.ASCII)
_ANY = re.compile(
    r"""(?P<day>\d{4}-\d\d-\d\d | \d{8} | \d{4}-?W\d\d-?\d | (?P<year>\d{4})-?(?P<ordinal>\d{3}))
    (?: (?:T|_|\ +)
        (?P<hour>\d\d) (?::?(?P<minute>[0-5]\d) (?::?(?P<second>[0-5]\d|60))? )? (?:[.,](?P<fraction>\d+))?
        (?:\ ?(?P<offset>Z | (?:UTC|GMT)?(?P<sign>[-+\N{MINUS SIGN}])(?P<hours>\d\d)(?::?(?P<minutes>[0-5]\d))?
            (?::(?P<seconds>[0-5]\d))? | UTC | GMT))?
        (?:\[!?(?P<zone>[\w/+:-]+)\])?
    )?""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_DAY = timedelta(days=1)


def parse_iso(text: str) -> date | None:
    """A `datetime` if it has a time of day, and None if it is not a real date."""
    try:
        if _USUAL.fullmatch(text):
            return datetime.fromisoformat(text)
        found = _ANY.fullmatch(text.strip())
        if found is None:
            return None
        day = _day(found)
        return day if found["hour"] is None else datetime.combine(day, time(), _zone(found)) + _time_of_day(found)
    except (ValueError, OverflowError, LookupError, OSError):  # the last two are for a zone's name
        return None


def as_time(moment: date) -> datetime:
    return moment if isinstance(moment, datetime) else datetime.combine(moment, time())


def _day(found: re.Match[str]) -> date:
    if found["ordinal"] is None:
        return date.fromisoformat(found["day"].upper())
    day = date(int(found["year"]), 1, 1) + (int(found["ordinal"]) - 1) * _DAY
    if day.year != int(found["year"]):
        raise ValueError
    return day


def _time_of_day(found: re.Match[str]) -> timedelta:
    """A fraction belongs to the last unit given. 24:00 ends the day, and a leap second counts as the one before."""
    unit_s = 1 if found["second"] else 60 if found["minute"] else 3600
    digits = (found["fraction"] or "0")[:12]
    span = timedelta(
        hours=int(found["hour"]),
        minutes=int(found["minute"] or 0),
        seconds=min(int(found["second"] or 0), 59),
        microseconds=int(digits) * unit_s * 10**6 // 10 ** len(digits),
    )
    if span > _DAY:
        raise ValueError
    return span


def _zone(found: re.Match[str]) -> tzinfo | None:
    if found["offset"] is None:
        return ZoneInfo(found["zone"]) if found["zone"] else None
    span = timedelta(**{unit: int(found[unit] or 0) for unit in ("hours", "minutes", "seconds")})
    return timezone(span if found["sign"] == "+" else -span)
