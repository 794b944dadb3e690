"""Times as health files write them, and as spreadsheets rewrite them. The results are epoch seconds."""

import re
from datetime import datetime, tzinfo

from aura_readers.half_days import hour_of, marker_of

_EARLIEST, _LATEST = 0, 7_258_118_400  # 1970 and 2200
_SPELLED = re.compile(
    r"(\d{1,4})[/.-](\d\d?)[/.-](\d{1,4}),?[ T](\D{0,20})(\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)?"
    r"([^\d+-]{0,20}?)\s*(Z|[+-][\d:]+|)",
    re.IGNORECASE,
)


def epoch(value: object, name: str, zone: tzinfo | None, date_order: str | None = None) -> float:
    """`zone` is for a time without an offset, and None refuses one. `name` is the field's, for errors."""
    text = str(value).strip()
    moment = _iso(text.replace(" +", "+").replace(" -", "-")) or _iso(_respelled(text, name, date_order))
    if moment is None:
        raise ValueError(f"its `{name}` is not a time such as 2026-05-07 07:00:00")
    if moment.tzinfo is None and zone is None:
        raise ValueError(f"its `{name}` has no offset from UTC")
    return in_our_era((moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp(), name)


def in_our_era(at: float, name: str) -> float:
    if not _EARLIEST <= at < _LATEST:
        raise ValueError(f"its `{name}` is not between 1970 and 2200")
    return at


def _iso(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def _respelled(text: str, name: str, date_order: str | None) -> str:
    spelled = _SPELLED.fullmatch(text)
    if spelled is None:
        return ""
    first, second, third, before, hour, minute, seconds, fraction, after, offset = spelled.groups("")
    order = "ymd" if len(first) == 4 else date_order
    if order is None:
        raise ValueError(f"its `{name}` does not start with the year; give --date-order dmy or mdy")
    year, month, day = (int((first, second, third)[order.index(part)]) for part in "ymd")
    # A phone set to a 12-hour clock adds its language's word for the half of the day, whatever the app asks for.
    marker = marker_of(f"{before} {after}")
    hours = hour_of(int(hour), marker)
    if hours is None or hour_of(1, marker) is None:  # an unknown word may be a zone's name
        return ""
    clock = f"{hours:02}:{minute}:{seconds or '00'}{fraction}"
    text = f"{year + 2000 if year < 100 else year:04}-{month:02}-{day:02} {clock}{offset}"
    return re.sub(r"\d", lambda digit: str(int(digit[0])), text)
