"""Finds a message's own text among its MIME parts, and passes over its attachments."""

import binascii
import re
from collections.abc import Iterator
from email.message import Message
from email.utils import collapse_rfc2231_value
from functools import lru_cache
from typing import NamedTuple, cast

from aura.readers import html_to_text
from aura_readers.mail.charsets import decode

LONGEST_TEXT = 50_000

_LONGEST_STAND_IN = 400
# What senders put in the plain part in place of the message.
_STAND_IN = re.compile(
    r"\b(?:(?a:html\b)|(?:(?:im|nel|in (?:je|uw|de)) browser|navigateur|navegador|webversion|браузере"
    r"|(?:view|read|open|see|display)\w*\b[^.\n]{0,60}\b(?:browser|online|web version)"
    r"|plain.?text|text (?:version|content))\b)|^\W*(?:null|undefined)?\W*$",
    re.IGNORECASE,
)
_META_CHARSET = re.compile(rb"""<meta[^<>]{0,200}charset=["']?([\w-]+)""", re.IGNORECASE)
_HTML = re.compile(r"\s*<(?:!doctype\s+html|html|head|body)\b", re.IGNORECASE)
_BASE64_LINES = re.compile(rb"(?:\s*+[A-Za-z0-9+/=]++[ \t\r]*+$)++", re.MULTILINE)
_SPACED_BREAK = re.compile(rb"=[ \t]+(?=\r?\n)")
_FLOWED = re.compile(r"^(?!>|-- $)(.*) \n(?=[^>\n])", re.MULTILINE)
_STUFFING = re.compile(r"^ (?![>\n])", re.MULTILINE)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff]")
_NO_CONTROLS = {code: None for code in range(128) if _CONTROL.match(chr(code))}  # faster, on ASCII alone


class Body(NamedTuple):
    """A message's text, and its HTML parts, also those for which a plain one gave the text."""

    text: str
    pages: list[str]


def body_of(message: Message) -> Body:
    sources = dict(_sources(message))
    own = (source for at, (part, source) in enumerate(sources.items()) if not (at and _is_a_file(part)))
    pages = [source.text for source in own if source.is_html]
    return Body(_text_of(message, sources)[:LONGEST_TEXT], pages)


def charset_of(message: Message) -> str:
    """The first that a part names, or nothing."""
    return next(filter(None, (_parameter(part, "charset") for part in message.walk())), "")


class _Source(NamedTuple):
    text: str
    is_html: bool


def _sources(part: Message) -> Iterator[tuple[Message, _Source]]:
    """Each part that holds text, decoded."""
    if _has_children(part):
        for child in _children(part):
            yield from _sources(child)
    # A multipart whose boundary never comes is a plain text.
    elif part.get_content_type().startswith(("text/plain", "text/html", "multipart/")):
        raw, is_html = _content(part), part.get_content_type().startswith("text/html")
        label = _parameter(part, "charset")
        if not label and is_html and (meta := _META_CHARSET.search(raw)):
            label = meta[1].decode().lower()
        text = decode(raw, label).replace("\r\n", "\n")
        yield part, _Source(text, is_html or _HTML.match(text) is not None)


def _has_children(part: Message) -> bool:
    return part.is_multipart() and part.get_content_type().startswith("multipart/")


def _children(part: Message) -> list[Message]:
    return [child for child in part.get_payload() if isinstance(child, Message) and not _is_attached(child)]


def _text_of(part: Message, sources: dict[Message, _Source]) -> str:
    if not _has_children(part):
        return _own_text(part, *sources[part]) if part in sources else ""
    children = _children(part)
    if part.get_content_type() != "multipart/alternative":
        texts = [(child, text) for child in children if (text := _text_of(child, sources))]
        return "\n\n".join(text for at, (child, text) in enumerate(texts) if not (at and _is_a_file(child)))
    chosen = ""
    for child in sorted(children, key=lambda child: child.get_content_type() != "text/plain"):
        text = _text_of(child, sources)
        chosen = max(chosen, text, key=len) if _is_a_stand_in(text) else text
        if not _is_a_stand_in(chosen):
            break
    return chosen


def _own_text(part: Message, text: str, is_html: bool) -> str:
    if is_html:
        text = html_to_text(text)
    elif _parameter(part, "format") == "flowed":
        text = _FLOWED.sub(r"\1" if _parameter(part, "delsp") == "yes" else r"\1 ", _STUFFING.sub("", text))
    text = text.strip()[:LONGEST_TEXT].replace("\r", "\n")
    return (text.translate(_NO_CONTROLS) if text.isascii() else _CONTROL.sub("", text)).strip()


def _content(part: Message) -> bytes:
    """A part's bytes, without their transfer encoding.

    The library's own decoding misses a label with a space after it, keeps a soft break with one, stops at the first
    padding, and makes noise of a footer that a list adds in the clear, or of a body that a gateway has decoded.
    """
    encoding = str(part["content-transfer-encoding"]).lower()
    del part["content-transfer-encoding"]
    raw = cast(bytes, part.get_payload(decode=True) or b"")
    if "quoted" in encoding:
        return binascii.a2b_qp(_SPACED_BREAK.sub(b"=", raw))
    if "base64" in encoding and (lines := _BASE64_LINES.match(raw)):
        runs = b"".join(lines[0].split()).split(b"=")
        return b"".join(binascii.a2b_base64(run[: len(run) - (len(run) % 4 == 1)] + b"==") for run in runs)
    return raw


def _parameter(part: Message, name: str) -> str:
    field = str(part["content-type"])
    return _parameter_in(field, name) if name in field.lower() else ""


@lru_cache(maxsize=256)  # a mailbox has few different fields, and the library is slow to parse one
def _parameter_in(field: str, name: str) -> str:
    part = Message()
    part["content-type"] = field
    return collapse_rfc2231_value(part.get_param(name, "")).lower()


def _is_attached(part: Message) -> bool:
    return not part.is_multipart() and part.get_content_disposition() == "attachment"


def _is_a_file(part: Message) -> bool:
    """Whether a text has a file's name. Some mailers attach one "inline", and others name the message itself."""
    if "content-disposition" in part:
        return bool(part.get_param("filename", header="content-disposition"))
    return bool(part.get_param("name"))


def _is_a_stand_in(text: str) -> bool:
    return len(text) < _LONGEST_STAND_IN and _STAND_IN.search(text) is not None
