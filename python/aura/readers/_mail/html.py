"""Turns an HTML body into the text that a person sees. Patterns do it many times faster than `html.parser`."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import repeat

# Whatever is left open runs to the end, so that no pattern goes over the same text twice.
_ATTRIBUTES = r"""(?:>|(?:[^>=]++|=\s*+(?:"[^"<]*+"|'[^'<]*+')?)*+(?:>|\Z))"""
_UNSEEN = re.compile(
    r"<(?:!--(?:-?>|.*?(?:-->|\Z))|(style|script|title|xml)(?![\w:-]|[^<>]*/>(?![^<]*</\1)).*?(?:</\1\s*>|(?=<body)|\Z))",
    re.IGNORECASE | re.DOTALL,
)
_TAG = re.compile(rf"<(/?[a-zA-Z][\w:-]*+|[!?]){_ATTRIBUTES}")
_START = re.compile(r"\s*<(?:!doctype\s+html|html|head|body)\b", re.IGNORECASE)
_LONG_NUMBER = re.compile(r"&#\d{8,}")
_PREFORMATTED = re.compile(r"<pre\b.*?(?:</pre|\Z)", re.IGNORECASE | re.DOTALL)
# These fill out inbox previews. Within a word, the last two are part of some scripts' spelling.
_INVISIBLE = "\u00ad\u034f\u200b\u200c\u200d"
_PADDING = re.compile(rf"[{_INVISIBLE[:3]}]|[{_INVISIBLE[3:]}](?![^\s\x01-\x05{_INVISIBLE}])")

# Marks that stand for tags while white space is folded. A `_LINE` at the edge of a cell does not end its row's line.
_LINE, _BREAK, _QUOTE, _UNQUOTE, _END_CELL, _RAISED = _MARKS = "\x01", "\x02", "\x03", "\x04", "\x05", "\x06"
_BLOCKS = "p div li ul ol dl dt dd h1 h2 h3 h4 h5 h6 hr pre center section article header footer address"
_MEANINGS = {slash + name: _LINE for name in _BLOCKS.split() for slash in ("", "/")}
_MEANINGS |= {slash + name: _BREAK for name in ("br", "tr", "table") for slash in ("", "/")}
_MEANINGS |= {"td": " ", "th": " ", "/td": _END_CELL, "/th": _END_CELL, "sup": _RAISED, "/sup": _RAISED}
_MEANINGS |= {"blockquote": _BREAK + _QUOTE, "/blockquote": _BREAK + _UNQUOTE}
_LINES = re.compile(f"{_LINE}[ {_LINE}]++")
_AFTER_CELL = re.compile(f"{_END_CELL}[ {_LINE}{_END_CELL}]*+")
_BETWEEN_DIGITS = re.compile(rf"{_RAISED}(?<=\d{_RAISED})(?=\d)")
_DEEPEST_QUOTE = 10


def is_html(text: str) -> bool:
    return _START.match(text) is not None


def to_text(markup: str) -> str:
    """One line for each paragraph or table row, so that a label stays beside its figure. Quotations get ">"."""
    for mark in _MARKS:
        markup = markup.replace(mark, "")
    markup = _PREFORMATTED.sub(lambda pre: pre[0].replace("\n", _BREAK), _UNSEEN.sub("", markup))
    pieces = _TAG.split(markup)
    pieces[1::2] = map(_MEANINGS.get, map(str.lower, pieces[1::2]), repeat(""))
    text = html.unescape(_LONG_NUMBER.sub("", "".join(pieces)))
    if _RAISED in text:  # raised cents and footnotes' marks are not further digits of a sum
        text = _BETWEEN_DIGITS.sub(" ", text).replace(_RAISED, "")
    if any(char in text for char in _INVISIBLE):
        text = _PADDING.sub("", text)
    text = _LINES.sub(_LINE, " ".join(text.split())).replace(_LINE + _END_CELL, _END_CELL)
    lines = _AFTER_CELL.sub(" ", text).replace("  ", " ").replace(_LINE, _BREAK).split(_BREAK)
    return "\n".join(filter(None, _quoted(lines) if _QUOTE in text or _UNQUOTE in text else map(str.strip, lines)))


def _quoted(lines: Iterable[str]) -> Iterator[str]:
    depth = 0
    for line in lines:
        depth = max(0, depth + line.startswith(_QUOTE) - line.startswith(_UNQUOTE))
        if words := line.strip(f" {_QUOTE}{_UNQUOTE}"):
            yield "> " * min(depth, _DEEPEST_QUOTE) + words
