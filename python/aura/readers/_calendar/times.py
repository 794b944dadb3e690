"""Dates, times and lengths of time, as calendars write them. A `date` that is no `datetime` means all day."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from icalendar import vDuration

LAST_YEAR = 8998
DAY = timedelta(days=1)

_TIME = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)(?:[T ](\d\d):?(\d\d)(?::?(\d\d))?(?:\.\d+)?)?(Z|[+-]\d\d:?\d\d)?")


class Length(NamedTuple):
    """Days are counted on the calendar and the rest on a stopwatch, which differ across a clock change."""

    days: int
    exact: timedelta = timedelta()

    @property
    def roughly(self) -> timedelta:
        return self.days * DAY + self.exact

    def end(self, start: date) -> date | None:
        """None unless it is after `start`. An event with an impossible end is still worth knowing of."""
        if self.roughly <= timedelta() or start.year + self.roughly.days // 365 > LAST_YEAR:
            return None
        if isinstance(start, datetime):
            return (start + self.days * DAY).astimezone(UTC) + self.exact
        return start + -(-self.roughly // DAY) * DAY


def parse_time(text: str, name: str, zone: tzinfo) -> date:
    """A date or an aware time. `name` is the property's, for the error."""
    found = _TIME.fullmatch(text.strip().upper())
    try:
        if found is None or not 1 < int(found[1]) <= LAST_YEAR:
            raise ValueError
        year, month, day, hour, minute, second, offset = found.groups()
        if hour is None:
            return date(int(year), int(month), int(day))
        clock = f"{hour}{minute}{min(second or '00', '59')}"
        next_day = clock == "240000"
        moment = datetime.fromisoformat(f"{year}{month}{day}T{'00' if next_day else clock}{offset or ''}")
    except ValueError:
        raise ValueError(f"its {name} is not a date or a time") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)) + next_day * DAY


def parse_length(text: str) -> Length:
    text = text.strip().upper()
    days = text.partition("T")[0]
    try:
        whole, on_calendar = _span(text), _span(days) if days.endswith(("D", "W")) else timedelta()
    except (ValueError, OverflowError):
        raise ValueError("its DURATION is not a length of time") from None
    return Length(on_calendar.days, whole - on_calendar)


def _span(text: str) -> timedelta:
    span: timedelta = vDuration.from_ical(text)  # type: ignore[no-untyped-call]
    return span


def length_between(start: date, end: date) -> Length:
    if not isinstance(start, datetime):
        return Length((day_of(end) - start).days + (isinstance(end, datetime) and not is_midnight(end)))
    end = end if isinstance(end, datetime) else datetime.combine(end, time(), start.tzinfo)
    return Length(0, end.astimezone(UTC) - start.astimezone(UTC))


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


def zone_of(moment: date, otherwise: tzinfo) -> tzinfo:
    return moment.tzinfo if isinstance(moment, datetime) and moment.tzinfo else otherwise


def day_of(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


def is_midnight(moment: date) -> bool:
    return isinstance(moment, datetime) and moment.time() == time()


def bare(moment: date) -> datetime:
    """As its own clock shows it."""
    return moment.replace(tzinfo=None, fold=0) if isinstance(moment, datetime) else datetime.combine(moment, time())
