"""A forgiving scanner for XML that keeps its data in attributes.

Phones write surrogate references and control characters, at which a real parser gives up on the whole file. No DTD
is read, so no entity is expanded.
"""

import re
from collections.abc import Iterator
from typing import TextIO

import aura
from aura_readers.records import well_formed

LONGEST_PIECE = 16 * 2**20

_CHUNK = 2**20
_OVERLAP = 64
_MOST_QUOTES = 200
_ATTRIBUTE = re.compile(r"""([\w:.-]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_TAG = re.compile(rf"<[\w:.-]++(?P<attributes>(?:\s*+{_ATTRIBUTE.pattern})*+)\s*+/?>")
_REFERENCE = re.compile(r"&(?:#0*([0-9]{1,7})|#[xX]0*([0-9a-fA-F]{1,6})|(amp|lt|gt|quot|apos));")
_NAMED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_ATTACHMENT = re.compile(r"""(data=["'])[A-Za-z0-9+/=&#;]{256,}""")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# A declaration ends at the next `<` if its `>` is missing, and stray text may follow it, as in some of Apple's DTDs.
_DECLARATION = r"""<[!?](?:"[^"]*+"|'[^']*+'|[^<>])*+>?"""
_PROLOGUE = re.compile(rf"\s*+(?:(?>{_COMMENT.pattern}|{_DECLARATION})[^<]*+)*+<([\w:.-]+)", re.DOTALL)
_DOCTYPE = re.compile(r"(?:<\?[^<>]*+>\s*+)*+<!DOCTYPE\s+([\w:.-]+)")


def root_name(head: str) -> str | None:
    """A DTD names the root first, which holds however broken the rest of it is."""
    found = _DOCTYPE.match(head) or _PROLOGUE.match(head)
    return found[1] if found else None


def refuse_entities(head: str) -> None:
    """No phone declares an entity, so a file that does is not what it seems."""
    prologue = _PROLOGUE.match(head)
    if "<!ENTITY" in _COMMENT.sub("", prologue[0] if prologue else head):
        raise aura.InputError("it declares XML entities, and the limit is none; export it again from the phone")


def blocks(stream: TextIO, opening: str) -> Iterator[tuple[int, str]]:
    """Runs of whole elements, cut before `opening`, each with its first line. Comments are reduced to their breaks.

    For files of many small elements, where one search of a block is far cheaper than `pieces`.
    """
    line, pending = 1, ""
    while chunk := stream.read(_CHUNK):
        pending += chunk
        if "!" in pending:
            pending = _COMMENT.sub(_blank_if_closed, pending)
        closed = pending.find("<!--") if "!" in pending else -1
        closed = len(pending) if closed < 0 else closed
        cut = pending.rfind(opening, 0, closed)
        if cut <= 0 and closed > _CHUNK:  # a long run of other elements
            cut = pending.rfind("<", 0, closed)
        if cut > 0:
            block, pending = pending[:cut], pending[cut:]
            yield line, block
            line += block.count("\n")
        elif len(pending) > LONGEST_PIECE:
            raise aura.InputError(f"line {line}: a tag is longer than {LONGEST_PIECE // 2**20} MiB; export it again")
    yield line, pending


def _blank_if_closed(comment: re.Match[str]) -> str:
    return "\n" * comment[0].count("\n") if comment[0].endswith("-->") else comment[0]


def pieces(stream: TextIO, boundary: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    """Cuts before each `boundary`, giving each piece's line and text. A broken piece thus spoils no other.

    Large attachments are dropped as they pass, and a piece that is still too long is cut off.
    """
    line, dropped_lines, pending = 1, 0, ""
    while chunk := stream.read(_CHUNK):
        start, searched = 0, max(1, len(pending) - _OVERLAP)
        pending += chunk
        for found in boundary.finditer(pending, searched):
            piece, start = pending[start : found.start()], found.start()
            yield line, piece
            line, dropped_lines = line + dropped_lines + piece.count("\n"), 0
        pending = pending[start:]
        if len(pending) > _CHUNK:
            pending = _ATTACHMENT.sub(r"\1", pending)
        if len(pending) > LONGEST_PIECE + _OVERLAP:
            dropped_lines += pending.count("\n", LONGEST_PIECE, -_OVERLAP)
            pending = pending[:LONGEST_PIECE] + pending[-_OVERLAP:]
    yield line, pending


def attributes(text: str, start: int = 0) -> dict[str, str]:
    """Those of the tag at `start`, as written: `value` decodes the few that are needed."""
    return {name: quoted[1:-1] for name, quoted in _attributes(text, start)}


def _attributes(text: str, start: int = 0) -> list[tuple[str, str]]:
    tag = _TAG.match(text, start)
    if tag is None:
        raise ValueError("its XML is broken")
    return _ATTRIBUTE.findall(tag["attributes"])


class AlikeTags:
    """For a file whose tags mostly differ from the one before only in their values."""

    def __init__(self) -> None:
        self._outline: list[str] = []
        self._names: list[str] = []

    def attributes(self, text: str) -> dict[str, str]:
        parts = text.split('"', _MOST_QUOTES)
        if (outline := parts[::2]) != self._outline:
            if len(parts) > _MOST_QUOTES or "'" in (emptied := '""'.join(outline)):
                return attributes(text)
            self._names, self._outline = [name for name, _ in _attributes(emptied)], outline
        return dict(zip(self._names, parts[1::2], strict=False))


def children(text: str, name: str) -> list[dict[str, str]]:
    return [attributes(text, found.start()) for found in re.finditer(rf"<{name}\s", text)]


def value(written: str) -> str:
    if written.isascii() and "&" not in written:
        return written
    return well_formed(_REFERENCE.sub(_character, written))


def _character(reference: re.Match[str]) -> str:
    decimal, hexadecimal, name = reference.groups()
    if name:
        return _NAMED[name]
    code = int(decimal) if decimal else int(hexadecimal, 16)
    return chr(code) if code <= 0x10FFFF else "\ufffd"
