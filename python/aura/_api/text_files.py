"""Turns the bytes of a file into text."""

import io
import json
import re
from functools import lru_cache
from typing import TextIO

from aura._api.contract import File

HEAD_BYTES = 64 * 1024

_BLOCKS_SEARCHED = 256  # for the first character that is not ASCII
_SAMPLE_BYTES = 4096
_FEWEST_TELLING = 3  # different bytes; from fewer, the detector reads a lone "così" or "naïve" as Latvian
_NOT_ASCII = re.compile(rb"[\x80-\xff]|\x1b\$")  # ISO-2022-JP leaves it by an escape
# The detector takes the pound sign of a British statement for the Polish letter with that byte, so it is shown a euro.
_POUND = re.compile(rb"(?<![A-Za-z\x80-\xff])\xa3(?![A-Za-z\x80-\xff])")
# It uses the web's names, by which Python means narrower charsets.
_CODECS = {"Big5": "big5hkscs", "EUC-KR": "cp949", "GBK": "gb18030", "Shift_JIS": "cp932", "windows-874": "cp874"}


def encoding_of(data: bytes, *, likely_western: bool = False) -> str:
    """The encoding of the text that starts with `data`.

    The standard library tells the forms of Unicode apart. Firefox's detector, which knows no UTF-16, does the rest.
    """
    unicode = json.detect_encoding(data)
    first = None if unicode != "utf-8" or (data.isascii() and b"\x1b" not in data) else _NOT_ASCII.search(data)
    sample = data[max(0, first.start() - 64) : first.start() + _SAMPLE_BYTES] if first else b""
    # Every detector rules out UTF-8 at one bad byte, as where a bank cuts a name short, and so garbles the whole file.
    text = sample.decode("utf-8", "replace")
    if not sample or len(text) - len(text.encode("ascii", "ignore")) >= max(1, 2 * text.count("\ufffd")):
        return unicode

    import chardetng_py  # type: ignore[import-untyped]

    detector = chardetng_py.EncodingDetector()
    detector.feed(_POUND.sub(b"\x80", sample), last=False)  # the sample may end within a character
    likely_western |= len(set(_NOT_ASCII.findall(sample))) < _FEWEST_TELLING
    name: str = detector.guess(tld=b"us" if likely_western else None, allow_utf8=False)
    return _CODECS.get(name, name)


def open_text(file: File, *, newline: str | None = None) -> TextIO:
    """Opens a file as text. `newline` is as for `open`."""
    with file.open("rb") as stream:
        data = stream.read(HEAD_BYTES)
        for _ in range(_BLOCKS_SEARCHED):
            if not data.isascii() or not (more := stream.read(HEAD_BYTES)):
                break
            data = data[:4] + more  # the first four tell UTF-16
        encoding = encoding_of(data + stream.read(_SAMPLE_BYTES))
    return io.TextIOWrapper(file.open("rb"), encoding, "replace", newline)


def head_of(file: File) -> bytes:
    """A file's first 64 KiB, as `Reader.recognises` gets them."""
    with file.open("rb") as stream:
        return stream.read(HEAD_BYTES)


@lru_cache(maxsize=1)  # every reader asks, of the same file
def head_text(head: bytes) -> str:
    """The text of a file's first bytes, with plain line breaks, from its first character that shows."""
    return io.TextIOWrapper(io.BytesIO(head), encoding_of(head), "replace").read().lstrip("\ufeff \t\n")
