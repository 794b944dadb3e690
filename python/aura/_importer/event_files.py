"""Reads Aura's own event files: JSON Lines, or the same events as a JSON array.

The standard decoder is given one value at a time. ijson would stop at the first broken event, and knows no lines.
"""

import io
import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import NoReturn, TextIO

from aura._api.contract import File, ReadOptions, Unreadable
from aura._api.errors import InputError
from aura._api.replay_events import EVENT_TYPES
from aura._api.selection import is_selected
from aura._api.signals import Signal, parse_signal
from aura._api.text_files import HEAD_BYTES, head_text
from aura._api.times import parse_iso

LONGEST_LINE = 16 * 2**20

_KNOWN_TYPE = re.compile(rf'"type"\s*:\s*"(?:{"|".join(EVENT_TYPES)})"')
_TS = re.compile(r'"ts"\s*:')
_OBJECT = re.compile(r"^[ \t\[]*\{", re.MULTILINE)
_SPREAD_OUT = re.compile(r'\s*(?:\[\s*\{|\{[ \t]*\n\s*")')
_BETWEEN = re.compile(r"[\s,\[\]\ufeff]*")
_NEXT_OBJECT = re.compile(r'(?:\n|\}\s*+,)[ \t]*+(?=\{\s*+"\w++"\s*+:)')
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_CHUNK = 64 * 1024
_TAIL = 64  # a fault this near the end of the text in hand may only be where it was cut
_NOT_UTF8 = "it is not UTF-8 text; save the file as UTF-8"


def _refuse_constant(name: str) -> NoReturn:
    raise InputError(f"{name} is not allowed; use a finite number")


_decoder = json.JSONDecoder(parse_constant=_refuse_constant, strict=False)


class EventFileReader:
    name = "events"
    checks_signals = True

    def recognises(self, path: File, head: bytes) -> bool:
        text = head_text(head)
        return bool(_OBJECT.match(text.lstrip("[ \t\n")) and _KNOWN_TYPE.search(text) and _TS.search(text))

    def resembles(self, head: bytes) -> bool:
        """For a file that no reader knows: whether it may be events with faults, which are then named by line."""
        text = head_text(head)
        return bool(_OBJECT.search(text) and (_KNOWN_TYPE.search(text) or _TS.search(text)))

    def read(self, path: File, options: ReadOptions) -> Iterator[Signal | Unreadable]:
        for where, raw in _values(path):
            try:
                if isinstance(raw, InputError):
                    raise raw
                if _wraps_events(raw):
                    raise InputError("the events are inside another object; give the array alone, or one event a line")
                event = parse_signal(raw, options.tz, EVENT_TYPES)
            except InputError as error:
                yield Unreadable(where, str(error), is_error=True)
            except RecursionError:
                yield Unreadable(where, "it is nested too deeply", is_error=True)
            else:
                if is_selected(event, options):
                    yield event

    def times_with_offsets(self, path: File) -> Iterator[datetime]:
        """A time from each event that writes one with an offset. `Z` says nothing of where the person is."""
        for _, raw in _values(path):
            for text in (raw.get("ts"), raw.get("start")) if isinstance(raw, dict) else ():
                if not isinstance(text, str) or text.rstrip().upper().endswith(("Z", "-00:00", "UTC", "GMT")):
                    continue
                moment = parse_iso(text)
                if isinstance(moment, datetime) and moment.tzinfo and 1970 <= moment.year < 9000:
                    yield moment
                    break


def _wraps_events(raw: object) -> bool:
    if not isinstance(raw, dict) or "type" in raw:
        return False
    firsts = (value[0] for value in raw.values() if isinstance(value, list) and value)
    return any(isinstance(first, dict) and {"type", "ts"} <= first.keys() for first in firsts)


def _values(path: File) -> Iterator[tuple[str, object]]:
    """Each JSON value and its place. An `InputError` stands in for one that is broken."""
    with _open(path) as stream:
        is_spread_out = _SPREAD_OUT.match(stream.read(HEAD_BYTES))
    with _open(path) as stream:
        yield from _spread_values(_Window(stream)) if is_spread_out else _line_values(stream)


def _open(path: File) -> TextIO:
    """Opens the file as Unicode. Bytes that are not UTF-8 are kept as surrogates, so that their line can be named."""
    with path.open("rb") as stream:
        encoding = json.detect_encoding(stream.read(4))
    return io.TextIOWrapper(path.open("rb"), encoding, "surrogateescape" if "utf-8" in encoding else "replace")


def _has_stray_bytes(text: str) -> bool:
    return not text.isascii() and _STRAY_BYTE.search(text) is not None


def _line_values(stream: TextIO) -> Iterator[tuple[str, object]]:
    for number, line in enumerate(iter(lambda: stream.readline(LONGEST_LINE), ""), 1):
        where = f"line {number}"
        if len(line) == LONGEST_LINE and not line.endswith("\n"):
            while line and not line.endswith("\n"):
                line = stream.readline(LONGEST_LINE)
            yield where, _too_long()
        elif _has_stray_bytes(line):
            yield where, InputError(_NOT_UTF8)
        elif line := line.lstrip("\ufeff").rstrip().removesuffix("\x1a"):
            try:
                yield where, _decoder.decode(line.removesuffix(","))
            except (ValueError, RecursionError) as error:
                yield where, _fault(error)


class _Window:
    """The part of a long text that is in hand, and a position in it that only moves forward."""

    def __init__(self, stream: TextIO) -> None:
        self.text, self.at, self.line = "", 0, 1
        self._stream = stream
        self._columns_gone = 0

    def widen(self) -> bool:
        """Drops what is behind and at least doubles what is ahead. False at the end of the file."""
        more = self._stream.read(max(_CHUNK, len(self.text) - self.at))
        if more:
            self._columns_gone = self.column(self.at) - 1
            self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)

    def move(self, to: int) -> str:
        passed, self.at = self.text[self.at : to], to
        self.line += passed.count("\n")
        return passed

    def column(self, at: int) -> int:
        line_break = self.text.rfind("\n", 0, at)
        return at - line_break + (self._columns_gone if line_break < 0 else 0)


def _spread_values(window: _Window) -> Iterator[tuple[str, object]]:
    """The values of an array, or of objects that each take several lines. Reading resumes after a broken one."""
    is_array, _ = _to_next_value(window)
    count, line, is_closed = 0, 1, False
    while window.at < len(window.text):
        count, line = count + 1, window.line
        value = _next_value(window)
        yield f"line {line}, event {count}", value
        is_closed = _to_next_value(window)[1] or isinstance(value, InputError)
    if is_array and not is_closed:
        yield f"line {line}", InputError("the array has no closing `]`, so the file may be cut short")


def _to_next_value(window: _Window) -> tuple[bool, bool]:
    """Whether an array opens on the way, and whether one closes."""
    opens = closes = False
    while True:
        found = _BETWEEN.match(window.text, window.at)
        passed = window.move(found.end() if found else window.at)
        opens, closes = opens or "[" in passed, closes or "]" in passed
        if window.at < len(window.text) or not window.widen():
            return opens, closes


def _next_value(window: _Window) -> object:
    while True:
        try:
            value, end = _decoder.raw_decode(window.text, window.at)
        except json.JSONDecodeError as error:
            fault = _fault(error, window.column(error.pos))
            if error.pos > len(window.text) - _TAIL or error.msg.startswith("Unterminated"):
                if len(window.text) - window.at >= LONGEST_LINE:
                    fault = _too_long()
                elif window.widen():
                    continue
        except (ValueError, RecursionError) as error:
            fault = _fault(error)
        else:
            return InputError(_NOT_UTF8) if _has_stray_bytes(window.move(end)) else value
        _to_next_object(window)
        return fault


def _to_next_object(window: _Window) -> None:
    while not (found := _NEXT_OBJECT.search(window.text, window.at)):
        window.move(max(window.at, len(window.text) - _TAIL))
        if not window.widen():
            break
    window.move(found.end() if found else len(window.text))


def _too_long() -> InputError:
    return InputError(f"it is longer than {LONGEST_LINE // 2**20} MiB; shorten it")


def _fault(error: ValueError | RecursionError, column: int | None = None) -> InputError:
    if isinstance(error, InputError):
        return error
    if isinstance(error, json.JSONDecodeError):
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        return InputError(f"not valid JSON ({cause} at column {column or error.colno}); mend or remove it")
    return InputError("it is nested too deeply, or a number in it is too long")
