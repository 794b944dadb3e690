"""Puts any number of events in time order and drops their repeats, in bounded memory."""

import hashlib
import heapq
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import reduce
from operator import attrgetter, or_

import msgspec

from aura._api.replay_events import EVENT_TYPES, React
from aura._api.signals import CalendarEvent, Custom, Signal, identity, parse_signal
from aura._importer.spool import BLOCK_BYTES, Spool

RUN_BYTES = 16 * 2**20

_ROW_OVERHEAD = 48  # of a bytes object in a list
# Custom data can take any room once it is decoded, and the others have their own rules for repeats.
_NEVER_HELD = frozenset([Custom, CalendarEvent, React])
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

    While they fit in memory, they are held as they are. Beyond that an event is a row of bytes: its identity's digest,
    its rank among repeats, its time and serial number, and its JSON. Sorting the rows brings repeats together, and
    sorting them again from the time on gives time order.
    """

    def __init__(self) -> None:
        self.count = 0
        self.repeats = 0
        self._held: list[_Held] = []
        self._room = RUN_BYTES // 2  # for their JSON; the events themselves take three or four times as much
        self._rows = _SortedRows()

    def add(self, event: Signal, *, newest_only: bool = False) -> None:
        """`newest_only` keeps one version of a calendar event: the highest revision, and of those the last added."""
        self.count += 1
        json = _encoder.encode(event)
        self._room -= len(json)
        if self._room > 0 and type(event) not in _NEVER_HELD:
            self._held.append(_Held(event, event.ts - _LONG_AGO, len(json)))
            return
        for serial, held in enumerate(self._held, 1):
            self._rows.add(_row(held.event, serial, _encoder.encode(held.event), newest_only=False))
        self._held, self._room = [], 0
        self._rows.add(_row(event, self.count, json, newest_only=newest_only))

    def finish(self, on_progress: Callable[[], None] = lambda: None) -> None:
        kept = self._sort_held() if self._held else self._sort_rows(on_progress)
        self.count, self.repeats = kept, self.count - kept

    def __iter__(self) -> Iterator[Signal]:
        return (event for event, _ in self.with_sizes())

    def with_sizes(self) -> Iterator[tuple[Signal, int]]:
        """Each event, and the length of its JSON."""
        if self._held:
            return map(attrgetter("event", "size"), self._held)
        return ((_decode(json), len(json)) for json in self.as_json())

    def as_json(self) -> Iterator[bytes]:
        if self._held:
            return (_encoder.encode(held.event) for held in self._held)
        return (row[_PAIR_BYTES:] for row in self._rows)

    def _sort_held(self) -> int:
        earliest: dict[object, _Held] = {}
        for held in sorted(self._held, key=attrgetter("time")):
            event = held.event
            earliest.setdefault(identity(event) if event.id is None else (type(event), event.id), held)
        self._held = list(earliest.values())
        return len(self._held)

    def _sort_rows(self, on_progress: Callable[[], None]) -> int:
        by_time, last, kept = _SortedRows(), b"", 0
        for row in self._rows:
            if (digest := row[:_DIGEST_BYTES]) != last:
                by_time.add(row[_DIGEST_BYTES + _PAIR_BYTES :])
                last, kept = digest, kept + 1
            on_progress()
        self._rows = by_time
        return kept


class _Held(msgspec.Struct, gc=False):
    event: Signal
    time: timedelta  # since times in one zone compare by the clock on the wall
    size: int


def _row(event: Signal, serial: int, json: bytes, *, newest_only: bool) -> bytes:
    rank = place = _pair((event.ts - _LONG_AGO) // timedelta.resolution, serial)
    if newest_only and isinstance(event, CalendarEvent):
        name, rank = event.id.encode(), _pair(_MOST - (event.revision or 0), _MOST - serial)
    else:
        name = place if type(event) is React else identity(event)  # each `react` is a tap, however alike
    return b"".join((hashlib.blake2b(name, digest_size=_DIGEST_BYTES).digest(), rank, place, json))


def _decode(json: bytes) -> Signal:
    if json.startswith(_CALENDAR):  # its `start` is a date or a time, which msgspec cannot tell apart
        return parse_signal(msgspec.json.decode(json), UTC, EVENT_TYPES)
    return _decoder.decode(json)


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
