"""Time zones by name: an IANA name, or a fixed offset such as +05:30."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from aura._native import zone_name

_OFFSET = re.compile(r"([+-])(\d\d):(\d\d)")


def find_zone(name: str | None) -> tzinfo:
    """The zone with this name, or the system's for None."""
    name = zone_name(name)
    if offset := _OFFSET.fullmatch(name):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return timezone(span if offset[1] == "+" else -span)
    return ZoneInfo(name)


def name_of(zone: str | tzinfo) -> str:
    if isinstance(zone, timezone):
        offset = datetime.now(UTC).astimezone(zone).strftime("%z")
        return f"{offset[:3]}:{offset[3:5]}"
    return str(zone)


def keep_same_time(one: tzinfo, other: tzinfo) -> bool:
    """Whether their clocks agree on each day of the coming year, as those of UTC and Etc/UTC do."""
    now = datetime.now(UTC)
    days = (now + timedelta(days=ahead) for ahead in range(366))
    return one is other or all(day.astimezone(one).utcoffset() == day.astimezone(other).utcoffset() for day in days)


def in_zone(moment: datetime, zone: tzinfo) -> datetime:
    """A naive time is read as a time in `zone`; an aware one is converted to it."""
    return moment.replace(tzinfo=zone) if moment.tzinfo is None else moment.astimezone(zone)
