"""What is left of a message once it has been read, and its place in the memory graph."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from operator import attrgetter, itemgetter
from typing import Literal

import msgspec
from msgspec import Struct

import aura
from aura_agents.comms.labels import Label

MAIL = "email"
DAY = timedelta(hours=24)

_QUARTER_S = 15 * 60
_CHATTER = timedelta(minutes=5)
_EPOCH = datetime.fromtimestamp(0, UTC)
_UNNAMED_APP = "unnamed"  # a node's key cannot be empty
_MESSAGE_KEY = "message/"
_MOST_NOTED = 40

_Quarters = dict[int, list[int]]  # actionable and social messages, by the second at which a quarter of an hour begins


class Message(Struct, frozen=True, gc=False):
    """`conversation` and `sender` are keyed hashes. `channel` is a group's name, if the message had one.

    One that was actionable and recent when it was read also has its signal's id, and the key of its `quote`.
    """

    ts: datetime
    conversation: str
    app: str
    sender: str
    intent: Label
    urgency: float
    summary: str = ""
    channel: str | None = None
    signal_id: str | None = None
    quote: str = ""

    @property
    def is_actionable(self) -> bool:
        return self.intent == "ACTIONABLE"


class _Counts(Struct):
    """Of a conversation's node: each quarter of an hour's start, and its actionable and social messages, in order."""

    quarter_hours: list[tuple[int, int, int]]


class _Noted(Struct):
    """The senders in each conversation whose nodes and edges were written on one UTC day."""

    day: date
    senders: dict[str, list[str]]


def conversation_of(app: str, channel: str, ctx: aura.Context) -> str:
    return ctx.hash(f"{len(app)}:{app}:{channel}")


def remember(messages: Sequence[Message], first_number: int, ctx: aura.Context) -> None:
    """Stores the messages, which are in time order, and brings their conversations, senders and apps up to date."""
    asks, chatter = _grouped(messages, first_number)
    quarters: defaultdict[str, _Quarters] = defaultdict(dict)
    for number, message in asks.items():
        ctx.remember(node := _node_of(number, [message]))
        ctx.link(aura.Node("Person", message.sender, message.ts), "talked_about", node)
        quarters[message.conversation].setdefault(_quarter_of(message), [0, 0])[0] += 1
    for number, together in chatter.items():
        ctx.remember(_node_of(number, together))
        quarters[together[0].conversation].setdefault(_quarter_of(together[0]), [0, 0])[1] += len(together)

    by_pair = {(message.conversation, message.sender): message for message in messages}
    lasts = sorted(by_pair.values(), key=attrgetter("ts"))
    latest = {message.conversation: message for message in lasts}
    conversations = {key: _count(message, quarters[key], ctx) for key, message in latest.items()}
    if news := _first_that_day(lasts, ctx):
        people = _last_heard("Person", {message.sender: message.ts for message in news}, ctx)
        apps = _last_heard("App", {message.app or _UNNAMED_APP: message.ts for message in news}, ctx)
        for message in news:
            ctx.link(people[message.sender], "sent_to", conversations[message.conversation])
        for key, app in {message.conversation: message.app for message in news}.items():
            ctx.link(conversations[key], "located_at", apps[app or _UNNAMED_APP])


def recall(since: datetime, through: datetime, ctx: aura.Context) -> list[Message]:
    nodes = ctx.recall("Conversation", since=since, until=through + _CHATTER)
    found = [message for node in nodes for message in _messages_in(node) if since <= message.ts <= through]
    return sorted(found, key=lambda message: message.ts)


def _grouped(messages: Sequence[Message], first_number: int) -> tuple[dict[int, Message], dict[int, list[Message]]]:
    """Those that ask something, and the rest by conversation and five minutes of the clock. Keys number the first."""
    asks, chatter = {}, {}
    groups: dict[tuple[str, str | None], list[Message]] = {}
    end = None
    for number, message in enumerate(messages, first_number):
        if message.intent == "ACTIONABLE":
            asks[number] = message
            continue
        if end is None or message.ts >= end:
            groups, end = {}, message.ts + (_CHATTER - (message.ts - _EPOCH) % _CHATTER)
        if together := groups.get((message.conversation, message.channel)):
            together.append(message)
        else:
            chatter[number] = groups[message.conversation, message.channel] = [message]
    return asks, chatter


def _quarter_of(message: Message) -> int:
    return int(message.ts.timestamp() // _QUARTER_S) * _QUARTER_S


def _node_of(number: int, together: list[Message]) -> aura.Node:
    last = together[-1]
    data: dict[str, object] = {"conversation": last.conversation, "app": last.app}
    if last.channel is not None:
        data["channel"] = last.channel
    if len(together) > 1:
        data["messages"] = [(each.ts, each.sender, each.intent, each.urgency) for each in together]
    else:
        data |= {"sender": last.sender, "intent": last.intent, "urgency": last.urgency, "summary": last.summary}
    parts = {"messages": 0} if len(together) > 1 else {}
    if last.quote:
        data |= {"signal_id": last.signal_id, "quote": last.quote}
    return aura.Node("Conversation", _MESSAGE_KEY + str(number).zfill(15), last.ts, data, parts=parts)


def _messages_in(node: aura.Node) -> list[Message]:
    if "messages" in node.data:
        own = [dict(zip(("ts", "sender", "intent", "urgency"), row, strict=True)) for row in node.data["messages"]]
    else:
        own = [{"ts": node.ts.astimezone(UTC)}] if node.key.startswith(_MESSAGE_KEY) else []
    return [msgspec.convert(node.data | fields, Message) for fields in own]


def _first_that_day(lasts: list[Message], ctx: aura.Context) -> list[Message]:
    """Those whose sender has not been noted in that conversation that day. The others' nodes need no writing."""
    day = lasts[-1].ts.date()
    noted = ctx.load("noted", _Noted) or _Noted(day, {})
    if day < noted.day:
        return lasts
    senders = noted.senders if day == noted.day else {}
    news = [message for message in lasts if message.sender not in senders.get(message.conversation, ())]
    if news and (room := _MOST_NOTED - sum(map(len, senders.values()))):
        for message in news[-room:]:
            if message.ts.date() == day:
                senders.setdefault(message.conversation, []).append(message.sender)
        ctx.save("noted", _Noted(day, senders))
    return news


def _last_heard(type: Literal["Person", "App"], heard: dict[str, datetime], ctx: aura.Context) -> dict[str, aura.Node]:
    nodes = {key: aura.Node(type, key, ts) for key, ts in heard.items()}
    for node in nodes.values():
        # Retention goes by a node's time, so old history must not set it back.
        is_late = ctx.now - node.ts > DAY
        if not (is_late and ctx.recall(type, key=node.key, since=node.ts)):
            ctx.remember(node)
    return nodes


def _count(latest: Message, quarters: _Quarters, ctx: aura.Context) -> aura.Node:
    """Adds `quarters` to a conversation's counts for the 24 hours up to its last message."""
    last = latest.ts
    kept: list[tuple[int, int, int]] = []
    for _, ts, known in ctx.recall_as("Conversation", _Counts, key=latest.conversation):
        last, kept = max(last, ts), known.quarter_hours
    for start, new in quarters.items():
        place = bisect_left(kept, (start,))
        _, actionable, social = kept.pop(place) if place < len(kept) and kept[place][0] == start else (start, 0, 0)
        kept.insert(place, (start, actionable + new[0], social + new[1]))
    del kept[: bisect_right(kept, (last - DAY).timestamp(), key=itemgetter(0))]
    _, actionable, social = map(sum, zip(*kept, strict=True)) if kept else (0, 0, 0)
    data = {
        "app": latest.app,
        "channel": latest.channel,
        "actionable": actionable,
        "social": social,
        "quarter_hours": kept,
    }
    node = aura.Node("Conversation", latest.conversation, last, data, parts={"quarter_hours": _QUARTER_S})
    ctx.remember(node)
    return node
