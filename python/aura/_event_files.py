"""Reads Aura's own event files: JSON Lines, or the same events as a JSON array."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NoReturn, TextIO

from aura._errors import InputError
from aura._plugins.contract import ReadOptions, Unreadable
from aura._replay import EVENT_TYPES
from aura._signals import Signal, parse_signal
from aura.readers._records import is_selected
from aura.readers._text import HEAD_BYTES, has_stray_bytes, head_text, open_text

LONGEST_LINE = 16 * 2**20

_KNOWN_TYPE = re.compile(rf'"type"\s*:\s*"(?:{"|".join(EVENT_TYPES)})"')
_TS = re.compile(r'"ts"\s*:')
_OBJECT = re.compile(r"^[ \t\[]*\{", re.MULTILINE)
_SPREAD_OUT = re.compile(r'\s*(?:\[\s*\{|\{[ \t]*\n\s*")')
_BETWEEN = re.compile(r"[\s,\[\]\ufeff]*")
_NEXT_OBJECT = re.compile(r"(?:\n|\}\s*,)\s*(?=\{)")
_NOT_UTF8 = "it is not UTF-8 text; save the file as UTF-8"


def _refuse_constant(name: str) -> NoReturn:
    raise InputError(f"{name} is not allowed; use a finite number")


_decoder = json.JSONDecoder(parse_constant=_refuse_constant, strict=False)


class EventFileReader:
    name = "events"

    def recognises(self, path: Path, head: bytes) -> bool:
        text = head_text(head)
        return bool(_OBJECT.match(text.lstrip("[ \t\n")) and _KNOWN_TYPE.search(text) and _TS.search(text))

    def resembles(self, head: bytes) -> bool:
        """For a file that no reader knows: whether it may be events with faults, which are then named by line."""
        text = head_text(head)
        return bool(_OBJECT.search(text) and (_KNOWN_TYPE.search(text) or _TS.search(text)))

    def read(self, path: Path, options: ReadOptions) -> Iterator[Signal | Unreadable]:
        for where, raw in _values(path):
            try:
                if isinstance(raw, InputError):
                    raise raw
                event = parse_signal(raw, options.tz, EVENT_TYPES)
            except InputError as error:
                yield Unreadable(where, str(error), is_error=True)
            except RecursionError:
                yield Unreadable(where, "it is nested too deeply", is_error=True)
            else:
                if is_selected(event, options):
                    yield event


def times_with_offsets(path: Path) -> Iterator[datetime]:
    """A time from each event that writes one with an offset. `Z` says nothing of where the person is."""
    for _, raw in _values(path):
        for text in (raw.get("ts"), raw.get("start")) if isinstance(raw, dict) else ():
            if not isinstance(text, str) or text.rstrip().upper().endswith(("Z", "-00:00")):
                continue
            try:
                moment = datetime.fromisoformat(text.strip().upper())
            except ValueError:
                continue
            if moment.tzinfo and 1970 <= moment.year < 9000:
                yield moment
                break


def _values(path: Path) -> Iterator[tuple[str, object]]:
    """Each JSON value and its place. An `InputError` stands in for one that is broken."""
    with open_text(path) as stream:
        is_spread_out = _SPREAD_OUT.match(stream.read(HEAD_BYTES))
        stream.seek(0)
        yield from _spread_values(stream.read()) if is_spread_out else _line_values(stream)


def _line_values(stream: TextIO) -> Iterator[tuple[str, object]]:
    for number, line in enumerate(iter(lambda: stream.readline(LONGEST_LINE), ""), 1):
        where = f"line {number}"
        if len(line) == LONGEST_LINE and not line.endswith("\n"):
            while line and not line.endswith("\n"):
                line = stream.readline(LONGEST_LINE)
            yield where, InputError(f"it is longer than {LONGEST_LINE // 2**20} MiB; shorten it")
        elif has_stray_bytes(line):
            yield where, InputError(_NOT_UTF8)
        elif line := line.lstrip("\ufeff").rstrip().removesuffix("\x1a"):
            try:
                yield where, _decoder.decode(line.removesuffix(","))
            except (ValueError, RecursionError) as error:
                yield where, _fault(error)


def _spread_values(text: str) -> Iterator[tuple[str, object]]:
    """The values of an array, or of objects that each take several lines. Reading resumes after a broken one."""
    line, counted, end, count = 1, 0, 0, 0
    value: object = None
    while (start := _skip(text, end)) < len(text):
        line, counted, count = line + text.count("\n", counted, start), start, count + 1
        try:
            value, end = _decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            following = _NEXT_OBJECT.search(text, start)
            value, end = _fault(error), following.end() if following else len(text)
        yield f"line {line}, event {count}", InputError(_NOT_UTF8) if has_stray_bytes(text[start:end]) else value
    if text.lstrip().startswith("[") and "]" not in text[end:] and not isinstance(value, InputError):
        yield f"line {line}", InputError("the array has no closing `]`, so the file may be cut short")


def _skip(text: str, start: int) -> int:
    found = _BETWEEN.match(text, start)
    return found.end() if found else start


def _fault(error: ValueError | RecursionError) -> InputError:
    if isinstance(error, InputError):
        return error
    if isinstance(error, json.JSONDecodeError):
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        return InputError(f"not valid JSON ({cause} at column {error.colno}); mend or remove it")
    return InputError("it is nested too deeply, or a number in it is too long")
