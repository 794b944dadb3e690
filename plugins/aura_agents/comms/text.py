"""Finds the bounded part of a message that its sender wrote, so that no message is slow."""

import re
import unicodedata

_HEAD_CHARS = 3000
_TAIL_CHARS = 600

_INVISIBLE = "\u200b\u200c\u200e\u200f\u2068\u2069\u00ad\ufeff\ufe0f"
_MARKS = str.maketrans({"\u2019": "'", "\u0964": ".", "\u061f": "?"} | dict.fromkeys(_INVISIBLE))
# Where an earlier mail or a signature begins.
_NOT_OWN = re.compile(
    r"^(?:on .{1,200}(?:\n.{0,100})?wrote:|-{2,20} ?(?:original|forwarded) message ?-{2,20}|begin forwarded message:"
    r"|from: .{1,200}\n(?:sent|date|to): .*|--) *$",
    re.I | re.M,
)
_WRAPPED_LINE = re.compile(r"\n(?=[a-z])(?<=[^\n]{55}[\w, ]\n)")


def own_words(text: str) -> str:
    """The start of a message, without the mail that it quotes or its signature. A bare forward is read as it is."""
    head = _plain(text[:_HEAD_CHARS])
    if "\n" not in head:
        return head
    head = head.replace("\r\n", "\n").strip()
    if (other := _NOT_OWN.search(head)) and other.start():
        head = head[: other.start()]
    lines = head.split("\n")
    return _WRAPPED_LINE.sub(" ", "\n".join([line for line in lines if not line.startswith(">")] or lines))


def footer(text: str) -> str:
    """The end of a long message, where bulk mail says what it is."""
    return _plain(text[-_TAIL_CHARS:]) if len(text) > _HEAD_CHARS else ""


def _plain(text: str) -> str:
    # NFKC turns styled letters into plain ones, and can make a text many times longer.
    return text if text.isascii() else unicodedata.normalize("NFKC", text)[:_HEAD_CHARS].translate(_MARKS)
