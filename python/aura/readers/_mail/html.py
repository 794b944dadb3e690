"""Turns an HTML body into the text that a person sees. Patterns do it many times faster than `html.parser`."""

import html
import re

# Whatever is left open runs to the end, so that no pattern goes over the same text twice.
_ATTRIBUTES = r"""(?:[^>=]++|=\s*+(?:"[^"<]*+"|'[^'<]*+')?)*+(?:>|\Z)"""
_UNSEEN = re.compile(
    r"<(?:!--(?:-?>|.*?(?:-->|\Z))|(style|script|title|xml)\b.*?(?:</\1\s*>|(?=<body)|\Z))", re.IGNORECASE | re.DOTALL
)
_TAG = re.compile(rf"<(/?[a-zA-Z][\w:-]*+|[!?]){_ATTRIBUTES}")
_START = re.compile(r"\s*<(?:!doctype\s+html|html|head|body)\b", re.IGNORECASE)
_LONG_NUMBER = re.compile(r"&#\d{8,}")
_PADDING = re.compile("[\u00ad\u034f\u200b\ufeff]|[\u200c\u200d](?![^\\s\x01])")  # fills out inbox previews

_LINE, _BREAK, _QUOTE, _UNQUOTE, _CELL, _END_CELL = "\x01", "\x02", "\x03", "\x04", "\x05", "\x06"
_MARK = re.compile("[\x01-\x06]")
_BLOCKS = "p div li ul ol dl dt dd tr table h1 h2 h3 h4 h5 h6 hr pre center section article header footer address"
_MEANINGS = {slash + name: _LINE for name in _BLOCKS.split() for slash in ("", "/")}
_MEANINGS |= {"br": _BREAK, "/br": _BREAK, "blockquote": _LINE + _QUOTE, "/blockquote": _LINE + _UNQUOTE}
_MEANINGS |= {"td": _CELL, "th": _CELL, "/td": _END_CELL, "/th": _END_CELL, "tr": _BREAK}
_BETWEEN_CELLS = re.compile(f"{_END_CELL}[ {_END_CELL}{_CELL}]*{_CELL}[ {_LINE}]*")
_CELL_END = re.compile(f"{_LINE}[ {_LINE}]*+({_END_CELL}?)")
_DEEPEST_QUOTE = 10


def is_html(text: str) -> bool:
    return _START.match(text) is not None


def to_text(markup: str) -> str:
    """One line for each paragraph or table row, so that a label stays beside its figure. Quotations get ">"."""
    pieces = _TAG.split(_UNSEEN.sub("", _MARK.sub("", markup)))
    in_pre = False
    for place in range(1, len(pieces), 2):
        name = pieces[place].lower()
        pieces[place] = _MEANINGS.get(name, "")
        in_pre = name == "pre" or (in_pre and name != "/pre")
        if in_pre:
            pieces[place + 1] = pieces[place + 1].replace("\n", _BREAK)
    text = " ".join(html.unescape(_LONG_NUMBER.sub("", "".join(pieces))).split())
    text = _BETWEEN_CELLS.sub(" ", _CELL_END.sub(lambda end: end[1] or _LINE, text))
    text = text.replace(_CELL, " ").replace(_END_CELL, " ").replace(_BREAK, _LINE)
    lines, depth = [], 0
    for line in (text if text.isascii() else _PADDING.sub("", text)).split(_LINE):
        depth = max(0, depth + line.count(_QUOTE) - line.count(_UNQUOTE))
        if words := line.strip(_QUOTE + _UNQUOTE).split():
            lines.append("> " * min(depth, _DEEPEST_QUOTE) + " ".join(words))
    return "\n".join(lines)
