"""Makes any text safe to print: it cannot steer the terminal, and fits the stream's encoding."""

import re
import unicodedata
from typing import TextIO

_DIRECTION_MARKS = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
# Each is compiled when it is first needed, since most text needs none and compiling them slows every start.
_DIRECTION = f"[{_DIRECTION_MARKS}]"
_BREAK = "\r\n|[\t-\r\x85\u2028\u2029]"
_CONTROL = "[\x00-\x1f\x7f-\x9f\ud800-\udfff]"
_UNSAFE_IN_JSON = f"[\x7f-\x9f\u2028\u2029{_DIRECTION_MARKS}]"
_NOT_ASCII = "[^\x00-\x7e]"
_UTF8 = ("utf-8", "utf8")

_STAND_INS = {
    "●": "*",
    "○": "o",
    "·": "-",
    "│": "|",
    "┃": "|",
    "━": "=",
    "─": "-",
    **dict(zip("▁▂▃▄▅▆▇█", "..::||##", strict=True)),
    "→": "->",
    "₹": "Rs ",
    "€": "EUR ",
    "£": "GBP ",
    "\N{EN DASH}": "-",
    "\N{EM DASH}": "-",
    "\N{MINUS SIGN}": "-",
    "\N{MULTIPLICATION SIGN}": "x",
    "\N{LEFT SINGLE QUOTATION MARK}": "'",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{LEFT DOUBLE QUOTATION MARK}": '"',
    "\N{RIGHT DOUBLE QUOTATION MARK}": '"',
}


def encoding_of(stream: TextIO) -> str:
    return getattr(stream, "encoding", None) or "utf-8"


def clean(text: str, encoding: str = "utf-8") -> str:
    """One line. Breaks become spaces, direction marks go, and other controls are spelled out, as in \\x1b."""
    if _is_safe(text, encoding):
        return text
    text = re.sub(_BREAK, " ", re.sub(_DIRECTION, "", text))
    text = re.sub(_CONTROL, lambda found: ascii(found[0])[1:-1], text)
    return re.sub(_NOT_ASCII, lambda found: _encodable(found[0], encoding), text)


def escape_json(line: str, encoding: str) -> str:
    """The same JSON value. Its readers expect UTF-8, so on any other stream it keeps to ASCII."""
    if _is_safe(line, encoding):
        return line
    unsafe = _UNSAFE_IN_JSON if encoding.lower() in _UTF8 else _NOT_ASCII
    return re.sub(unsafe, lambda found: "\\u" + found[0].encode("utf-16-be").hex(" ", 2).replace(" ", "\\u"), line)


def _is_safe(text: str, encoding: str) -> bool:
    return text.isprintable() and (text.isascii() or encoding.lower() in _UTF8)


def _encodable(character: str, encoding: str) -> str:
    if character.encode(encoding, "ignore"):
        return character
    unaccented = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
    return _STAND_INS.get(character) or unaccented or "?"
