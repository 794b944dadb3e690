"""Checks a recurrence rule before it is followed: a faulty or dense one would otherwise run for hours."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo

from aura.readers._calendar.events import day_of, parse_time, zone_of

FAULTY = "its RRULE is not a valid rule"

_PERIOD_DAYS = {
    "SECONDLY": 1 / 86400,
    "MINUTELY": 1 / 1440,
    "HOURLY": 1 / 24,
    "DAILY": 1,
    "WEEKLY": 7,
    "MONTHLY": 30,
    "YEARLY": 365,
}
# Each of these parts picks from a cycle of so many days.
_CYCLE_DAYS = {
    "BYSECOND": 1 / 1440,
    "BYMINUTE": 1 / 24,
    "BYHOUR": 1,
    "BYDAY": 7,
    "BYMONTHDAY": 30,
    "BYYEARDAY": 365,
    "BYWEEKNO": 365,
    "BYMONTH": 365,
}
_NEVER = "2099"  # programs write "no end" as a day in 2099, 4500 or 9999


@dataclass(frozen=True)
class Rule:
    """`until` is a time on the series' own clock."""

    parts: dict[str, str]
    count: int | None
    until: datetime | None

    @property
    def is_endless(self) -> bool:
        return self.count is None and self.until is None

    def text(self) -> str:
        ending = {"COUNT": self.count, "UNTIL": self.until and f"{self.until:%Y%m%dT%H%M%S}"}
        return ";".join(f"{name}={value}" for name, value in (self.parts | ending).items() if value)

    def estimate(self, start: datetime, stop: datetime) -> float:
        """Roughly how many occurrences come before `stop`."""
        period = _PERIOD_DAYS[self.parts["FREQ"]]
        each_day = 1 / period / int(self.parts.get("INTERVAL", 1))
        for name, cycle in _CYCLE_DAYS.items():
            if name in self.parts and cycle <= period:
                each_day *= self.parts[name].count(",") + 1
        days = (min(stop, self.until or stop) - start).total_seconds() / 86400
        return min(each_day * days, self.count or float("inf"))


def parse_rule(text: str, start: date, home: tzinfo) -> Rule:
    pairs = (part.partition("=") for part in "".join(text.upper().split()).split(";"))
    parts = {name: value for name, _, value in pairs if value and not name.startswith("X-")}
    if parts.pop("RSCALE", "GREGORIAN") != "GREGORIAN":
        raise ValueError("it repeats by a calendar other than the Gregorian")
    count, until = parts.pop("COUNT", ""), parts.pop("UNTIL", _NEVER)
    try:
        is_sound = int(parts.get("INTERVAL", 1)) > 0 and _ever_occurs(parts)
        times = int(count or 0)
    except (KeyError, ValueError):
        is_sound = False
    if not is_sound:
        raise ValueError(FAULTY)
    is_open = until[:4].isdecimal() and until[:4] >= _NEVER
    return Rule(parts, times if times > 0 else None, None if is_open else _until(until, start, home))


def _ever_occurs(parts: dict[str, str]) -> bool:
    if _PERIOD_DAYS[parts["FREQ"]] <= 1 and "BYSETPOS" in parts:
        return False
    months = [int(month) for month in parts.get("BYMONTH", "1").split(",")]
    days = [abs(int(day)) for day in parts.get("BYMONTHDAY", "1").split(",")]
    return min(days) <= max(monthrange(2024, month)[1] for month in months)


def _until(text: str, start: date, home: tzinfo) -> datetime:
    """A date includes its whole day, as people expect."""
    zone = zone_of(start, home)
    until = parse_time(text, "UNTIL", zone)
    if isinstance(until, datetime):
        local = until.astimezone(zone)
        if isinstance(start, datetime):
            return local.replace(tzinfo=None)
        # Outlook ends an all-day series at the last day's local midnight, written in UTC.
        until = local if local.time() == time() else until
    return datetime.combine(day_of(until), time(23, 59, 59))
