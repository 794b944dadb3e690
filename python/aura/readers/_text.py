"""Text in the encodings that phones and editors save."""

import codecs
import io
import re
from functools import lru_cache
from typing import IO, TextIO

import aura

HEAD_BYTES = 64 * 1024

_TELLING_BYTES = 64
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_NOT_A_BYTE = re.compile("[\ud800-\udc7f\udd00-\udfff]")


@lru_cache(maxsize=1)  # every reader asks, of the same file
def head_text(head: bytes) -> str:
    """The start of a file, with plain line breaks, from its first character that shows."""
    return mend(_decoded(io.BytesIO(head), head).read()).lstrip("\ufeff \t\n")


def head_of(file: aura.File) -> bytes:
    with file.open("rb") as stream:
        return stream.read(HEAD_BYTES)


def open_text(file: aura.File, *, newline: str | None = None) -> TextIO:
    """`newline` is as for `open`. Bytes that are not UTF-8 are kept as stray bytes, for `mend`."""
    with file.open("rb") as stream:
        start = stream.read(_TELLING_BYTES)
    return _decoded(file.open("rb"), start, newline)


def has_stray_bytes(text: str) -> bool:
    return not text.isascii() and _has_surrogates(text) and _STRAY_BYTE.search(text) is not None


def well_formed(text: str) -> str:
    """Mended, and without the halves of surrogate pairs that JSON and file names can hold."""
    return text if text.isascii() or not _has_surrogates(text) else mend(_NOT_A_BYTE.sub("\ufffd", text))


def _has_surrogates(text: str) -> bool:
    try:
        text.encode()  # many times faster than a search
    except UnicodeEncodeError:
        return True
    return False


def mend(text: str) -> str:
    """Rejoins characters that were split, and reads text with no UTF-8 in it as Windows-1252."""
    if not has_stray_bytes(text):
        return text
    raw = text.encode("utf-8", "surrogateescape")
    return with_pairs_joined(raw) or raw.decode(
        "cp1252" if raw.decode("utf-8", "ignore").isascii() else "utf-8", "replace"
    )


def with_pairs_joined(raw: bytes) -> str | None:
    """UTF-8, in which Java can write each half of a surrogate pair as a character. None for anything else."""
    try:
        return raw.decode("utf-8", "surrogatepass").encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        return None


def _decoded(stream: IO[bytes], head: bytes, newline: str | None = None) -> TextIO:
    encoding = encoding_of(head)
    return io.TextIOWrapper(stream, encoding, "surrogateescape" if encoding == "utf-8-sig" else "replace", newline)


def encoding_of(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # UTF-16 with no mark: every format starts with digits or punctuation, half of whose bytes are zero.
    even, odd = head[0:_TELLING_BYTES:2].count(0), head[1:_TELLING_BYTES:2].count(0)
    if abs(even - odd) >= 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8-sig"
