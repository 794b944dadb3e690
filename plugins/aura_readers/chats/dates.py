"""Settles which of a chat's three numbers is the day, from the whole file."""

import logging
from collections.abc import Sequence
from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache
from itertools import pairwise

import aura
from aura_readers.chats.stamps import Stamp
from aura_readers.half_days import OFTEN_YEAR_FIRST, YEAR_FIRST

_YEARS = range(1990, 2200)
_FIRST_SHORT_YEAR = 9  # WhatsApp dates from 2009
_BUDDHIST_ERA = 543
_FIRST_SHORT_BUDDHIST_YEAR = 52
_TAIWANESE_YEARS = range(100, 200)
_YEAR_BEFORE_MINGUO = 1911
_PERSIAN_YEARS = range(1388, 1430)
_PERSIAN_START = date(2009, 3, 21)
_log = logging.getLogger("aura")


def settle_order(stamps: Sequence[Stamp], messages: Sequence[Stamp], stated: str | None) -> str:
    """The order under which most dates are real and run forward. `messages` are the stamps that are not notices."""
    if stamps[0].shape.long_fields[0]:
        return "ymd"
    orders = _possible_orders(stamps)
    days = {order: [_day(stamp.fields, order) for stamp in stamps] for order in [*orders, *filter(None, [stated])]}
    if stated:
        best = min(orders, key=lambda order: days[order].count(None))
        if days[stated].count(None) > days[best].count(None):
            raise aura.InputError(f"its dates do not fit --date-order {stated}; use --date-order {best}")
        return stated
    # Notices count last, because one about a group's past can stand anywhere near the top.
    faults = {
        order: (
            days[order].count(None),
            _steps_back([_day(stamp.fields, order) for stamp in messages]),
            _steps_back(days[order]),
        )
        for order in orders
    }
    first, *others = [order for order in orders if faults[order] == min(faults.values())]
    rivals = [order for order in others if days[order] != days[first]]
    if rivals == ["ymd"] and not _suggests_year_first(stamps):
        # Most chats of one day can be read both ways, and few phones put a short year first.
        notice = "A chat's dates are read as %s; if they begin with the year (%s), pass --date-order ymd"
        _log.warning(notice, _span(days[first]), _span(days["ymd"]))
    elif rivals:
        readings = " or ".join(f"--date-order {order} ({_span(days[order])})" for order in [first, *rivals])
        raise aura.InputError(f"the order of day and month in its dates is ambiguous; pass {readings}")
    return first


def is_real(stamp: Stamp, order: str) -> bool:
    return _day(stamp.fields, order) is not None


def moment_of(stamp: Stamp, order: str, zone: tzinfo) -> datetime | None:
    """The time on the phone's clock, or None if there is no such time."""
    day = _day(stamp.fields, "ymd" if stamp.shape.long_fields[0] else order)
    if day is None or stamp.hour is None or stamp.hour > 24 or stamp.minute > 59 or stamp.second > 59:
        return None
    hour = stamp.hour % 24  # some clocks show 24:05
    return datetime(day.year, day.month, day.day, hour, stamp.minute, stamp.second, 0, zone)


def _possible_orders(stamps: Sequence[Stamp]) -> list[str]:
    """Nearly any 17/04/26 could be 26 April 2017, but a chat has no more years than days of the month."""
    firsts, lasts = _outer_fields(stamps)
    if stamps[0].shape.long_fields[1] or min(firsts) < _FIRST_SHORT_YEAR:
        return ["dmy", "mdy"]
    if stamps[0].marker in YEAR_FIRST:
        return ["ymd"]
    if len(firsts) > len(lasts):
        return ["dmy", "mdy"]
    return ["ymd"] if min(lasts) < _FIRST_SHORT_YEAR else ["dmy", "mdy", "ymd"]


def _suggests_year_first(stamps: Sequence[Stamp]) -> bool:
    shape, (firsts, lasts) = stamps[0].shape, _outer_fields(stamps)
    by_locale = stamps[0].marker in OFTEN_YEAR_FIRST or (shape.separator == ". " and shape.ends_in_dot)
    return by_locale or len(firsts) < len(lasts)


def _outer_fields(stamps: Sequence[Stamp]) -> tuple[set[int], set[int]]:
    return {stamp.fields[0] for stamp in stamps}, {stamp.fields[2] for stamp in stamps}


@lru_cache(maxsize=1024)
def _day(fields: tuple[int, int, int], order: str) -> date | None:
    year, month, day = (fields[order.index(letter)] for letter in "ymd")
    if year in _PERSIAN_YEARS:
        return _from_persian(year, month, day)
    if year in _TAIWANESE_YEARS:
        year += _YEAR_BEFORE_MINGUO
    if year < 100:
        year += 2000 if year < _FIRST_SHORT_BUDDHIST_YEAR else 2500
    if year - _BUDDHIST_ERA in _YEARS:
        year -= _BUDDHIST_ERA
    try:
        return date(year, month, day) if year in _YEARS else None
    except ValueError:
        return None


def _from_persian(year: int, month: int, day: int) -> date | None:
    """Six months of 31 days, then 30; eight years in each 33 are leap years."""
    if not (1 <= month <= 12 and 1 <= day <= (31 if month <= 6 else 30)):
        return None
    days = sum(365 + ((25 * past + 11) % 33 < 8) for past in range(_PERSIAN_YEARS.start, year))
    return _PERSIAN_START + timedelta(days=days + 30 * (month - 1) + min(month - 1, 6) + day - 1)


def _steps_back(days: Sequence[date | None]) -> int:
    return sum(later < earlier for earlier, later in pairwise(filter(None, days)))


def _span(days: Sequence[date | None]) -> str:
    real = sorted(set(filter(None, days)))
    return " to ".join(f"{day.day} {day:%B %Y}" for day in real[:1] + real[1:][-1:])
