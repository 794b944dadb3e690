"""Parses ISO 8601 times."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from zoneinfo import ZoneInfo

# Beyond this form, `datetime.fromisoformat` refuses some spellings and silently misreads others.
_USUAL = re.compile(r"\d{4}-\d\d-\d\dT(?!24)\d\d:\d\d:[0-5]\d(?:\.\d+)?(?:Z|[+-]\d\d:[0-5]\d)?", re.ASCII)
# dateutil reads the day and the clock. It knows no fraction of an hour or a minute, leap second or zone's name.
_PARTS = re.compile(
    r"""(?P<day>\d{4}-?(?:\d\d-?\d\d?|W\d\d-?\d))
    (?: (?:T|_|\ +) (?!24[\d:]*[.,]0*[1-9]) (?P<clock>\d\d(?::?\d\d){0,2}) (?:[.,](?P<fraction>\d+))?
        (?:\ ?(?P<utc>Z|UTC|GMT)?(?P<offset>(?<!Z)[-+]\d\d(?::?[0-5]\d){0,2})?) (?:\[!?(?P<zone>[\w/+:-]+)\])?
    )?""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)


def parse_iso(text: str) -> date | None:
    """A date, or a `datetime` if the text has a time of day. None if it is neither."""
    try:
        if _USUAL.fullmatch(text):
            return datetime.fromisoformat(text)
        parts = _PARTS.fullmatch(text.strip().replace("\N{MINUS SIGN}", "-"))
        return _parse_other_form(parts) if parts else None
    except (ValueError, OverflowError, LookupError, OSError):  # the last two are for a zone's name
        return None


def as_time(moment: date) -> datetime:
    return moment if isinstance(moment, datetime) else datetime.combine(moment, time())


def next_midnight(after: datetime, zone: tzinfo) -> datetime:
    """When the next day begins in `zone`, in UTC."""
    return datetime.combine(after.astimezone(zone).date() + timedelta(days=1), time(), zone).astimezone(UTC)


def _parse_other_form(parts: re.Match[str]) -> date:
    from dateutil.parser import isoparser

    written = parts["day"].upper()  # dateutil would read a 53rd week in a year that has none
    day = date.fromisoformat(written) if "W" in written else isoparser().parse_isodate(written)
    if not parts["clock"]:
        return day
    clock = re.sub(r"(?<=....)60", "59", parts["clock"].replace(":", ""))
    microseconds = Decimal(f"0.{parts['fraction'] or 0}") * 60 ** (3 - len(clock) // 2) * 10**6
    moment = isoparser().isoparse(f"{day}T{clock}") + timedelta(microseconds=int(microseconds))
    if parts["utc"] or parts["offset"]:
        return moment.replace(tzinfo=time.fromisoformat(f"00{parts['offset'] or 'Z'}").tzinfo)
    return moment.replace(tzinfo=ZoneInfo(parts["zone"])) if parts["zone"] else moment
