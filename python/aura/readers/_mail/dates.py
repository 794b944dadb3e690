"""Works out when a message was sent, from its `Date` or else from the marks that its journey left."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

import aura
from aura.readers._mail import headers
from aura.readers._mail.headers import Fields, plain
from aura.readers._months import month_of
from aura.readers._zones import ZONES

_YEARS = range(1971, 2200)  # a clock that was never set says 1970
_LARGEST_CLOCK_ERROR = timedelta(days=1)
_TIME = re.compile(
    r"(?<![\d.+:-])(?P<hour>\d\d?):(?P<minute>\d\d?)(?::(?P<second>\d\d?)(?:\.\d+)?)? ?(?:(?P<half>[ap])\.?m\b\.?)?"
    r" ?(?P<zone>[a-z]{1,4}\b)? ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?!\d))?"
)
_WORD = re.compile(r"[^\W\d_]{3,}")
_DOTTED_TIME = re.compile(r"(?<=\d{4} )(\d\d?)\.(\d\d)\.(\d\d)(?![\d.])")
_ZONE_IN_WORDS = re.compile(r"\b(?:(e)astern|(c)entral|(m)ountain|(p)acific) (?:(s)tandard|(d)aylight) time")
_COMMENT = re.compile(r"\([^()]*\)")
_NUMBER = re.compile(r"\d+")


def sent_at(fields: Fields, stored_at: str | datetime | None, options: aura.ReadOptions) -> datetime | None:
    """`stored_at` is what the mailbox says: an mbox's `From` line, or the time in a Maildir's file name."""
    stated = parse(headers.text(fields.get(b"date", b"")), options.date_order)
    hop = plain(fields, b"received") or plain(fields, b"x-received")
    arrival = hop.rpartition(";")[2] or plain(fields, b"delivery-date")
    received = _with_zone(parse(arrival), UTC) if arrival else None
    if stated and stated.tzinfo:
        return received if received and stated > received + _LARGEST_CLOCK_ERROR else stated
    stored = _with_zone(parse(stored_at) if isinstance(stored_at, str) else stored_at, UTC)
    return received or _with_zone(stated, options.tz) or stored


def parse(text: str, date_order: str | None = None) -> datetime | None:
    """Takes the parts in any order. The result has no zone if the text names none for certain."""
    text = _COMMENT.sub(" ", text[:200].lower().replace('"', ""))
    text = _ZONE_IN_WORDS.sub(r"\1\2\3\4\5\6t", _DOTTED_TIME.sub(r"\1:\2:\3", text))
    clock = _TIME.search(text)
    if clock is None:
        return None
    day = _day(f"{text[: clock.start()]} {text[clock.end() :]}", date_order)
    if day is None or day[0] not in _YEARS:
        return None
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    try:
        return datetime(*day, hour, int(clock["minute"]), min(int(clock["second"] or 0), 59), tzinfo=_zone(clock))
    except ValueError:
        return None


def _day(text: str, date_order: str | None) -> tuple[int, int, int] | None:
    numbers = [int(number) for number in _NUMBER.findall(text)]
    month = [*filter(None, map(month_of, _WORD.findall(text)))][-1:]  # "mar" is also Tuesday, in three languages
    if len(numbers) < (2 if month else 3):
        return None
    if month:
        day, year = numbers[:2] if numbers[0] <= 31 else (numbers[1], numbers[0])
        return _full_year(year), month[0], day
    first, second, third = numbers[:3]
    if first > 31:
        return first, second, third
    if first > 12 or first == second or (second <= 12 and date_order == "dmy"):
        return _full_year(third), second, first
    return (_full_year(third), first, second) if second > 12 or date_order == "mdy" else None


def _full_year(year: int) -> int:
    return year + (2000 if year < 50 else 1900 if year < 1000 else 0)


def _zone(clock: re.Match[str]) -> tzinfo | None:
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return timezone(offset if clock["sign"] == "+" else -offset) if offset <= timedelta(hours=14) else None
    return ZONES.get(clock["zone"])


def _with_zone(moment: datetime | None, zone: tzinfo) -> datetime | None:
    return moment.replace(tzinfo=zone) if moment and moment.tzinfo is None else moment
