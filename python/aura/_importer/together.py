"""Reads several exports as one stretch of time."""

import logging
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta

import msgspec

from aura._api.contract import ReadOptions, Unreadable
from aura._api.selection import instant, is_selected
from aura._api.signals import Signal
from aura._importer.export import Export

Record = Signal | Unreadable
Read = Callable[[Export, ReadOptions], Iterator[Record]]

_CALENDAR_MARGIN = timedelta(days=31)
_log = logging.getLogger("aura")


def read_together(
    exports: Sequence[Export], options: ReadOptions, read: Read = Export.read
) -> Iterator[tuple[Export, Record]]:
    """Calendars come last, because the other files' span says which of their occurrences are wanted."""
    first: datetime | None = None
    last: datetime | None = None
    for export in exports:
        for item in read(export, options) if not export.expands_series else ():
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
    for export in exports:
        if export.expands_series:
            yield from ((export, item) for item in _within(span, export.label, read(export, options), options))


def _within(span: ReadOptions, label: str, calendar: Iterator[Record], options: ReadOptions) -> Iterator[Record]:
    """A birthday since 1970 must not stretch a replay of last month over decades."""
    left_out = 0
    for item in calendar:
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
        _log.warning(notice, label, _CALENDAR_MARGIN.days, left_out)
