"""Finds the bounded part of a message that its sender wrote, so that no message is slow."""

import re
import unicodedata

_HEAD_CHARS = 3000
_TAIL_CHARS = 600
GLANCE_CHARS = 800

_INVISIBLE = "\u200b\u200c\u200e\u200f\u2068\u2069\u00ad\ufeff\ufe0f"
_PLAIN_MARKS = {"\u2019": "'", "\u0964": ".", "\u061f": "?"} | dict.fromkeys(_INVISIBLE, "")
_ODD_MARK = re.compile(f"[{''.join(_PLAIN_MARKS)}]")
_EARLIER_MAIL = re.compile(
    r"\n[ \t]{0,8}(?:on .{1,200}(?:\n.{0,100})?wrote:|-{2,20} ?(?:original|forwarded) message ?-{2,20}"
    r"|begin forwarded message:|-{5,40} ?forwarded by .*|from:\s.{1,200}\n[ \t]{0,8}(?:sent|date|to):\s.*"
    r"|to:\s.{1,400}\n(?:.{1,400}\n){0,8}[ \t]{0,8}(?:cc|subject):.*) *\r?$",
    re.I | re.M,
)
# Lotus Notes names the earlier mail's writer and time above its headers.
_ATTRIBUTION = re.compile(
    r"\n[ \t]{0,8}\S.{0,90}\n?[ \t]{0,8}\d\d/\d\d/\d{2,4} \d\d:\d\d(?::\d\d)?(?: [ap]m)?(?:\s{1,12}sent by:.*)?\Z", re.I
)
_ATTRIBUTION_CHARS = 250
_FORWARD_HEADERS = re.compile(r"(?:-+ ?|begin )forwarded message.*\n+(?:[\w-]+: .*\n)*", re.I)
_SIGNATURE = re.compile(r"\n-- ?\n")
_WRAPPED_LINE = re.compile(r"\n(?=[a-z])(?<=[^\n]{55}[\w, ]\n)")


def own_words(text: str, most_chars: int = _HEAD_CHARS) -> str:
    """The start of a message, without the mail that it quotes or its signature."""
    head = text if len(text) <= most_chars and text.isascii() else _plain(text[:most_chars], most_chars)
    if "\n" not in head:
        return head
    head = head.replace("\r\n", "\n").strip()
    if bare_forward := _FORWARD_HEADERS.match(head):
        head = head[bare_forward.end() :]
    if earlier := _EARLIER_MAIL.search(head):
        head = head[: earlier.start()]
        end = len(head.rstrip())
        if attribution := _ATTRIBUTION.search(head, max(0, end - _ATTRIBUTION_CHARS), end):
            head = head[: attribution.start()]
    if signature := _SIGNATURE.search(head):
        head = head[: signature.start()]
    lines = head.split("\n")
    return _WRAPPED_LINE.sub(" ", "\n".join([line for line in lines if not line.startswith(">")] or lines))


def footer(text: str) -> str:
    """The end of a message, where bulk mail says what it is. If it quotes another, the end is that one's."""
    is_cut = len(text) > GLANCE_CHARS or "\n--" in text
    return _plain(text[-_TAIL_CHARS:]) if is_cut and not _EARLIER_MAIL.search(text, 0, _HEAD_CHARS) else ""


def _plain(text: str, most_chars: int = _HEAD_CHARS) -> str:
    if text.isascii():
        return text
    # NFKC turns styled letters into plain ones, and can make a text many times longer.
    return _ODD_MARK.sub(lambda mark: _PLAIN_MARKS[mark[0]], unicodedata.normalize("NFKC", text)[:most_chars])
