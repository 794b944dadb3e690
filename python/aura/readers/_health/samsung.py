"""Reads the tables of Samsung Health's "Download personal data", and the JSON files that hold its HRV."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC
from functools import partial
from typing import Any

import aura
from aura.readers._health import records
from aura.readers._health.overlaps import Sleeps, Steps
from aura.readers._health.readings import Found, Reading, in_our_era, iso_time, number, signals
from aura.readers._text import head_of

_Fields = Mapping[str, Any]

_TABLE = re.compile(r"com\.samsung\.s?health\.(?:tracker\.)?(\w+)")
_TABLES = ("sleep", "sleep_stage", "heart_rate", "pedometer_step_count", "step_count")
_HRV_KEYS = {"start_time", "rmssd", "sdnn"}
_AWAKE = 40001
_ASLEEP = (40002, 40003, 40004)


class SamsungHealthReader:
    name = "Samsung Health"

    def recognises(self, path: aura.File, head: bytes) -> bool:
        return _table(head) is not None

    def read(self, path: aura.File, options: aura.ReadOptions) -> Iterator[aura.Signal | aura.Unreadable]:
        found: Iterator[Found]
        match _table(head_of(path)):
            case "hrv":
                found = records.each(records.objects(path), _hrv)
            case "heart_rate":
                found = records.each(_rows(path), _heart_rate)
            case "sleep":
                found = _sessions(path)
            case "sleep_stage":
                found = _stages(path, Sleeps())
            case _:
                found = records.each(_rows(path), partial(_steps, Steps()))
        return signals(found, options)


def _table(head: bytes) -> str | None:
    """The line above the header names the table. Where it was cut off, the header's prefixes do."""
    if records.json_keys(head) >= _HRV_KEYS:
        return "hrv"
    named = next(filter(None, map(_TABLE.search, records.first_lines(head))), None)
    return named[1] if named and named[1] in _TABLES and records.header(head, _is_header) else None


def _is_header(names: list[str]) -> bool:
    return "start_time" in names


def _rows(path: aura.File) -> Iterator[records.Record]:
    return records.rows(path, _is_header)


def _time(row: _Fields, name: str) -> float:
    """In UTC, as text or in milliseconds. `time_offset` only says what the clock on the wall showed."""
    text = str(row[name])
    return in_our_era(number(text, name) / 1000, name) if text.isdecimal() else iso_time(text, name, UTC)


def _end(row: _Fields) -> float:
    return _time(row, "end_time" if row.get("end_time") else "start_time")


def _heart_rate(row: _Fields) -> Iterator[Reading]:
    yield "heart_rate_bpm", _end(row), number(row["heart_rate"], "heart_rate")


def _hrv(window: _Fields) -> Iterator[Reading]:
    yield "rmssd_ms", _end(window), round(number(window["rmssd"], "rmssd"), 2)
    yield "sdnn_ms", _end(window), round(number(window["sdnn"], "sdnn"), 2)


def _steps(steps: Steps, row: _Fields) -> Iterator[Reading]:
    start, end = _time(row, "start_time"), _end(row)
    yield "steps", end, steps.share(row.get("deviceuuid", ""), start, end, number(row["count"], "count"))


def _stages(path: aura.File, staged: Sleeps) -> Iterator[Found]:
    """The sleeps that the stages add up to. `staged` gains every stage, awake or not."""
    asleep = Sleeps()

    def add(row: _Fields) -> tuple[()]:
        start, end, stage = _time(row, "start_time"), _time(row, "end_time"), number(row["stage"], "stage")
        if stage != _AWAKE and stage not in _ASLEEP:
            raise ValueError("its `stage` is not from 40001 to 40004")
        staged.add(start, end)
        if stage != _AWAKE:
            asleep.add(start, end)
        return ()

    yield from records.each(_rows(path), add)
    yield from asleep.readings()


def _sessions(path: aura.File) -> Iterator[Found]:
    """A session is time in bed, so it counts only where no stages beside it tell of that sleep.

    Their sleeps are given here too, under the same ids, so that this file is whole when it is read alone.
    """
    staged, unstaged = Sleeps(), Sleeps()
    for sibling in path.parent.iterdir():
        is_likely = "stage" in sibling.name.lower() and sibling.name.lower().endswith(".csv") and not sibling.is_dir()
        if is_likely and _table(head_of(sibling)) == "sleep_stage":
            yield from (item for item in _stages(sibling, staged) if not isinstance(item, aura.Unreadable))

    def add(row: _Fields) -> tuple[()]:
        start, end = _time(row, "start_time"), _time(row, "end_time")
        if not staged.overlaps(start, end):
            unstaged.add(start, end)
        return ()

    yield from records.each(_rows(path), add)
    yield from unstaged.readings()
