"""The built-in readers of people's exports, and the rules for text that agents share with them.

The readers use only what any other plugin can. They are imported only when they are asked for.
"""

from collections.abc import Iterable
from datetime import datetime

import aura
from aura._api.html_text import html_to_text
from aura._api.meetings import has_call_link, names_only_a_call
from aura._api.selection import instant, is_selected
from aura._api.text_files import encoding_of, head_of, head_text, open_text

__all__ = [
    "encoding_of",
    "has_call_link",
    "head_of",
    "head_text",
    "html_to_text",
    "instant",
    "is_selected",
    "names_only_a_call",
    "open_text",
    "read_posted",
]


@aura.hookimpl
def aura_readers() -> list[aura.Reader]:
    from aura.readers import _bank, _calendar, _chats, _health, _mail, _sms

    # The first to recognise a file reads it. Mail can quote any other format, and a table is the loosest fit.
    return [reader for group in (_mail, _sms, _chats, _calendar, _health, _bank) for reader in group.readers()]


def read_posted(
    post: object, options: aura.ReadOptions, now: datetime
) -> Iterable[aura.Signal | aura.Unreadable] | None:
    """What is in the decoded JSON that an SMS forwarder or Health Auto Export posts. None if it is neither's."""
    from aura.readers._health.auto_export import read_metrics
    from aura.readers._sms.forwarded import read_forwarded

    if not isinstance(post, dict) or {"type", "ts"} <= post.keys():
        return None
    if {"from", "text"} <= post.keys() and post.get("type") not in ("notification", "email"):
        return [read_forwarded(post, options, now)]
    data = post.get("data")
    if "type" in post or not isinstance(data, dict) or "events" in data:  # Aura's own, wrongly wrapped, must be refused
        return None
    if "metrics" in data or list in map(type, data.values()):
        return read_metrics(data.get("metrics", []), options)  # it also posts workouts and more, which Aura leaves
    return None
