"""Walks a JSON file that is too large to hold, building one small value at a time from ijson's events."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
from typing import Any, TextIO

from aura_readers.records import well_formed

LONGEST_VALUE = 16 * 2**20
DECODER = json.JSONDecoder(strict=False)

Event = tuple[str, Any]
OBJECT, ARRAY = ("start_map", None), ("start_array", None)

_CHUNK = 2**16
_BROKEN = "its JSON is broken here, and the rest is not read; export it again"
# ijson gives up at Telegram's spelling of a control character, \x0B, and at half of a surrogate pair.
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|x(?P<control>[0-9a-f]{2})|(?P<half>ud[89a-f]..))", re.IGNORECASE)


class BrokenError(Exception):
    """Nothing more of the file can be read."""


class Cursor:
    """A place in a JSON text. The caller takes each value, by its first event, with `value`, `skip` or a walk."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._value_size = 0
        self.next = chain.from_iterable(self._batches()).__next__

    def members(self) -> Iterator[tuple[str, Event]]:
        """Each key of the object that has just opened, with the first event of its value."""
        return ((key, self.next()) for _, key in iter(self.next, ("end_map", None)))

    def items(self) -> Iterator[Event]:
        """The first event of each value in the array that has just opened."""
        return iter(self.next, ("end_array", None))

    def value(self, first: Event) -> Any:
        self._value_size = 0
        try:
            return self._build(first)
        except RecursionError:
            raise BrokenError(_BROKEN) from None

    def skip(self, first: Event) -> None:
        """Passes over a value of any size."""
        depth = int(first in (OBJECT, ARRAY))
        while depth:
            self._value_size, (kind, _) = 0, self.next()
            depth += kind.startswith("start") - kind.startswith("end")

    def _build(self, first: Event) -> Any:
        if first[0] != "start_map":
            return list(map(self._build, self.items())) if first[0] == "start_array" else first[1]
        built = {}
        while (key := self.next()[1]) is not None:  # only the event that ends the object has none
            event = self.next()
            built[key] = self._build(event) if event[1] is None else event[1]
        return built

    def _batches(self) -> Iterator[list[Event]]:
        """The events of each chunk, in a list that is used again for the next."""
        import ijson  # type: ignore[import-untyped]

        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events)
        for chunk in self._chunks():
            try:
                parser.send(_ESCAPE.sub(_standard_escape, chunk).encode())
            except (ijson.JSONError, ValueError, ArithmeticError):
                yield events
                raise BrokenError(_BROKEN) from None
            yield events
            events.clear()
        raise BrokenError("the export is cut short; let it finish, or copy it again")

    def _chunks(self) -> Iterator[str]:
        """The text in pieces that end at a quotation mark, and so never within an escape."""
        held = self._stream.read(1).lstrip("\ufeff")
        while text := self._stream.read(_CHUNK):
            self._value_size += len(text)
            if self._value_size > LONGEST_VALUE:
                raise BrokenError(f"a record is longer than {LONGEST_VALUE // 2**20} MiB")
            start, mark, rest = text.rpartition('"')
            if mark:
                yield held + start + mark
            held = rest if mark else held + rest
        yield held or " "


def _standard_escape(escape: re.Match[str]) -> str:
    return rf"\u00{escape['control']}" if escape["control"] else r"\ufffd" if escape["half"] else escape[0]


def text_of(value: object) -> str:
    """A string or a whole number as text that can be encoded; anything else as no text."""
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, float | Decimal) and float(value).is_integer():
        value = int(value)
    return str(value) if type(value) is int else ""
