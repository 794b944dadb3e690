"""The agent as the engine sees it: its manifest, its two calls and its tools."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, get_args

from msgspec import Meta

import aura
from aura_agents.comms import classifier, digests, messages, tracker
from aura_agents.comms.messages import Message

_Hours = Annotated[float, Meta(gt=0, le=30 * 24)]
_Minutes = Annotated[float, Meta(ge=0, le=24 * 60)]
_Limit = Annotated[int, Meta(ge=1)]


class Comms:
    manifest = aura.Manifest(
        name="comms",
        signals=("notification", "sms", "email"),
        kinds=(digests.KIND,),
        tools=("classify", "triage_inbox", "batch_summarize", "snooze"),
        sensitive={"channel": "channel"},
    )

    def observe(self, signals: Sequence[aura.Signal], ctx: aura.Context) -> None:
        batch = [messages.read(s, ctx) for s in signals if isinstance(s, aura.Notification | aura.Sms | aura.Email)]
        if batch:
            tracker.take(batch, ctx)

    def propose(self, ctx: aura.Context) -> list[aura.Candidate]:
        return digests.propose(ctx)

    def classify(self, text: str, sender: str | None = None) -> classifier.Verdict:
        """One text's label, and its urgency from 0 to 1. Nothing is stored."""
        return classifier.classify(text, sender or "")

    def triage_inbox(self, ctx: aura.Context, hours: _Hours = 24, limit: _Limit = 20) -> dict[str, Any]:
        """Counts recent messages by label, and lists the actionable ones that are not snoozed, most urgent first."""
        recent = _recent(hours, ctx)
        counts = Counter(message.intent for message in recent)
        snoozed = {conversation for conversation, end in tracker.snoozes(ctx).items() if ctx.now < end}
        asks = [message for message in recent if message.is_actionable and message.conversation not in snoozed]
        return {
            "counts": {label: counts[label] for label in get_args(classifier.Label)},
            "actionable": [
                {**_place(m), "ts": m.ts.astimezone(ctx.tz), "urgency": m.urgency, "summary": m.summary}
                for m in sorted(asks, key=lambda message: (message.urgency, message.ts), reverse=True)[:limit]
            ],
        }

    def batch_summarize(
        self, ctx: aura.Context, hours: _Hours = 24, app: str | None = None, channel: str | None = None
    ) -> list[dict[str, Any]]:
        """Sums up each recent conversation, or those of one app or channel, most urgent first."""
        conversations: dict[str, list[Message]] = {}
        for message in _recent(hours, ctx):
            if app in (None, message.app) and channel in (None, message.channel):
                conversations.setdefault(message.conversation, []).append(message)
        tallies = [(read[0], digests.tally(read)) for read in conversations.values()]
        return [
            {**_place(first), "actionable": tally.actionable, "social": tally.social, "items": tally.items}
            for first, tally in sorted(tallies, key=lambda pair: -pair[1].urgency)
        ]

    def snooze(self, ctx: aura.Context, conversation: str, minutes: _Minutes = 60) -> dict[str, datetime]:
        """Puts off a conversation's digest and keeps it out of `triage_inbox`. 0 minutes ends a snooze."""
        if not ctx.recall("Conversation", key=conversation):
            raise aura.NotFoundError("there is no such conversation; comms.batch_summarize lists them")
        until = ctx.now.astimezone(UTC) + timedelta(seconds=round(minutes * 60))
        tracker.snooze(conversation, until, ctx)
        return {"until": until.astimezone(ctx.tz)}


def _recent(hours: float, ctx: aura.Context) -> list[Message]:
    now = ctx.now.astimezone(UTC)
    return messages.recall(now - timedelta(hours=hours), now, ctx)


def _place(message: Message) -> dict[str, str | None]:
    return {"conversation": message.conversation, "app": message.app, "channel": message.channel}
