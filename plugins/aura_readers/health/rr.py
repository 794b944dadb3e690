"""Reads the intervals between heartbeats, as wristbands and the apps of chest straps save them."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, tzinfo
from itertools import chain, islice, pairwise
from statistics import median

from msgspec import Struct

import aura
from aura.readers import head_of, head_text
from aura_readers.health import beats, records
from aura_readers.health.readings import Found, number, signals
from aura_readers.health.times import epoch, in_our_era

_INTERVAL = re.compile(
    r"(?:r-?r|rri|ibi|nn|pp-?i?)(?:[ _-]?intervals?)?(?:[ _]*[\[(]?(?:m?s|m?secs?|(?:milli)?seconds)[\])]?)?"
)
# The names of a column of times, those that are likelier to hold a date first.
_TIMES = (".*(?:stamp|datetime).*", ".*time.*", ".*date.*", r"since.start.*|elapsed.*|seconds|ts?|t[ _][\[(]?m?s[\])]?")
_NUMBER = re.compile(r"[0-9]{1,14}(?:[.,][0-9]+)?(?:[eE][+-]?0?[0-9])?")
_CLOCK = re.compile(r"(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?)")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_NAMED_START = re.compile(r"(?<!\d)(20\d\d)\D?(\d\d)\D?(\d\d)\D{0,4}(\d\d)\D?(\d\d)(?:\D?(\d\d))?(?!\d)")
_NO_START = "it does not say when it was recorded; put that in its name, as in `2026-05-07 07-00-00.txt`"

_DAY_S = 24 * 3600
_WINDOW_S = 300
_MOST_BEATS = int(_WINDOW_S / beats.SHORTEST_S)
_LEAST_DIFFERENCES = 10  # in a window
_SAMPLE_ROWS = 200
_LEAST_BARE_ROWS = 5
_LEAST_EPOCH_S, _LEAST_EPOCH_MS = 1e8, 1e11
_LEAST_MS = 50


class _Layout(Struct, frozen=True):
    """`header` is the line above the beats, if there is one, and `start` the time that it gives.

    `date` is the column that a column of times of day needs beside it.
    """

    interval: int
    time: int | None = None
    header: str | None = None
    start: str | None = None
    date: int | None = None


class RrReader:
    name = "RR intervals"
    checks_signals = True

    def recognises(self, path: aura.File, head: bytes) -> bool:
        return _layout(head) is not None

    def read(self, path: aura.File, options: aura.ReadOptions) -> Iterator[aura.Signal | aura.Unreadable]:
        layout = _layout(head_of(path))
        if layout is None:
            raise aura.InputError("it has no column of RR intervals")
        return signals(_windows(_beats(path, layout, options)), options)


def _layout(head: bytes) -> _Layout | None:
    for line in records.first_lines(head):
        names = records.columns(line)
        interval = next((place for place, name in enumerate(names) if _INTERVAL.fullmatch(name)), None)
        if interval is None:
            continue
        starts = [(place, name) for place, name in enumerate(names) if _NUMBER.fullmatch(name) or _DAY.match(name)]
        if len(starts) == 1:  # Empatica's: the start, above offsets from it
            return _Layout(interval, starts[0][0], line, starts[0][1].upper())
        time = next((place for kind in _TIMES for place, name in enumerate(names) if re.fullmatch(kind, name)), None)
        if time is not None or not any(names[1:]):
            return _Layout(interval, time, line, date=names.index("date") if "date" in names else None)
    cells = head_text(head[:1024]).split()[:-1] if len(head) > 1024 else head_text(head).split()
    if len(cells) < _LEAST_BARE_ROWS or not all(map(_NUMBER.fullmatch, cells)):
        return None
    figures = [float(cell.replace(",", ".")) for cell in cells]
    if figures[0] > _LEAST_EPOCH_S:  # a wristband's other sensors
        return None
    usual = median(figures)
    is_pulse = beats.SHORTEST_S <= (usual / 1000 if usual > _LEAST_MS else usual) <= beats.LONGEST_S
    return _Layout(0) if is_pulse and len(records.first_lines(head)[0].split()) == 1 else None


def _rows(path: aura.File, layout: _Layout) -> Iterator[records.Record]:
    lines = enumerate(records.lines(path), 1)
    separator = records.separator_of(layout.header) if layout.header and layout.time is not None else ";"
    if layout.header:
        next((count for count, line in lines if line.strip() == layout.header.strip()), None)
    for count, line in lines:
        cells = [cell.strip(" \t\"',\n") for cell in _split(line, separator)]
        if any(cells):
            wanted = {"interval": layout.interval, "time": layout.time, "date": layout.date}
            found = {name: cells[place] for name, place in wanted.items() if place is not None and place < len(cells)}
            yield f"line {count}", found


def _split(line: str, separator: str) -> list[str]:
    """A decimal comma inside quotes is no separator."""
    return (re.sub(r'"(\d+),(\d+)"', r"\1.\2", line) if '"' in line else line).split(separator)


def _beats(path: aura.File, layout: _Layout, options: aura.ReadOptions) -> Iterator[beats.Beat | aura.Unreadable]:
    """Units are told from the first rows, since a pulse is about 1 in seconds and about 1,000 in milliseconds."""

    def parse(row: dict[str, str]) -> Iterator[tuple[float, float]]:
        time = "0" if layout.time is None else row["time"]
        stamp = _stamp(f"{row['date']} {time}" if "date" in row and _CLOCK.fullmatch(time) else time, options)
        # A strap that reports each second has no beat for some rows, and two for others.
        return ((stamp, number(interval, "interval")) for interval in row["interval"].split())

    rows = records.each(_rows(path, layout), parse)
    first = list(islice(rows, _SAMPLE_ROWS))
    sample = [row for row in first if isinstance(row, tuple)]
    if not sample:
        yield from (row for row in chain(first, rows) if isinstance(row, aura.Unreadable))
        return
    interval_unit = 0.001 if median(interval for _, interval in sample) > _LEAST_MS else 1
    origin, time_unit = _timeline(path, layout, [stamp for stamp, _ in sample], options.tz)
    at = origin + sample[0][0] * time_unit
    for row in chain(first, rows):
        if isinstance(row, aura.Unreadable):
            at += beats.LONGEST_S  # so that no difference is taken across it
            yield row
        else:
            stamp, interval = row[0] * time_unit, row[1] * interval_unit
            if layout.time is not None and stamp < _DAY_S and _DAY_S / 2 < at - (origin + stamp) < _DAY_S:
                origin += _DAY_S  # times of day have passed midnight
            at = at + min(interval, _WINDOW_S) if layout.time is None else origin + stamp
            yield at, interval


def _stamp(text: str, options: aura.ReadOptions) -> float:
    if clock := _CLOCK.fullmatch(text):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + number(clock[3], "time")
    return number(text, "time") if _NUMBER.fullmatch(text) else epoch(text, "time", options.tz, options.date_order)


def _timeline(path: aura.File, layout: _Layout, stamps: Sequence[float], zone: tzinfo) -> tuple[float, float]:
    """The epoch time of a stamp of 0, and a stamp's unit in seconds."""
    if median(stamps) > _LEAST_EPOCH_S:
        return 0, 0.001 if median(stamps) > _LEAST_EPOCH_MS else 1
    steps = [later - stamp for stamp, later in pairwise(stamps) if later > stamp]
    unit = 0.001 if steps and min(steps) > _LEAST_MS else 1
    if layout.start and not _NUMBER.fullmatch(layout.start):
        try:
            return epoch(layout.start, "start", UTC), unit
        except ValueError as error:
            raise aura.InputError(str(error)) from None
    if layout.start and (stated := number(layout.start, "start")) > _LEAST_EPOCH_S:
        return stated / 1000 if stated > _LEAST_EPOCH_MS else stated, unit
    named = _NAMED_START.search(path.name)
    try:
        year, month, day, hour, minute, second = (int(part or 0) for part in (named.groups() if named else ()))
        start = datetime(year, month, day, hour, minute, second, tzinfo=zone)
    except ValueError:
        raise aura.InputError(_NO_START) from None
    return start.timestamp() - stamps[0] * unit, unit


def _windows(found: Iterator[beats.Beat | aura.Unreadable]) -> Iterator[Found]:
    """A recording in which no window has enough beats is taken as one."""
    window: list[beats.Beat] = []
    first_beats: list[beats.Beat] = []
    has_readings = False
    for beat in chain(found, [None]):
        if isinstance(beat, aura.Unreadable):
            yield beat
            continue
        if window and (not beat or abs(beat[0] - window[0][0]) > _WINDOW_S or len(window) > _MOST_BEATS):
            summary = list(_summary(window, _LEAST_DIFFERENCES))
            yield from summary
            first_beats += window[: _MOST_BEATS - len(first_beats)]
            window, has_readings = [], has_readings or bool(summary)
        if beat:
            window.append(beat)
    if not has_readings:
        too_few = aura.Unreadable("the recording", "it has too few neighbouring beats to give a reading")
        yield from list(_summary(first_beats, beats.LEAST_DIFFERENCES)) or [too_few]


def _summary(window: Sequence[beats.Beat], least_differences: int) -> Iterator[Found]:
    rmssd = beats.rmssd_ms(window, least_differences)
    if rmssd is None:
        return
    try:
        at = in_our_era(window[-1][0], "time")
    except ValueError as error:
        yield aura.Unreadable("five minutes of beats", str(error))
        return
    yield "rmssd_ms", at, rmssd
    yield "heart_rate_bpm", at, beats.heart_rate_bpm(window) or 0
