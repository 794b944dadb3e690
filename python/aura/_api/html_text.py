"""Turns HTML into the text that a person sees."""

import re
from collections.abc import Iterable, Iterator

# Marks that stand for tags while white space is folded. A `_LINE` at the edge of a cell does not end its row's line.
_LINE, _BREAK, _QUOTE, _UNQUOTE, _END_CELL, _RAISED, _LOWERED = _MARKS = tuple("\x01\x02\x03\x04\x05\x06\x07")
_BLOCKS = "p div li ul ol dl dt dd h1 h2 h3 h4 h5 h6 hr pre center section article header footer address"
_AROUND = {
    **dict.fromkeys(_BLOCKS.split(), (_LINE, _LINE)),
    **dict.fromkeys(("br", "tr", "table"), (_BREAK, _BREAK)),
    **dict.fromkeys(("td", "th"), (" ", _END_CELL)),
    "sup": (_RAISED, _LOWERED),
    "blockquote": (_BREAK + _QUOTE, _BREAK + _UNQUOTE),
}
_UNSEEN = "style, script, title, template, xml"
# Mail that was written as XHTML has these. An HTML parser takes all that follows one for its content.
_SELF_CLOSED = re.compile(r"<(title|style|script)\b[^<>]*/>(?![^<]*</\1)", re.IGNORECASE)
# These fill out inbox previews. Within a word, the last two are part of some scripts' spelling.
_INVISIBLE = "\u00ad\u034f\u200b\u200c\u200d"
_PADDING = re.compile(rf"[{_INVISIBLE[:3]}]|[{_INVISIBLE[3:]}](?![^\s\x01-\x05{_INVISIBLE}])")
_LINES = re.compile(f"{_LINE}[ {_LINE}]++")
_AFTER_CELL = re.compile(f"{_END_CELL}[ {_LINE}{_END_CELL}]*+")
_CENTS = re.compile(rf"{_RAISED}(?<=\d{_RAISED})(?=\d\d{_LOWERED})")
_BETWEEN_DIGITS = re.compile(rf"[{_RAISED}{_LOWERED}](?<=\d.)(?=\d)")
_DEEPEST_QUOTE = 10


def html_to_text(markup: str, *, without: str = "", before_cents: str = " ") -> str:
    """The text of an HTML page, with a line for each paragraph or table row, and ">" before a quotation.

    `without` is a CSS selector of elements to leave out. `before_cents` goes between a sum and its raised cents.
    """
    import turbohtml

    # The library's own `to_text` puts a whole cell on one line, and most mail is laid out in one large table.
    for mark in _MARKS:
        markup = markup.replace(mark, "")
    page = turbohtml.parse(_SELF_CLOSED.sub("", markup) if "/>" in markup else markup)
    page.remove(f"{_UNSEEN}, {without}" if without else _UNSEEN)
    for pre in page.select("pre:not(pre pre)"):
        pre.set_inner_html(pre.inner_html.replace("\n", "<br>"))
    for element in page.select(", ".join(_AROUND)):
        before, after = _AROUND[element.tag]
        element.insert_before(turbohtml.Text(before))
        element.insert_after(turbohtml.Text(after))
    text = page.text
    if _RAISED in text:  # raised cents and footnotes' marks are not further digits of a sum
        text = _BETWEEN_DIGITS.sub(" ", _CENTS.sub(before_cents, text)).replace(_RAISED, "").replace(_LOWERED, "")
    if any(char in text for char in _INVISIBLE):
        text = _PADDING.sub("", text)
    text = _LINES.sub(_LINE, " ".join(text.split())).replace(_LINE + _END_CELL, _END_CELL)
    lines = _AFTER_CELL.sub(" ", text).replace("  ", " ").replace(_LINE, _BREAK).split(_BREAK)
    return "\n".join(_quoted(lines) if _QUOTE in text else filter(None, map(str.strip, lines)))


def _quoted(lines: Iterable[str]) -> Iterator[str]:
    """The lines that have words, each after a ">" for every quotation that it is in."""
    depth = 0
    for line in lines:
        depth += line.startswith(_QUOTE) - line.startswith(_UNQUOTE)
        if words := line.strip(f" {_QUOTE}{_UNQUOTE}"):
            yield "> " * min(depth, _DEEPEST_QUOTE) + words
