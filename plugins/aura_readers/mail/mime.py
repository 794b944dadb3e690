"""Hands a message to the standard `email` parser without its attachments, which it would hold and walk line by line."""

import re
from collections.abc import Iterable, Iterator
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32

import aura
from aura.readers import encoding_of, head_of, head_text, open_text

BLOCK_BYTES = 2**20

_LONGEST_PART = 2 * 2**20
_MOST_KEPT = 8 * 2**20
_MOST_PARTS = 2000
_MOST_MULTIPARTS = 30  # the parser tests each line against the boundary of every one around it
_DEEPEST_CUT = 3  # each level holds a copy of its parts
_LONGEST_PARAMETERS = 1000
_MULTIPART = re.compile(rb"\ncontent-type:\s*+multipart/", re.IGNORECASE)
_DELIMITER = b"\n--"
_ATTACHMENT_HEADERS = re.compile(
    rb".*+\n(?:[^\r\n].*+\n){0,20}?content-type:\s*+(?:application|audio|image|video)/.*+\n(?:[^\r\n].*+\n)*+\r?\n",
    re.IGNORECASE,
)
_BLANK_LINE = re.compile(rb"\n\r?\n")
_PLAIN_MULTIPARTS = ("multipart/alternative", "multipart/mixed", "multipart/related")
_BOUNDARY = re.compile("[ -~]+")
_OPENING = re.compile(rb"\r?\n")
_CLOSING = re.compile(rb"--\r?(?:\n|\Z)")
_LEAD = b"\xef\xbb\xbf \t\r\n"


class _Policy(Compat32):
    """Leaves headers as text. The library's newer policy is many times slower, and raises on Outlook's ids."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        # The library takes quadratic time over a field's parameters.
        is_too_long = len(value) > _LONGEST_PARAMETERS and name.lower().startswith("content-")
        return name, value[:_LONGEST_PARAMETERS] if is_too_long else value


_PARSER = BytesParser(policy=_Policy())


def without_attachments(blocks: Iterable[bytes]) -> bytes:
    """A message, with only the headers of its attachments and only the start of a long text.

    Each of the `blocks` starts with a line break, as a delimiter does, unless it continues a very long line.
    """
    kept, room, parts, multiparts = bytearray(), _LONGEST_PART, 0, 0
    for block in blocks:
        for number, piece in enumerate(block.split(_DELIMITER)):
            if number:
                attachment = _ATTACHMENT_HEADERS.match(piece)
                room, parts = attachment.end() if attachment else _LONGEST_PART, parts + 1
                multiparts += _MULTIPART.search(piece, 0, room) is not None
                kept += _DELIMITER
            kept += piece[:room]
            room = max(0, room - len(piece))
            if len(kept) > _MOST_KEPT or parts > _MOST_PARTS or multiparts > _MOST_MULTIPARTS:
                return bytes(kept).lstrip(_LEAD)
    return bytes(kept).lstrip(_LEAD)


def parse(data: bytes, depth: int = 0) -> Message:
    """Well-formed parts keep their bodies as they are, which the parser would only cut into lines and join again."""
    if blank := _BLANK_LINE.search(data):
        message, body = _PARSER.parsebytes(data[: blank.end()], headersonly=True), data[blank.end() :]
        if not (message.get_payload() or message.defects):
            if message.get_content_maintype() not in ("multipart", "message"):
                message.set_payload(body)
                return message
            if depth < _DEEPEST_CUT and (parts := _parts(message, body)):
                message.set_payload([parse(part, depth + 1) for part in parts])
                return message
    return _PARSER.parsebytes(data)


def _parts(message: Message, body: bytes) -> list[bytes]:
    """What lies between a multipart's delimiters. Nothing unless each is alone on its line, and the last closes it."""
    boundary = message.get_boundary("")
    if message.get_content_type() not in _PLAIN_MULTIPARTS or not _BOUNDARY.fullmatch(boundary) or b"\r--" in body:
        return []
    _, *pieces = (b"\n" + body).split(_DELIMITER + boundary.encode())
    if not (pieces and _CLOSING.match(pieces.pop()) and all(map(_OPENING.match, pieces))):
        return []
    return [piece[piece.index(b"\n") + 1 :].removesuffix(b"\r") for piece in pieces]


def parse_headers(data: bytes) -> Message:
    blank = _BLANK_LINE.search(data)
    return _PARSER.parsebytes(data[: blank.end()] if blank else data, headersonly=True)


def head_bytes(head: bytes) -> bytes:
    """The start of a file as `blocks_of` gives it, without what comes before its first word."""
    return head_text(head).encode() if _is_resaved(head) else head.lstrip(_LEAD)


def blocks_of(file: aura.File) -> Iterator[bytes]:
    """A file's bytes, cut before line breaks."""
    return cut_before_line_breaks(_chunks_of(file))


def cut_before_line_breaks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    held = b""
    for chunk in chunks:
        block = held + chunk
        cut = at if (at := block.rfind(b"\n")) > 0 else len(block)
        yield block[:cut]
        held = block[cut:]
    yield held


def _chunks_of(file: aura.File) -> Iterator[bytes]:
    with open_text(file) if _is_resaved(head_of(file)) else file.open("rb") as stream:
        while read := stream.read(BLOCK_BYTES):
            yield read.encode() if isinstance(read, str) else read


def _is_resaved(head: bytes) -> bool:
    """Whether an editor has saved the file in UTF-16, or with CR alone for a line break."""
    return b"\n" not in head or encoding_of(head[:4]).startswith(("utf-16", "utf-32"))
