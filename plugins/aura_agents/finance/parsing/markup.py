"""The text that a reader of an HTML mail sees, with each table row on one line."""

import re
from html.parser import HTMLParser

from aura_agents.finance.money import plain_text

_LONGEST_HTML = 500_000  # most of a shop's mail is styling
_LONGEST_TEXT = 20_000
_IS_HTML = re.compile(r"<(?:!doctype html|html|body|table|tr|td|div|p|br|span|h[1-6])[\s/>]", re.IGNORECASE)
_UNSEEN = frozenset({"script", "style", "title", "template", "del", "s", "strike"})  # a struck price was not paid
_UNSEEN_STYLE = re.compile(r"display\s?:\s?none|line-through", re.IGNORECASE)
_LINES = frozenset({"br", "p", "div", "tr", "li", "table", "hr", "dt", "h1", "h2", "h3", "h4", "h5", "h6"})
_CELLS = frozenset({"td", "th", "dd"})
_EMPTY = frozenset({"br", "hr", "img", "meta", "link", "input", "col", "wbr"})
# The standard parser takes quadratic time over unclosed markup, and older ones raise on Outlook's marked sections.
_NOT_MARKUP = re.compile(r"<!--.*?(?:-->|\Z)|<[!?][^<>]{0,200}>|<(?![^<>]{1,5000}>)", re.DOTALL)


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hidden_by = ""
        self._depth = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._depth:
            self._depth += tag == self._hidden_by
        elif tag not in _EMPTY and (tag in _UNSEEN or _UNSEEN_STYLE.search(dict(attrs).get("style") or "")):
            self._hidden_by, self._depth = tag, 1
        else:
            self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        if self._depth:
            self._depth -= tag == self._hidden_by
        else:
            self._separate(tag)

    def handle_data(self, data: str) -> None:
        if not self._depth:
            self.parts.append(data.replace("\r", " ").replace("\n", " "))

    def _separate(self, tag: str) -> None:
        if tag == "sup":  # raised cents
            self.parts.append("\0")
        elif tag in _LINES or tag in _CELLS:
            self.parts.append("\n" if tag in _LINES else " ")


def visible_text(body: str) -> str:
    """Plain text passes through."""
    body = body[:_LONGEST_HTML]
    if _IS_HTML.search(body, 0, _LONGEST_TEXT):
        reader = _Reader()
        reader.feed(_NOT_MARKUP.sub(" ", body))
        reader.close()
        body = re.sub(r"(?<=\d)\0(?=\d\d\0)", ".", "".join(reader.parts)).replace("\0", "")
        body = re.sub(r" {2,}", " ", body)
    return plain_text(body[:_LONGEST_TEXT])
