"""Who wrote and what they want, in their own words. It is shown, and kept only as the engine's private text."""

import html
import re
from datetime import datetime, timedelta

from msgspec import Struct

import aura
from aura_agents.comms.senders import SENDER_CHARS
from aura_agents.comms.text import GLANCE_CHARS

KEPT_FOR = timedelta(hours=28)  # a brief tells of the last day, and may be held for four hours

_KEY_CHARS = 12
_NAME_CHARS = 40
_HEADLINE_CHARS = 90
_EXCERPT_CHARS = 240
_NAMED_ADDRESS = re.compile(r"\s*\"?([^<>]*[^<>\"\s])\"?\s*<[^<>]*>\s*")
_REPLY_PREFIX = re.compile(r"\s*(?:(?:re|fwd?|aw) ?: *)*", re.I)
_GREETING = re.compile(r"(?:(?:hi|hello|hey|dear|good \w+)\b[\w .]{0,24}|[\w.]{1,20}) ?[,:!-]* *\n\s*(?=\S)", re.I)
_SIGN_OFF = re.compile(r"\n ?(?:thanks|thank you|(?:kind |best )?regards|best|cheers|sincerely)[,.!]* *\n", re.I)
_SENTENCE_END = re.compile(r"(?<=[.!?]) +")
_LINK = re.compile(r"<?https?://(?:www\.)?([^/\s>|]+)[^\s>]*>?")


class Quote(Struct, frozen=True):
    """`headline` is the sender with the subject or first line. `excerpt` is more of the text, if there is more."""

    headline: str
    excerpt: str


def quote_of(sender: str, subject: str, said: str, *, from_start: bool = False) -> Quote:
    """`said` is the sender's own words. With `from_start`, the excerpt does not skip ahead to a question."""
    said = said.strip()
    if greeting := _GREETING.match(said):
        said = said[greeting.end() :]
    if sign_off := _SIGN_OFF.search(said):
        said = said[: sign_off.start()]
    text = one_line(html.unescape(_LINK.sub(r"\1", said)))
    about = one_line(_REPLY_PREFIX.sub("", subject[:GLANCE_CHARS], count=1))
    name = _NAMED_ADDRESS.fullmatch(sender := sender[-SENDER_CHARS:])
    who = shortened(one_line(name[1] if name else sender), _NAME_CHARS) or "Someone"
    what = shortened(about or text, _HEADLINE_CHARS)
    rest = text if about else f"… {text[len(what) - 1 :].lstrip()}"
    excerpt = shortened(rest, _EXCERPT_CHARS) if from_start else _excerpt(rest)
    return Quote(f"{who}: {what}" if what else who, "" if what == text else excerpt)


def keep(
    sender: str,
    subject: str,
    said: str,
    conversation: str,
    sent: datetime,
    ctx: aura.Context,
    *,
    from_start: bool = False,
) -> str:
    """Returns the key of the private text, whose first line is the headline. Empty for a message that is too old."""
    if ctx.now - sent > KEPT_FOR:
        return ""
    quote = quote_of(sender, subject, said, from_start=from_start)
    key = ctx.hash(f"{conversation} {sent.timestamp()} {quote.headline}")[:_KEY_CHARS]
    ctx.keep_private(key, f"{quote.headline}\n{quote.excerpt}", sent + KEPT_FOR)
    return key


def kept(key: str, ctx: aura.Context) -> Quote | None:
    text = ctx.private(key) if key else None
    return Quote(*text.split("\n", 1)) if text else None


def one_line(text: str) -> str:
    """Without control characters, which could move a terminal's cursor."""
    line = " ".join(text.split())
    return line if line.isprintable() else "".join(char for char in line if char.isprintable() or char == "\u200d")


def shortened(text: str, most_chars: int) -> str:
    if len(text) <= most_chars:
        return text
    whole_words = text[:most_chars].rpartition(" ")[0]
    return f"{whole_words if len(whole_words) > most_chars // 2 else text[: most_chars - 1]}…"


def _excerpt(text: str) -> str:
    """The start of the text or, where that would leave out its first question, from that question on."""
    if (mark := text.find("?")) >= _EXCERPT_CHARS:
        starts = [end.end() for end in _SENTENCE_END.finditer(text, 0, mark)]
        text = f"… {text[starts[-1] :]}" if starts else text
    return shortened(text, _EXCERPT_CHARS)
