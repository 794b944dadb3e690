"""Reads a message's header fields as mailers write them, which is often not as the RFCs do."""

import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message

from aura_readers.mail.charsets import decode

Fields = dict[bytes, bytes]

_USUAL = frozenset(b"from to date subject message-id received return-path mime-version delivered-to".split())
_DATE = re.compile(rb"\d\d?[ ./-][^@]*|\d{4}[./-][^@]*")
# `email.utils` finds no address in forms as common as `Rao, Anand <a@example.org>`, or in a list with semicolons.
_NAME = re.compile(r'"(?:[^"\\]|\\.)*+"(?!@)|\([^()]*+\)|(?<![^\s<>,;])[^\s<>,;]++(?=\s*+<)')
_ADDRESS = re.compile(r"""(?<![^\s<>,;:"'(\[])[^\s<>,;:"'()\[\]@][^\s<>,;:"()\[\]@]*+@[\w.-]++""")
_ANGLED = re.compile(r"<([^<>]*)>")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ufeff]")
_LONGEST_TEXT = 4096
_MOST_ADDRESSES = 500


def fields_of(message: Message) -> Fields:
    """The fields by lower-case name. Of a repeated one the first counts, which for `Received` is the last hop."""
    fields = reversed([*message.raw_items()])
    return {name.lower().encode(): value.encode("ascii", "surrogateescape") for name, value in fields}


def is_mail(fields: Fields) -> bool:
    """Whether these are the fields of a mail. A bank statement, too, can begin with `From:` and `To:`."""
    return len(_USUAL & fields.keys()) >= 2 and not _DATE.fullmatch(fields.get(b"from", b""))


def plain(fields: Fields, name: bytes) -> str:
    """A field that holds only ASCII, on one line."""
    value = fields.get(name)
    return " ".join(value[:_LONGEST_TEXT].decode("ascii", "replace").split()) if value else ""


def text(raw: bytes, charset: str = "") -> str:
    """A field's text, on one line. `charset` is the body's, in which mailers write what they fail to encode."""
    raw = b" ".join(raw[:_LONGEST_TEXT].split())
    pieces: list[tuple[bytes | str, str | None]] = [(raw, None)]
    if b"=?" in raw:
        with suppress(HeaderParseError):
            pieces = [*decode_header(raw.decode("latin-1"))]
    value = "".join(decode(_bytes(piece), (label or charset).partition("*")[0]) for piece, label in pieces)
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


def _bytes(piece: bytes | str) -> bytes:
    return piece if isinstance(piece, bytes) else piece.encode("latin-1")
