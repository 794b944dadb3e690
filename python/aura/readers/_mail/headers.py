"""Reads header fields as mailers write them, which is often not as the RFCs do."""

import binascii
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from urllib.parse import unquote

from aura.readers._charsets import codec_of, decode

Fields = dict[bytes, bytes]

_FIELD = re.compile(rb"^([!-9;-~]++)[ \t]*+:[ \t]*+(.*+(?:\n[ \t].*+)*+)", re.MULTILINE)
_BLOCK = re.compile(rb"(?:[!-9;-~]++[ \t]*+:.*+\n?(?:[ \t].*+\n?)*+)*+")
_USUAL = frozenset(b"from to date subject message-id received return-path mime-version delivered-to".split())
_DATE = re.compile(rb"\d\d?[ ./-][^@]*|\d{4}[./-][^@]*")
_WORD = r"=\?([^?\s]{0,40})\?([bBqQ])\?((?:[^?]|\?(?![=]))*+)(?:\?=|\Z)"  # a long subject may be cut off
_WORDS = re.compile(_WORD)
_RUN = re.compile(rf"{_WORD}(?:\s*+{_WORD})*+")
_NOT_BASE64 = bytes(sorted(set(range(256)) - set(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=")))
_NAME = re.compile(r'"(?:[^"\\]|\\.)*+"(?!@)|\([^()]*+\)|(?<![^\s<>,;])[^\s<>,;]++(?=\s*+<)')
_ADDRESS = re.compile(r"""(?<![^\s<>,;:"'(\[])[^\s<>,;:"'()\[\]@][^\s<>,;:"()\[\]@]*+@[\w.-]++""")
_ANGLED = re.compile(r"<([^<>]*)>")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ufeff]")
_LONGEST_TEXT = 4096
_MOST_ADDRESSES = 500


def fields_of(block: bytes) -> Fields:
    """By lower-case name. Of a repeated field the first counts, which for `Received` is the last hop."""
    return {name.lower(): value for name, value in reversed(_FIELD.findall(block))}


def block_end(data: bytes, start: int = 0) -> int:
    """Where the lines that are header fields end."""
    found = _BLOCK.match(data, start)
    return found.end() if found else start


def is_mail(fields: Fields) -> bool:
    """A bank statement, too, can begin with `From:` and `To:`."""
    return len(_USUAL & fields.keys()) >= 2 and not _DATE.fullmatch(fields.get(b"from", b""))


def plain(fields: Fields, name: bytes) -> str:
    """A field that holds only ASCII, on one line."""
    value = fields.get(name)
    return " ".join(value[:_LONGEST_TEXT].decode("ascii", "replace").split()) if value else ""


@lru_cache(maxsize=256)
def parameter(value: str, name: str) -> str:
    """RFC 2231 lets it come in numbered pieces, and percent-encoded after a charset and a language."""
    pattern = rf"""\b{name}(?:\*(\d{{1,3}}))?(\*?)\s*=\s*(?:"([^"]*)|([^\s;]+))"""
    pieces: dict[int, str] = {}
    for number, is_encoded, quoted, bare in re.findall(pattern, value, re.IGNORECASE):
        piece = quoted or bare
        pieces.setdefault(int(number or 0), unquote(piece.split("'", 2)[-1]) if is_encoded else piece)
    return "".join(pieces[number] for number in sorted(pieces))


def text(raw: bytes, charset: str = "") -> str:
    """`charset` is the body's, in which mailers write the headers that they fail to encode."""
    value = decode(raw[:_LONGEST_TEXT], charset)
    if "=?" in value:
        value = _RUN.sub(lambda run: "".join(_decode_run(run[0])), value)
    return _CONTROL.sub("", " ".join(value.split()))


def mailbox(raw: bytes, charset: str = "") -> tuple[str, str]:
    """The name and the address in a `From`. Either can be empty."""
    value = text(raw, charset)
    found = [*_ANGLED.finditer(value)][-1:] or [*_ADDRESS.finditer(value)][:1]
    if not found:
        return value.strip('"'), ""
    name = (value[: found[0].start()].strip() or value[found[0].end() :]).strip()
    if name[:1] + name[-1:] in ('""', "''", "()"):
        name = re.sub(r"\\(.)", r"\1", name[1:-1]).strip()
    return name, found[0][0].strip("<> ").lower()


def addresses(raw: bytes) -> tuple[str, ...]:
    value = decode(raw)
    found = _ADDRESS.findall(_NAME.sub(" ", value[: _MOST_ADDRESSES * 100])) or _ADDRESS.findall(text(raw))
    return tuple(dict.fromkeys(address.lower() for address in found[:_MOST_ADDRESSES]))


def first_id(value: str) -> str:
    found = _ANGLED.search(value)
    return found[1].replace(" ", "") if found else value


def from_base64(raw: bytes) -> bytes:
    """Takes any padding, or none, and pieces that were padded one by one."""
    pieces = raw.translate(None, _NOT_BASE64).split(b"=")
    return b"".join(binascii.a2b_base64(piece[: len(piece) - (len(piece) % 4 == 1)] + b"==") for piece in pieces)


def _decode_run(run: str) -> Iterator[str]:
    """Neighbouring words are joined before they are decoded, because mailers split them within a character."""
    for codec, group in groupby(_WORDS.findall(run), key=lambda word: codec_of(word[0])):
        words = [(encoding.lower(), payload.encode()) for _, encoding, payload in group]
        apart, joined = _bytes_of(words, b"="), _bytes_of(words, b"")
        # With no padding, only the outcome tells whether a word ends in the middle of a group of base64.
        yield decode(min(apart, joined, key=lambda raw: _damage(raw, codec)) if apart != joined else apart, codec)


def _bytes_of(words: Sequence[tuple[str, bytes]], padding: bytes) -> bytes:
    raw = b""
    for encoding, group in groupby(words, key=lambda word: word[0]):
        payloads = [payload for _, payload in group]
        if encoding == "b":
            raw += from_base64(padding.join(payloads))
        else:
            raw += binascii.a2b_qp(re.sub(rb"\r?\n[ \t]", b"", b"".join(payloads)), header=True)
    return raw


def _damage(raw: bytes, codec: str) -> int:
    return sum(char == "\ufffd" or not char.isprintable() for char in raw.decode(codec or "utf-8", "replace"))
