"""Finds a message's own text among its MIME parts, and passes over its attachments."""

import binascii
import re
from typing import NamedTuple

from aura.readers._charsets import decode
from aura.readers._mail import html
from aura.readers._mail.headers import Fields, from_base64, parameter, plain
from aura.readers._mail.source import Source

LONGEST_TEXT = 50_000

_LONGEST_PART = 2 * 2**20
_DEEPEST = 20
_MOST_PARTS = 200
_LONGEST_STAND_IN = 400
# What senders put in the plain part in place of the message.
_STAND_IN = re.compile(
    r"\b(?:(?a:html\b)|(?:(?:im|nel|in (?:je|uw|de)) browser|navigateur|navegador|webversion|браузере"
    r"|(?:view|read|open|see|display)\w*\b[^.\n]{0,60}\b(?:browser|online|web version)"
    r"|plain.?text|text (?:version|content))\b)|^\W*(?:null|undefined)?\W*$",
    re.IGNORECASE,
)
_META_CHARSET = re.compile(rb"""<meta[^<>]{0,200}charset=["']?([\w-]+)""", re.IGNORECASE)
_BASE64_LINES = re.compile(rb"[A-Za-z0-9+/=\s]*")
_SOFT_BREAK = re.compile(rb"=[ \t]+(?=\r?\n)")
_FLOWED = re.compile(r"^(?!>|-- $)(.*) \n(?=[^>\n])", re.MULTILINE)
_STUFFING = re.compile(r"^ (?![>\n])", re.MULTILINE)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff]")
_NO_CONTROLS = {code: None for code in range(128) if _CONTROL.match(chr(code))}  # faster, on ASCII alone


class _Part(NamedTuple):
    """A text, still encoded, or a multipart."""

    kind: str
    fields: Fields
    raw: bytes = b""
    children: tuple["_Part", ...] = ()


class Body(NamedTuple):
    text: str
    charset: str


def read_body(source: Source, fields: Fields) -> Body:
    part = _read_part(source, fields, ())
    return Body(_text(part)[:LONGEST_TEXT], _charset(part))


def _read_part(source: Source, fields: Fields, outer: tuple[bytes, ...], usual_kind: str = "text/plain") -> _Part:
    content_type = plain(fields, b"content-type")
    kind = content_type.lower().partition(";")[0].partition(" ")[0].strip('"')
    kind = kind if "/" in kind else usual_kind
    if not kind.startswith("multipart/") or len(outer) >= _DEEPEST:
        is_attached = bool(outer) and plain(fields, b"content-disposition").lower().startswith("attachment")
        if kind in ("text/plain", "text/html") and not is_attached:
            return _Part(kind, fields, source.until(outer, _LONGEST_PART))
        if outer:
            source.until(outer, 0)
        return _Part(kind, fields)
    boundary = parameter(content_type, "boundary").rstrip().encode()
    inner = (*outer, boundary) if boundary else outer
    preamble = source.until(inner, _LONGEST_PART)
    usual_kind = "message/rfc822" if kind == "multipart/digest" else "text/plain"
    children: list[_Part] = []
    while len(children) < _MOST_PARTS and source.opens_part(boundary):
        children.append(_read_part(source, source.fields(inner), inner, usual_kind))
    if outer:
        source.until(outer, 0)
    return _Part(kind, fields, children=tuple(children)) if children else _Part("text/plain", fields, preamble)


def _text(part: _Part) -> str:
    if part.kind == "multipart/alternative":
        chosen = ""
        for child in sorted(part.children, key=lambda child: child.kind != "text/plain"):
            text = _text(child)
            chosen = max(chosen, text, key=len) if not _stands_in(chosen) or _stands_in(text) else text
            if not _stands_in(chosen):
                break
        return chosen
    if part.children:
        texts = [(child, text) for child in part.children if (text := _text(child))]
        return "\n\n".join(text for at, (child, text) in enumerate(texts) if not (at and _is_a_file(child)))
    if not part.raw:
        return ""
    raw, content_type = _unpacked(part), plain(part.fields, b"content-type")
    label = parameter(content_type, "charset")
    if not label and part.kind == "text/html" and (meta := _META_CHARSET.search(raw)):
        label = meta[1].decode()
    text = decode(raw, label).replace("\r\n", "\n")
    if part.kind == "text/html" or html.is_html(text):
        text = html.to_text(text)
    elif parameter(content_type, "format").lower() == "flowed":
        text = _STUFFING.sub("", text)
        text = _FLOWED.sub(r"\1" if parameter(content_type, "delsp").lower() == "yes" else r"\1 ", text)
    text = text.strip()[:LONGEST_TEXT].replace("\r", "\n")
    return (text.translate(_NO_CONTROLS) if text.isascii() else _CONTROL.sub("", text)).strip()


def _is_a_file(part: _Part) -> bool:
    """Some mailers attach a text "inline", or with a name and no disposition. Others name the message itself."""
    disposition, content_type = plain(part.fields, b"content-disposition"), plain(part.fields, b"content-type")
    return bool(parameter(disposition, "filename") if disposition else parameter(content_type, "name"))


def _stands_in(text: str) -> bool:
    return len(text) < _LONGEST_STAND_IN and _STAND_IN.search(text) is not None


def _unpacked(part: _Part) -> bytes:
    encoding = plain(part.fields, b"content-transfer-encoding").lower()
    if "quoted" in encoding:
        return binascii.a2b_qp(_SOFT_BREAK.sub(b"=", part.raw))
    if "base64" in encoding and (lines := _BASE64_LINES.match(part.raw)):
        # A list may add its footer in the clear, and a gateway may decode a body and leave the label.
        end = len(part.raw) if lines.end() == len(part.raw) else part.raw.rfind(b"\n", 0, lines.end()) + 1
        if part.raw[:end].strip() and b" " not in part.raw[:end].lstrip().partition(b"\n")[0].rstrip():
            return from_base64(part.raw[:end])
    return part.raw


def _charset(part: _Part) -> str:
    own = parameter(plain(part.fields, b"content-type"), "charset")
    return own or next(filter(None, map(_charset, part.children)), "")
