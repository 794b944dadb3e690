"""Publishes the last day's unanswered messages that the calendar agent's morning brief should tell of."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct, structs

import aura
from aura_agents.comms.messages import DAY, MAIL, Message
from aura_agents.comms.replies import Replies

MOST_ITEMS = 50

_FACT = "actionable_mail"


class Item(Struct, frozen=True):
    """`quote` is the key of private text. One that `was_shown` has had a card of its own."""

    ts: datetime
    urgency: float
    conversation: str = ""
    quote: str = ""
    is_mail: bool = True
    was_shown: bool = False


_Items = list[Item]


def item_of(message: Message, value: float, quote: str) -> Item:
    return Item(message.ts, value, message.conversation, quote, message.app == MAIL)


def publish(new: Sequence[Item], replies: Replies, ctx: aura.Context) -> None:
    """Adds to the list, and takes off it what is answered or old. A conversation is listed once, by its best."""
    published = ctx.fact("comms", _FACT, _Items) or []
    if not published and not new:
        return
    best: dict[str, Item] = {}
    for item in sorted([*published, *new], key=lambda item: (not item.was_shown, item.urgency, item.ts)):
        if ctx.now - item.ts <= DAY and not replies.wrote_after(item.conversation, item.ts):
            best[item.conversation] = item
    kept = sorted(sorted(best.values(), key=lambda item: item.urgency)[-MOST_ITEMS:], key=lambda item: item.ts)
    if kept != published:
        ctx.publish(_FACT, kept)


def mark_shown(conversations: set[str], ctx: aura.Context) -> None:
    published = ctx.fact("comms", _FACT, _Items) or []
    marked = [
        structs.replace(item, was_shown=True) if item.conversation in conversations else item for item in published
    ]
    if marked != published:
        ctx.publish(_FACT, marked)
