"""Puts any number of events in time order and drops their repeats, in bounded memory."""

import hashlib
import secrets
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import reduce
from operator import or_

import msgspec

from aura._api.replay_events import EVENT_TYPES, React
from aura._api.signals import CalendarEvent, Signal, identity, parse_signal
from aura._importer.spool import Spool

# With `min`, SQLite takes a group's other columns from the row that has the least.
_KEEP = """
    CREATE TABLE kept AS
    SELECT number FROM (SELECT number, time, min(rank) FROM blocks GROUP BY name) ORDER BY time, number
"""
_MOST = 2**64 - 1
_LONG_AGO = datetime(1, 1, 1, tzinfo=UTC)
_CALENDAR = b'{"type":"calendar"'
_encoder = msgspec.json.Encoder()
_decoder: msgspec.json.Decoder[Signal] = msgspec.json.Decoder(
    reduce(or_, (shape for shape in EVENT_TYPES.values() if shape is not CalendarEvent))
)


class SortedEvents:
    """Sorts what was added, at `finish`. Events of one instant keep their order, and of repeats the earliest stays.

    Each event is a block of an encrypted spool. The columns that SQLite sorts by may reach the disk as they are, so
    names are keyed digests, and times are counted from a secret origin.
    """

    def __init__(self) -> None:
        self.count = 0
        self.repeats = 0
        self._spool = Spool("time", "name", "rank")
        self._digest = hashlib.blake2b(key=secrets.token_bytes(32), digest_size=16)
        self._origin = secrets.randbits(62)

    def add(self, event: Signal, *, newest_only: bool = False) -> None:
        """Adds an event. `newest_only` keeps one version of a calendar event: of the highest revision, the last."""
        number, time = self.count, self._origin + (event.ts - _LONG_AGO) // timedelta.resolution
        if newest_only and isinstance(event, CalendarEvent):
            name, rank = event.id.encode(), _pair(_MOST - self._origin - (event.revision or 0), _MOST - number)
        else:
            rank = _pair(time, number)
            name = rank if type(event) is React else identity(event)  # each `react` is a tap, however alike
        digest = self._digest.copy()
        digest.update(name)
        self._spool.append(_encoder.encode(event), time, digest.digest(), rank)
        self.count += 1

    def finish(self) -> None:
        self._spool.execute(_KEEP)
        [(kept,)] = self._spool.execute("SELECT count(*) FROM kept")
        self.count, self.repeats = kept, self.count - kept

    def __iter__(self) -> Iterator[Signal]:
        return map(_decode, self.as_json())

    def with_sizes(self) -> Iterator[tuple[Signal, int]]:
        """Each event, and the length of its JSON."""
        return ((_decode(json), len(json)) for json in self.as_json())

    def as_json(self) -> Iterator[bytes]:
        return self._spool.select(
            "SELECT number, sealed FROM kept CROSS JOIN blocks USING (number) ORDER BY kept.rowid"
        )


def _decode(json: bytes) -> Signal:
    if json.startswith(_CALENDAR):  # its `start` is a date or a time, which msgspec cannot tell apart
        return parse_signal(msgspec.json.decode(json), UTC, EVENT_TYPES)
    return _decoder.decode(json)


def _pair(first: int, second: int) -> bytes:
    """Bytes that sort as the two numbers do."""
    return (first << 64 | second).to_bytes(16)
