"""What is left of a message once it has been read, and its place in the memory graph."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal

import msgspec
from msgspec import Struct

import aura
from aura_agents.comms.labels import Label

MAIL = "email"
DAY = timedelta(hours=24)

_BUCKET_S = 15 * 60
_CHATTER_S = 5 * 60
_MESSAGE_KEY = "message/"


class Message(Struct, frozen=True, kw_only=True, gc=False):
    """`conversation` and `sender` are keyed hashes. `channel` is a group's name, if the message had one."""

    ts: datetime
    conversation: str
    app: str
    channel: str | None = None
    sender: str
    intent: Label
    urgency: float
    summary: str = ""

    @property
    def is_actionable(self) -> bool:
        return self.intent == "ACTIONABLE"


def conversation_of(app: str, channel: str, ctx: aura.Context) -> str:
    return ctx.hash(f"{len(app)}:{app}:{channel}")


def remember(messages: Sequence[Message], first_number: int, ctx: aura.Context) -> None:
    """Stores the messages, and brings their conversations, senders and apps up to date."""
    by_conversation: dict[str, dict[int, Message]] = {}
    for number, message in enumerate(messages, first_number):
        by_conversation.setdefault(message.conversation, {})[number] = message

    people = _last_heard("Person", {message.sender: message.ts for message in messages}, ctx)
    apps = _last_heard("App", {message.app: message.ts for message in messages}, ctx)
    for numbered in by_conversation.values():
        own = list(numbered.values())
        conversation = _count(own, ctx)
        ctx.link(conversation, "located_at", apps[own[0].app])
        for sender in dict.fromkeys(message.sender for message in own):
            ctx.link(people[sender], "sent_to", conversation)
        for number, together in _grouped(numbered).items():
            node = _node_of(number, together)
            ctx.remember(node)
            if together[0].is_actionable:
                ctx.link(people[together[0].sender], "talked_about", node)


def recall(since: datetime, through: datetime, ctx: aura.Context) -> list[Message]:
    nodes = ctx.recall("Conversation", since=since, until=through + timedelta(seconds=_CHATTER_S))
    found = [message for node in nodes for message in _messages_in(node) if since <= message.ts <= through]
    return sorted(found, key=lambda message: message.ts)


def _grouped(numbered: dict[int, Message]) -> dict[int, list[Message]]:
    """By the number of each group's first message. Those that ask nothing go together, by five minutes of the clock."""
    groups: dict[int, list[Message]] = {}
    firsts: dict[tuple[float, str | None], int] = {}
    for number, message in numbered.items():
        if not message.is_actionable:
            number = firsts.setdefault((message.ts.timestamp() // _CHATTER_S, message.channel), number)
        groups.setdefault(number, []).append(message)
    return groups


def _node_of(number: int, together: list[Message]) -> aura.Node:
    last = together[-1]
    data: dict[str, object] = {"conversation": last.conversation, "app": last.app}
    if last.channel is not None:
        data["channel"] = last.channel
    if len(together) > 1:
        data["messages"] = [(each.ts, each.sender, each.intent, each.urgency) for each in together]
    else:
        data |= {"sender": last.sender, "intent": last.intent, "urgency": last.urgency, "summary": last.summary}
    return aura.Node("Conversation", f"{_MESSAGE_KEY}{number:015}", last.ts, data)


def _messages_in(node: aura.Node) -> list[Message]:
    if "messages" in node.data:
        own = [dict(zip(("ts", "sender", "intent", "urgency"), row, strict=True)) for row in node.data["messages"]]
    else:
        own = [{"ts": node.ts.astimezone(UTC)}] if node.key.startswith(_MESSAGE_KEY) else []
    return [msgspec.convert(node.data | fields, Message) for fields in own]


def _last_heard(type: Literal["Person", "App"], heard: dict[str, datetime], ctx: aura.Context) -> dict[str, aura.Node]:
    nodes = {key: aura.Node(type, key, ts) for key, ts in heard.items()}
    for node in nodes.values():
        # Retention goes by a node's time, so old history must not set it back.
        is_late = ctx.now - node.ts > DAY
        if not (is_late and ctx.recall(type, key=node.key, since=node.ts)):
            ctx.remember(node)
    return nodes


def _count(messages: Sequence[Message], ctx: aura.Context) -> aura.Node:
    """Updates a conversation's counts for the 24 hours up to its last message, by quarters of an hour."""
    latest = messages[-1]
    last, buckets = latest.ts, {}
    for known in ctx.recall("Conversation", key=latest.conversation):
        last = max(last, known.ts.astimezone(UTC))
        buckets = {start: [actionable, social] for start, actionable, social in known.data["quarter_hours"]}
    for message in messages:
        counts = buckets.setdefault(int(message.ts.timestamp() // _BUCKET_S * _BUCKET_S), [0, 0])
        counts[0 if message.is_actionable else 1] += 1
    oldest = (last - DAY).timestamp()
    kept = [[start, *counts] for start, counts in sorted(buckets.items()) if start > oldest]
    data = {
        "app": latest.app,
        "channel": latest.channel,
        "actionable": sum(bucket[1] for bucket in kept),
        "social": sum(bucket[2] for bucket in kept),
        "quarter_hours": kept,
    }
    node = aura.Node("Conversation", latest.conversation, last, data)
    ctx.remember(node)
    return node
