"""Opens the files that a person gives: recognises each by its content, and reads it with the reader that knows it."""

import logging
import shutil
import stat
import sys
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import BinaryIO

import msgspec

from aura._errors import InputError
from aura._event_files import EventFileReader, times_with_offsets
from aura._plugins.contract import Reader, ReadOptions, Unreadable
from aura._plugins.discovery import describe, find_readers
from aura._signals import SIGNAL_TYPES, Signal, parse_signal
from aura._unknown_files import diagnose
from aura._zone_guess import best_zone
from aura._zones import find_zone
from aura.readers._calendar.reader import CalendarReader
from aura.readers._records import instant, is_selected
from aura.readers._text import HEAD_BYTES

_EVENTS = EventFileReader()
_CALENDAR_MARGIN = timedelta(days=31)
_log = logging.getLogger("aura")


class Export:
    """One recognised file; "-" is standard input. Every `InputError` from it starts with its `label`."""

    def __init__(self, path: str | Path) -> None:
        self.label = "standard input" if str(path) == "-" else str(path)
        try:
            self._path = self._copy(sys.stdin.buffer) if str(path) == "-" else self._seekable(Path(path))
            with self._path.open("rb") as stream:
                head = stream.read(HEAD_BYTES)
        except OSError as error:
            raise self._error(_explain(error)) from None
        self._reader = self._recognise(head)
        self.format = _name(self._reader)

    def read(self, options: ReadOptions) -> Iterator[Signal | Unreadable]:
        """Not in time order. An event file may also hold `Clock` and `React`."""
        try:
            items = self._reader.read(self._path, options)
            yield from items if self._reader is _EVENTS else _checked(items, options)
        except InputError as error:
            raise self._error(str(error)) from None
        except (Exception, SystemExit) as error:
            if isinstance(error, OSError) and error.filename == str(self._path):
                raise self._error(_explain(error)) from None
            raise self._error(f"the {self.format} reader failed ({describe(error)}); tell its author") from None

    def _seekable(self, path: Path) -> Path:
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            raise self._error("it is a folder; give the files inside it")
        if stat.S_ISCHR(mode) or stat.S_ISBLK(mode):
            raise self._error("it is a device; give a file, or - for standard input")
        # On some systems /dev/stdin and /dev/fd/N share one position, even when a file is behind them.
        if stat.S_ISREG(mode) and path.parent not in (Path("/dev"), Path("/dev/fd")):
            return path
        with path.open("rb") as stream:
            return self._copy(stream)

    def _copy(self, stream: BinaryIO) -> Path:
        """A pipe can be read only once, and readers take a path. The copy is private, and goes with this object."""
        folder = tempfile.mkdtemp(prefix="aura-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        path = Path(folder) / "_"
        with path.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        return path

    def _recognise(self, head: bytes) -> Reader:
        if _EVENTS.recognises(self._path, head):
            return _EVENTS
        readers = find_readers()
        for reader in readers if head else ():
            try:
                if reader.recognises(self._path, head):
                    return reader
            except (Exception, SystemExit) as error:
                _log.warning("The %s reader failed on %s: %s", _name(reader), self.label, describe(error))
        if _EVENTS.resembles(head):
            return _EVENTS
        raise self._error(diagnose(self._path, head, [_name(reader) for reader in (_EVENTS, *readers)]))

    def _named_zone(self) -> str | None:
        try:
            name: str | None = self._reader.zone(self._path) if hasattr(self._reader, "zone") else None
            if name is not None:
                find_zone(name)
        except (Exception, SystemExit) as error:
            _log.warning("The %s reader found no zone in %s: %s", self.format, self.label, describe(error))
            return None
        return name

    def _times_with_offsets(self) -> Iterator[datetime]:
        try:
            yield from times_with_offsets(self._path) if self._reader is _EVENTS else ()
        except OSError as error:
            raise self._error(_explain(error)) from None

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self.label}: {problem}")


def guess_zone(exports: Sequence[Export]) -> str | None:
    """The zone that the files' offsets or names point to, or None to use the system's."""
    named = Counter(name for export in exports if (name := export._named_zone()))
    times = (moment for export in exports for moment in export._times_with_offsets())
    return best_zone(times, [name for name, _ in named.most_common()])


def read_all(exports: Sequence[Export], options: ReadOptions) -> Iterator[tuple[Export, Signal | Unreadable]]:
    """Calendars come last, because the other files' span says which of their occurrences are wanted."""
    calendars = [export for export in exports if export.format == CalendarReader.name]
    first: datetime | None = None
    last: datetime | None = None
    for export in exports:
        for item in export.read(options) if export not in calendars else ():
            if isinstance(item, Signal):
                last = max(last or item.ts, item.ts)
                if item.type != "clock":  # which only says where to stop
                    first = min(first or item.ts, item.ts)
            yield export, item
    span = options
    if last is not None:
        next_day = last.astimezone(options.tz).date() + timedelta(days=1)
        options = msgspec.structs.replace(options, horizon=instant(next_day, options.tz))
        start = first and instant(first.astimezone(options.tz).date() - _CALENDAR_MARGIN, options.tz)
        end = instant(next_day + _CALENDAR_MARGIN, options.tz)
        span = ReadOptions(tz=options.tz, start=options.start or start, end=options.end or end)
    for export in calendars:
        yield from ((export, item) for item in _within(span, export, options))


def _within(span: ReadOptions, calendar: Export, options: ReadOptions) -> Iterator[Signal | Unreadable]:
    """A birthday since 1970 must not stretch a replay of last month over decades."""
    left_out = 0
    for item in calendar.read(options):
        if isinstance(item, Unreadable):
            yield item
        elif not is_selected(item, span):
            left_out += 1
        elif span.start and options.start is None and item.ts < span.start:  # it began earlier, and is still running
            yield msgspec.structs.replace(item, ts=span.start.astimezone(span.tz))
        else:
            yield item
    if left_out:
        notice = "%s: occurrences over %d days before or after the other files are left out (%d)"
        _log.warning(notice, calendar.label, _CALENDAR_MARGIN.days, left_out)


def _checked(items: Iterator[Signal | Unreadable], options: ReadOptions) -> Iterator[Signal | Unreadable]:
    """A plugin's signals meet the same checks as a host's."""
    for count, item in enumerate(items, 1):
        try:
            yield item if isinstance(item, Unreadable) else parse_signal(item, options.tz, SIGNAL_TYPES)
        except InputError as error:
            yield Unreadable(f"record {count}", str(error))


def _name(reader: Reader) -> str:
    return str(getattr(reader, "name", type(reader).__name__))


def _explain(error: OSError) -> str:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return "there is no such file; check the path"
    return f"it cannot be read ({error.strerror or type(error).__name__}); check the file and its permissions"
