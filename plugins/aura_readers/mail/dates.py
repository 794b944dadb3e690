"""Works out when a message was sent, from its `Date` or else from the marks that its journey left."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from email.utils import parsedate_to_datetime

import aura
from aura_readers.mail import headers
from aura_readers.mail.headers import Fields, plain
from aura_readers.months import month_of
from aura_readers.zones import ZONES

_YEARS = range(1971, 2200)  # a clock that was never set says 1970
_LARGEST_CLOCK_ERROR = timedelta(days=1)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_STANDARD = re.compile(rf"(?:\w+\.?, ?)?\d\d? (?:{'|'.join(_MONTHS)}) \d{{2,4}} [\d:.]+ (?:[+-]\d{{4}}|GMT)")
_CLOCK = re.compile(r"\d:\d")
# Comments, quotes, words after an offset, and a GMT before one, which dateutil would take to turn its sign.
_NOISE = re.compile(r'\([^()]*\)|"|(?<= [+-]\d{4}) \D+$|(?:GMT|UTC)(?=[+-])')
# dateutil knows days and months in English alone, and zones by their initials.
_WEEKDAY = re.compile(r"^[^\W\d]+\.?,")
_MONTH = re.compile(r"[^\W\d]{3,}(?=\.?[ -]\d)")
_ZONE_IN_WORDS = re.compile(r"\b(?=Eastern|Central|Mountain|Pacific)(.)\w+ ([SD])\w+ Time")
_NO_DAY = datetime(1, 1, 1)  # noqa: DTZ001


def sent_at(fields: Fields, stored_at: str | datetime | None, options: aura.ReadOptions) -> datetime | None:
    """When the message was sent. `stored_at` is an mbox's `From` line, or the time in a Maildir's file name."""
    stated = parse(headers.text(fields.get(b"date", b"")), options.date_order)
    hop = plain(fields, b"received") or plain(fields, b"x-received")
    arrival = hop.rpartition(";")[2] or plain(fields, b"delivery-date")
    received = _with_zone(parse(arrival), UTC) if arrival else None
    if stated and stated.tzinfo:
        return received if received and stated > received + _LARGEST_CLOCK_ERROR else stated
    stored = _with_zone(parse(stored_at) if isinstance(stored_at, str) else stored_at, UTC)
    return received or _with_zone(stated, options.tz) or stored


def parse(text: str, date_order: str | None = None) -> datetime | None:
    """The time in a header field. It has no zone if the text names none for certain."""
    text, found = " ".join(_NOISE.sub(" ", text[:200]).split()), None
    with suppress(ValueError, OverflowError):
        # Given another form, the standard library's parser passes over "PM" and most zones.
        is_standard = _STANDARD.fullmatch(text)
        found = _with_zone(parsedate_to_datetime(text), UTC) if is_standard else _parse_other_form(text, date_order)
    return found if found and found.year in _YEARS else None


def _parse_other_form(text: str, date_order: str | None) -> datetime | None:
    """Parses what scripts write. None if day and month could be either way round."""
    from dateutil import parser

    if not _CLOCK.search(text):
        return None
    text = _ZONE_IN_WORDS.sub(r"\1\2T", _WEEKDAY.sub("", text))
    text = _MONTH.sub(lambda word: _MONTHS[month - 1] if (month := month_of(word[0].lower())) else word[0], text, 1)
    orders = ["mdy"] if re.search(r"\d{4}[./-]\d\d?[./-]", text) else [date_order] if date_order else ["dmy", "mdy"]
    readings = {parser.parse(text, default=_NO_DAY, tzinfos=_zone, dayfirst=order == "dmy") for order in orders}
    return readings.pop() if len(readings) == 1 else None


def _zone(name: str | None, seconds: int | None) -> tzinfo | None:
    return ZONES.get((name or "").lower()) if seconds is None else timezone(timedelta(seconds=seconds))


def _with_zone(moment: datetime | None, zone: tzinfo) -> datetime | None:
    return moment.replace(tzinfo=zone) if moment and moment.tzinfo is None else moment
