"""Puts any number of events in time order and drops their repeats, in bounded memory."""

import hashlib
import heapq
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import reduce
from operator import or_

import msgspec

from aura._exports.spool import BLOCK_BYTES, Spool
from aura._replay import EVENT_TYPES, React
from aura._signals import CalendarEvent, Signal, identity, parse_signal

RUN_BYTES = 16 * 2**20

_ROW_OVERHEAD = 48  # of a bytes object in a list
_DIGEST_BYTES = 16
_PAIR_BYTES = 16
_MOST = 2**64 - 1
_LONG_AGO = datetime(1, 1, 1, tzinfo=UTC)
_CALENDAR = b'{"type":"calendar"'
_encoder = msgspec.json.Encoder()
_decoder: msgspec.json.Decoder[Signal] = msgspec.json.Decoder(
    reduce(or_, (shape for shape in EVENT_TYPES.values() if shape is not CalendarEvent))
)


class SortedEvents:
    """`add` them all, then `finish`. Events of one instant keep their order, and of repeats the earliest stays.

    An event is a row of bytes: its identity's digest, its rank among repeats, its time and serial number, and its
    JSON. Sorting the rows brings repeats together, and sorting them again from the time on gives time order.
    """

    def __init__(self) -> None:
        self.count = 0
        self.repeats = 0
        self._rows = _SortedRows()

    def add(self, event: Signal, *, newest_only: bool = False) -> None:
        """`newest_only` keeps one version of a calendar event: the highest revision, and of those the last added."""
        self.count += 1
        rank = place = _pair((event.ts - _LONG_AGO) // timedelta.resolution, self.count)
        if newest_only and isinstance(event, CalendarEvent):
            name, rank = (
                event.id.encode(),
                _pair(_MOST - (event.revision or 0), _MOST - self.count),
            )
        else:
            name = place if type(event) is React else identity(event)  # each `react` is a tap, however alike
        digest = hashlib.blake2b(name, digest_size=_DIGEST_BYTES).digest()
        self._rows.add(b"".join((digest, rank, place, _encoder.encode(event))))

    def finish(self, on_progress: Callable[[], None] = lambda: None) -> None:
        by_time, last = _SortedRows(), b""
        for row in self._rows:
            if (digest := row[:_DIGEST_BYTES]) == last:
                self.repeats += 1
            else:
                by_time.add(row[_DIGEST_BYTES + _PAIR_BYTES :])
                last = digest
            on_progress()
        self._rows = by_time
        self.count -= self.repeats

    def __iter__(self) -> Iterator[Signal]:
        return map(decode, self.as_json())

    def as_json(self) -> Iterator[bytes]:
        return (row[_PAIR_BYTES:] for row in self._rows)


def decode(event: bytes) -> Signal:
    if event.startswith(_CALENDAR):  # its `start` is a date or a time, which msgspec cannot tell apart
        return parse_signal(msgspec.json.decode(event), UTC, EVENT_TYPES)
    return _decoder.decode(event)


def _pair(first: int, second: int) -> bytes:
    """Bytes that sort as the two numbers do."""
    return (first << 64 | second).to_bytes(_PAIR_BYTES)


class _SortedRows:
    """A merge sort whose full runs wait in a spool."""

    def __init__(self) -> None:
        self._spool = Spool()
        self._runs: list[range] = []
        self._rows: list[bytes] = []
        self._bytes = 0

    def add(self, row: bytes) -> None:
        self._rows.append(row)
        self._bytes += len(row) + _ROW_OVERHEAD
        if self._bytes >= RUN_BYTES:
            self._spill()

    def __iter__(self) -> Iterator[bytes]:
        if self._runs:
            self._spill()
        return heapq.merge(sorted(self._rows), *map(self._read, self._runs))

    def _spill(self) -> None:
        self._rows.sort()
        first, start, size = len(self._spool), 0, 0
        for end, row in enumerate(self._rows, 1):
            size += len(row)
            if size >= BLOCK_BYTES or end == len(self._rows):
                self._spool.append(msgspec.msgpack.encode(self._rows[start:end]))
                start, size = end, 0
        self._runs.append(range(first, len(self._spool)))
        self._rows, self._bytes = [], 0

    def _read(self, run: range) -> Iterator[bytes]:
        for number in run:
            yield from msgspec.msgpack.decode(self._spool[number], type=list[bytes])
