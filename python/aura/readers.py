"""What readers of exports need, and the rules for text that agents share with them."""

from collections.abc import Iterable
from datetime import datetime

from aura._agents.discovery import built_in_module
from aura._api.contract import ReadOptions, Unreadable
from aura._api.html_text import html_to_text
from aura._api.meetings import has_call_link, names_only_a_call
from aura._api.selection import instant, is_selected
from aura._api.signals import Signal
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


def read_posted(post: object, options: ReadOptions, now: datetime) -> Iterable[Signal | Unreadable] | None:
    """What is in the decoded JSON that an SMS forwarder or Health Auto Export posts. None if it is neither's."""
    records: Iterable[Signal | Unreadable] | None = built_in_module("readers").read_posted(post, options, now)
    return records
