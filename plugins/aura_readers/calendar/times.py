"""Dates, times and lengths of time, as calendars write them. A `date` that is no `datetime` means all day."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dateutil.tz import resolve_imaginary
from icalendar import vDuration

LAST_YEAR = 8998
DAY = timedelta(days=1)

_END_OF_DAY = re.compile(r"T24:?00:?00")  # scripts write it, and no library reads it


class Length(NamedTuple):
    """How long an event lasts. Days are counted on the calendar, and the rest exactly, across a clock change."""

    days: int
    exact: timedelta = timedelta()

    @property
    def roughly(self) -> timedelta:
        return self.days * DAY + self.exact

    def end(self, start: date) -> date | None:
        """The end, or None unless it is after `start`. An event with an impossible end is still worth knowing of."""
        if self.roughly <= timedelta() or start.year + self.roughly.days // 365 > LAST_YEAR:
            return None
        if isinstance(start, datetime):
            return in_utc(start + self.days * DAY) + self.exact
        return start + -(-self.roughly // DAY) * DAY


def parse_time(text: str, name: str, zone: tzinfo) -> date:
    """A date or an aware time. `name` is the property's, for the error."""
    text = text.strip().upper().replace("T235960", "T235959")
    text, ends_the_day = _END_OF_DAY.subn("T000000", text)
    try:
        moment = datetime.fromisoformat(text) if len(text) > 11 else date.fromisoformat(text.removesuffix("Z"))
        moment += ends_the_day * DAY
        if not 1 < moment.year <= LAST_YEAR:
            raise ValueError
    except (ValueError, OverflowError):
        raise ValueError(f"its {name} is not a date or a time") from None
    return moment.replace(tzinfo=zone) if isinstance(moment, datetime) and not moment.tzinfo else moment


def parse_length(text: str) -> Length:
    text = text.strip().upper()
    days = text.partition("T")[0]
    try:
        whole, on_calendar = map(vDuration.from_ical, (text, days if days.endswith(("D", "W")) else "P0D"))
    except (ValueError, OverflowError):
        raise ValueError("its DURATION is not a length of time") from None
    return Length(on_calendar.days, whole - on_calendar)


def length_between(start: date, end: date) -> Length:
    if not isinstance(start, datetime):
        return Length((day_of(end) - start).days + (isinstance(end, datetime) and not is_midnight(end)))
    end = end if isinstance(end, datetime) else datetime.combine(end, time(), start.tzinfo)
    return Length(0, in_utc(end) - in_utc(start))


def day_meant(moment: date, home: tzinfo) -> date:
    """The day that a time stands for where a date belongs. Outlook writes the day's local midnight, in UTC."""
    if not isinstance(moment, datetime) or moment.tzinfo is not UTC or is_midnight(moment):
        return day_of(moment)
    if is_midnight(local := moment.astimezone(home)):
        return local.date()
    if moment.hour < 12 and (moment.minute, moment.second) == (59, 59):  # the end of a day further west
        return moment.date() - DAY
    is_midnight_further_east = moment.hour > 12 and not (moment.minute % 15 or moment.second)
    return moment.date() + is_midnight_further_east * DAY


def in_utc(moment: datetime) -> datetime:
    """The time in UTC. One that a clock change skips moves forward, which dateutil's zones do not do by themselves."""
    return (moment if isinstance(moment.tzinfo, ZoneInfo | timezone) else resolve_imaginary(moment)).astimezone(UTC)


def zone_of(moment: date, otherwise: tzinfo) -> tzinfo:
    return moment.tzinfo if isinstance(moment, datetime) and moment.tzinfo else otherwise


def day_of(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


def is_midnight(moment: date) -> bool:
    return isinstance(moment, datetime) and moment.time() == time()


def naive(moment: date) -> datetime:
    """The time as its own clock shows it, without a zone. A date gives its midnight."""
    return moment.replace(tzinfo=None, fold=0) if isinstance(moment, datetime) else datetime.combine(moment, time())
