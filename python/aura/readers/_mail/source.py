"""Mail as a stream of bytes, of which only what is asked for is kept."""

import re
from collections.abc import Iterator

import aura
from aura.readers._mail.headers import Fields, block_end, fields_of
from aura.readers._text import encoding_of, head_of, head_text, open_text

BLOCK_BYTES = 2**20
LONGEST_HEADERS = 2**18

_MOST_KEPT = 8 * 2**20
_LONGEST_DELIMITER = 256
_BLANK_LINE = re.compile(rb"\n\r*\n")
_DASHES = re.compile(rb"\n--([^\n]{0,250})")
_LEAD = b"\xef\xbb\xbf \t\r\n"


def head_bytes(head: bytes) -> bytes:
    """The start of a file as `blocks_of` gives it."""
    return head_text(head).encode() if _is_resaved(head) else head.lstrip(_LEAD)


def blocks_of(file: aura.File) -> Iterator[bytes]:
    if _is_resaved(head_of(file)):
        with open_text(file) as text:
            while block := text.read(BLOCK_BYTES):
                yield block.encode("utf-8", "surrogateescape")
    else:
        with file.open("rb") as stream:
            yield stream.read(BLOCK_BYTES).removeprefix(_LEAD[:3])
            yield from iter(lambda: stream.read(BLOCK_BYTES), b"")


def _is_resaved(head: bytes) -> bool:
    """In UTF-16, say, or with CR alone for a line break."""
    return not encoding_of(head).startswith("utf-8") or b"\n" not in head


class Source:
    """One message, read forward. Between calls it stands on the line break before the next line."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._data, self._at, self._allowance = b"", 0, _MOST_KEPT
        self._fill(_LONGEST_DELIMITER)
        self._data = b"\n" + self._data.lstrip(_LEAD)

    def fields(self, boundaries: tuple[bytes, ...] = ()) -> Fields:
        self._fill(LONGEST_HEADERS)
        data, start = self._data, self._at
        end = block_end(data, start + 1) - 1
        blank = _BLANK_LINE.search(data, end, max(end + 8, start + LONGEST_HEADERS))
        if blank and blank.start() > end and not _continues_headers(data[end : blank.start()]):
            blank = None  # the body follows at once
        if blank:
            end = blank.start()
        early = self._delimiter(boundaries, start, end) if boundaries else None
        self._at = early.start() if early else blank.end() - 1 if blank else end
        return fields_of(data[start : self._at + 1])

    def until(self, boundaries: tuple[bytes, ...], keep: int) -> bytes:
        """Moves to the next delimiter of any of the boundaries, or to the end. Gives the first `keep` bytes passed."""
        kept, keep = b"", min(keep + 1, self._allowance)
        while True:
            has_more = self._fill(2 * _LONGEST_DELIMITER)
            end = len(self._data) - (_LONGEST_DELIMITER if has_more else 0)
            found = self._delimiter(boundaries, self._at, end) if boundaries else None
            end = found.start() if found else end
            kept += self._data[self._at : min(end, self._at + keep - len(kept))]
            self._at = end
            if found or not has_more or (not boundaries and len(kept) == keep):
                self._allowance -= len(kept)
                return kept[1:]

    def opens_part(self, boundary: bytes) -> bool:
        """Steps over the delimiter here, if it is one that starts a part of `boundary`."""
        self._fill(_LONGEST_DELIMITER)
        found = _DASHES.match(self._data, self._at)
        if found is None or found[1].rstrip() != boundary:
            return False
        self._at = found.end()
        return True

    def _delimiter(self, boundaries: tuple[bytes, ...], start: int, end: int) -> re.Match[bytes] | None:
        # Base64 has no dash, and one byte is found much faster than three.
        start = self._data.find(b"-", start + 1, end + 1) - 1
        while start >= 0 and (found := _DASHES.search(self._data, start, end + _LONGEST_DELIMITER)):
            if found.start() >= end:
                break
            name = found[1].rstrip()
            if name in boundaries or name.removesuffix(b"--") in boundaries:
                return found
            start = found.end()
        return None

    def _fill(self, size: int) -> bool:
        """Whether `size` bytes lie ahead."""
        while len(self._data) - self._at < size:
            block = next(self._blocks, None)
            if block is None:
                return False
            self._data, self._at = self._data[self._at :] + block, 0
        return True


def _continues_headers(lines: bytes) -> bool:
    """A field that was folded without a leading space does not end the headers."""
    return any(
        name.startswith((b"content-", b"subject", b"date", b"mime-", b"message-id")) for name in fields_of(lines)
    )
