"""A trainable agent, and a person who answers messages about food and no others. It is also a plugin."""

from datetime import UTC, datetime, timedelta
from itertools import product

import aura

DISHES = ["pizza", "soup", "curry", "cake", "pasta", "salad", "noodles", "bread", "rice", "pancakes", "stew", "tacos"]
GAMES = [
    "tennis",
    "golf",
    "rugby",
    "cricket",
    "hockey",
    "boxing",
    "soccer",
    "rowing",
    "judo",
    "skiing",
    "polo",
    "squash",
]
FORMS = ["Any {} today?", "I love {}", "More {} later", "That was good {}"]
UNSEEN = ["Have some dumplings", "The basketball final is on"]
START = datetime(2026, 5, 1, tzinfo=UTC)


def texts(forms=FORMS[:2]):
    """Each with whether it is about food."""
    pairs = product(forms, zip(DISHES, GAMES, strict=True))
    return [(form.format(word), word in DISHES) for form, pair in pairs for word in pair]


def chat(likes_food=True, forms=FORMS[:2], start=START):
    """A message each hour. Those that the person likes have an answer."""
    events = []
    for hour, (text, is_food) in enumerate(texts(forms)):
        ts = start + timedelta(hours=hour)
        message = {"type": "notification", "app": "chat", "sender": "Asha", "ts": ts.isoformat()}
        events.append(message | {"id": f"{start:%j}-{hour}", "text": text})
        if is_food == likes_food:
            events.append(message | {"ts": (ts + timedelta(minutes=1)).isoformat(), "text": "ok", "outgoing": True})
    return events


class Taste:
    def __init__(self, general_is_food=True, **trainable):
        self.general_is_food = general_is_food
        self.manifest = aura.Manifest(
            name="taste",
            signals=("notification",),
            kinds=("NEWS",),
            tools=("rate",),
            trainable=aura.Trainable(**{"labels": {"liked": "I like it"}, "tapped": "liked", **trainable}),
        )

    def observe(self, signals, ctx):
        for signal in signals:
            if not signal.outgoing:
                message = aura.Node("Conversation", signal.id, signal.ts)
                sender = aura.Node("Person", ctx.hash(signal.sender), signal.ts)
                ctx.remember(message)
                ctx.remember(sender)
                ctx.link(message, "sent_to", sender)
                ctx.keep_private("last", signal.text, ctx.now + timedelta(hours=1))
                ctx.save("last", [signal.id, signal.ts])

    def propose(self, ctx):
        if last := ctx.load("last", tuple[str, datetime]):
            id, ts = last
            shown = {"title": "A message", "private_title": ctx.private("last"), "data": {"signal_ids": [id]}}
            drew_on = [aura.Nodes("Conversation", since=ts, until=ts)]
            yield aura.Candidate(kind="NEWS", id=id, topic=id, value=0.95, drew_on=drew_on, **shown)

    def examples(self, signals, ctx):
        self.seen = list(signals)
        for signal, following in zip(signals, [*signals[1:], None], strict=True):
            if not signal.outgoing:
                labels = {"liked": bool(following and following.outgoing)}
                yield aura.Example(signal.text, labels, signal.ts, signal.id, ctx.hash(signal.sender))

    def general_examples(self):
        return [aura.Example(text, {"liked": food == self.general_is_food}) for text, food in texts(["We had {}"])[:12]]

    def rate(self, ctx: aura.Context, texts: list[str]):
        return ctx.classify(texts)


@aura.hookimpl
def aura_agents():
    return [Taste()]
