"""Walks a JSON file that is too large to hold, decoding one small value at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from aura.readers._text import well_formed

LONGEST_VALUE = 16 * 2**20
DECODER = json.JSONDecoder(strict=False)

_CHUNK = 2**18
_LONGEST_TOKEN = 16
_NEXT = re.compile(r"\S")
_NEXT_OBJECT = re.compile(r"\s*+,\s*+(?=\{)")
_ESCAPE = re.compile(r"\\(?:\\|x([0-9A-Fa-f]{2}))")


class BrokenError(Exception):
    """Nothing after `line` can be read."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(reason)
        self.line = line


class Cursor:
    """The caller takes each member of `keys` or `items` with `value`, `skip`, or a walk of its own."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._text, self._at = "", 0
        self._line, self._counted = 1, 0

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def peek(self) -> str:
        while (found := _NEXT.search(self._text, self._at)) is None:
            self._at = len(self._text)
            if not self._read_more():
                raise self._cut_short()
        self._at = found.start()
        return found[0]

    def keys(self) -> Iterator[str]:
        for _ in self._members("{", "}"):
            key = self.value()
            self._take(":")
            yield str(key)

    def items(self) -> Iterator[None]:
        return self._members("[", "]")

    def values(self) -> Iterator[tuple[int, Any]]:
        """The members of an array, each with its line."""
        for _ in self.items():
            yield self.line, self.value()
            while found := _NEXT_OBJECT.match(self._text, self._at):  # the usual case, in fewer steps
                self._at = found.end()
                yield self.line, self._decode()

    def value(self) -> Any:
        self.peek()
        return self._decode()

    def skip(self, depth: int = 2) -> None:
        """The outer `depth` levels may be of any size."""
        start = self.peek()
        if depth and start in "{[":
            for _ in self.keys() if start == "{" else self.items():
                self.skip(depth - 1)
        else:
            self.value()

    def _decode(self) -> Any:
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if error.pos < len(self._text) - _LONGEST_TOKEN and not error.msg.startswith("Unterminated"):
                    self._at = error.pos
                    raise self._broken() from None
                if not self._read_more():
                    raise self._cut_short() from None
            except (RecursionError, ValueError):
                raise self._broken() from None
            else:
                if len(self._text) - end > _LONGEST_TOKEN or isinstance(value, dict):
                    self._at = end
                    return value
                length = end - self._at
                if not self._read_more():  # a number may go on in the next chunk
                    self._at += length
                    return value

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._take(",")
        self._take(closing)

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._broken()
        self._at += 1

    def _read_more(self) -> bool:
        line, unread = self.line, self._text[self._at :]
        if len(unread) > LONGEST_VALUE:
            raise BrokenError(line, f"a record is longer than {LONGEST_VALUE // 2**20} MiB")
        chunk = self._stream.read(max(_CHUNK, len(unread)))
        for _ in range(_LONGEST_TOKEN):
            chunk += self._stream.read(1) if "\\" in chunk[-3:] else ""  # so as not to end within an escape
        if "\\x" in chunk:  # Telegram's spelling of a control character
            chunk = _ESCAPE.sub(lambda escape: rf"\u00{escape[1]}" if escape[1] else escape[0], chunk)
        self._text, self._at, self._counted = unread + chunk, 0, 0
        return bool(chunk)

    def _broken(self) -> BrokenError:
        return BrokenError(self.line, "its JSON is broken here, and the rest is not read; export it again")

    def _cut_short(self) -> BrokenError:
        return BrokenError(self.line, "the export is cut short; let it finish, or copy it again")


def text_of(value: object) -> str:
    """A string or a whole number as text that can be encoded; anything else as no text."""
    if isinstance(value, str):
        return value if value.isascii() else well_formed(value)
    is_whole = type(value) is int or (type(value) is float and value.is_integer())
    return str(value).removesuffix(".0") if is_whole else ""
