"""Dates as statements spell them, and the order of day and month, which only the whole file can settle."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

import aura
from aura.readers._bank.columns import plain
from aura.readers._months import month_of

_ORDERS = ("dmy", "mdy", "ymd")
_LONGEST = 60
_YEARS = range(1970, 2100)
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_SPREADSHEET_DAYS = range(30000, 60000)
_FILLER = re.compile(r"st|nd|rd|th|er|of|de|at|t|[年月日]|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_CLOCK = re.compile(
    r"(?<!\d)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.? ?m\b\.?)?"
    r" ?(z|utc|gmt|ist)? ?(?:([-+]\d\d):?(\d\d)?)?",
    re.IGNORECASE,
)
_IN_TEXT = re.compile(r"\b\d\d?[-/.]\d\d?[-/.]\d{2,4}\b")
_PATTERN = re.compile(r"\b(d)d?\W(m)m?\W(y)y|\b(m)m?\W(d)d?\W(y)y|yy(y)?y?\W(m)m?\W(d)d?\b", re.IGNORECASE)


class Stamp(Struct, frozen=True):
    """`days` has the date under each order that gives one. `is_fixed` if the spelling leaves no doubt."""

    days: dict[str, date]
    is_fixed: bool
    clock: time | None = None

    def moment(self, order: str, zone: tzinfo) -> datetime:
        clock = self.clock or time()
        return datetime.combine(self.days[order], clock, clock.tzinfo or zone).astimezone(UTC)


@lru_cache(maxsize=1024)
def parse(cell: str) -> Stamp | None:
    if len(cell) > _LONGEST:
        return None
    clock = _CLOCK.search(cell)
    words = re.findall(r"\d+|[^\W\d]+", plain(_CLOCK.sub(" ", cell)))
    words = [word for word in words if not _FILLER.fullmatch(word)]
    numbers = [word for word in words if word.isdecimal()]
    months = list(filter(None, map(month_of, words)))
    if len(numbers) + len(months) < len(words) or len(months) > 1:
        return None
    days = {order: day for order, fields in _readings(numbers, months[0] if months else None) if (day := _day(*fields))}
    is_fixed = "" in days
    try:
        return (
            Stamp(dict.fromkeys(_ORDERS, days[""]) if is_fixed else days, is_fixed, clock and _time(clock))
            if days
            else None
        )
    except ValueError:
        return None


def settle_order(stamps: Sequence[Stamp], others: Sequence[str], stated: str | None) -> str:
    """`stamps` are the rows' dates. `others` are titles, headings and further dates, which may be in the same order."""
    loose = [stamp for stamp in stamps if not stamp.is_fixed]
    if not loose:
        return _ORDERS[0]
    orders = [order for order in _ORDERS if all(order in stamp.days for stamp in loose)]
    if stated and (stated in orders or not orders):
        return stated
    if stated:
        raise aura.InputError(f"some of its dates do not exist under --date-order {stated}; try {orders[0]}")
    if not orders:
        raise aura.InputError("its dates do not all have day and month in one order; pass --date-order dmy or mdy")

    named = {"".join(filter(None, match.groups())).lower() for text in others if (match := _PATTERN.search(text))}
    orders = [order for order in orders if order in named] or orders
    days = {order: [stamp.days[order] for stamp in stamps] for order in orders}
    spans = {order: max(days[order]) - min(days[order]) for order in orders}
    if "ymd" in orders and len(orders) > 1:  # a day taken for a short year spreads a statement over decades
        is_year_first = all(spans["ymd"] < spans[order] - timedelta(days=365) for order in orders[:-1])
        orders = ["ymd"] if is_year_first else orders[:-1]
    more = [stamp for text in others for found in _IN_TEXT.findall(text) if (stamp := parse(found))]
    orders = [order for order in orders if all(order in stamp.days for stamp in more)] or orders
    orders = [order for order in orders if _is_sorted(days[order])] or orders
    if any(days[order] != days[orders[0]] for order in orders):
        readings = " or ".join(f"--date-order {order} ({min(days[order])} to {max(days[order])})" for order in orders)
        raise aura.InputError(f"the order of day and month in its dates is ambiguous; pass {readings}")
    return orders[0]


def _is_sorted(days: Sequence[date]) -> bool:
    return all(a <= b for a, b in pairwise(days)) or all(a >= b for a, b in pairwise(days))


def _readings(numbers: Sequence[str], month: int | None) -> Iterator[tuple[str, tuple[str | int, ...]]]:
    """Year, month and day under each order, or under "" where the order is not in question."""
    match numbers, month:
        case [year, day], int() if len(year) == 4:
            yield "", (year, month, day)
        case [day, year], int():
            yield "", (year, month, day)
        case [year, second, third], None if len(year) == 4:
            yield "", (year, second, third)
        case [first, second, third], None:
            yield "dmy", (third, second, first)
            yield "mdy", (third, first, second)
            yield "ymd", (first, second, third)
        case [digits], None if len(digits) == 8:
            yield from _readings([digits[:4], digits[4:6], digits[6:]], None)
            yield from _readings([digits[:2], digits[2:4], digits[4:]], None)
        case [digits] | [digits, _], None if len(digits) == 5 and int(digits) in _SPREADSHEET_DAYS:
            yield "", (_SPREADSHEET_EPOCH + timedelta(days=int(digits))).timetuple()[:3]


def _day(year: str | int, month: str | int, day: str | int) -> date | None:
    full_year = int(year) + (0 if len(str(year)) != 2 else 2000 if int(year) < 70 else 1900)
    try:
        return date(full_year, int(month), int(day)) if full_year in _YEARS else None
    except (ValueError, OverflowError):
        return None


def _time(clock: re.Match[str]) -> time:
    hour, minute, second, half, name, hours, minutes = clock.groups()
    zone: tzinfo | None = UTC if name and name.lower() != "ist" else None  # India, Ireland and Israel share "IST"
    if hours:
        zone = timezone(timedelta(hours=int(hours), minutes=int(hours[0] + (minutes or "0"))))
    hour = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    return time(hour, int(minute), int(second or 0), tzinfo=zone)
