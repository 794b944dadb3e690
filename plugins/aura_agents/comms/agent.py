"""The agent as the engine sees it: its manifest, its two calls and its tools."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from msgspec import Meta

import aura
from aura_agents.comms import brief, corrections, digests, encoder, messages, replies, tracker
from aura_agents.comms.classifier import Circumstances, classify
from aura_agents.comms.labels import LABELS, Label
from aura_agents.comms.messages import Message
from aura_agents.comms.needs import cards, examples, lessons
from aura_agents.comms.needs.evidence import PHRASES
from aura_agents.comms.needs.history import Scorecard
from aura_agents.comms.needs.queue import Queue
from aura_agents.comms.needs.triage import Triage
from aura_agents.comms.senders import identity

_Hours = Annotated[float, Meta(gt=0, le=30 * 24)]
_Minutes = Annotated[float, Meta(ge=0, le=24 * 60)]
_Limit = Annotated[int, Meta(ge=1)]

_MAY_BE_OUTGOING = (aura.Notification, aura.Email)
_MESSAGE = (aura.Notification, aura.Email, aura.Sms)


class Comms:
    manifest = aura.Manifest(
        name="comms",
        signals=("notification", "sms", "email"),
        kinds=(cards.KIND, digests.KIND),
        tools=(
            *("classify", "triage_inbox", "batch_summarize", "snooze", "correct", "forget_corrections"),
            *("mark_seen", "scorecard", "lessons", "reset_lessons"),
        ),
        settings={
            "names": aura.Setting("", "Your names, handles, numbers and mail addresses, with commas between"),
            "cards": aura.Setting(
                "on", "Whether one message can raise a card, an emergency too: on or off", pattern="on|off"
            ),
            "encoder": aura.Setting(False, "Ask the embedding model about doubtful requests in arriving messages too"),
        },
        learns=(cards.KIND,),
        trainable=examples.TRAINABLE,
        sensitive={"channel": "channel", "emergency": "text", "chance": "sender", **dict.fromkeys(PHRASES, "sender")},
    )

    def observe(self, signals: Sequence[aura.Signal], ctx: aura.Context) -> None:
        triage, batch, has_written = Triage(ctx), [], False
        for signal in signals:
            if isinstance(signal, _MAY_BE_OUTGOING) and signal.outgoing:
                triage.take_sent(signal)
                has_written = True
            elif isinstance(signal, _MESSAGE):
                batch.append(triage.take(signal)[0])
        if has_written:
            replies.save(triage.inbox.replies, ctx)
        if batch:
            tracker.take(batch, ctx)
        triage.save()

    def propose(self, ctx: aura.Context) -> list[aura.Candidate]:
        queue = Queue(ctx)
        candidates = digests.propose(queue, ctx) + cards.propose(queue, ctx)
        queue.save()
        ctx.idle()  # the digests and the cards have each named their own times
        return candidates

    def examples(self, signals: Sequence[aura.Signal], ctx: aura.Context) -> list[aura.Example]:
        return examples.personal(signals, ctx)

    def general_examples(self) -> list[aura.Example]:
        return examples.general()

    def classify(
        self, text: str, sender: str | None = None, subject: str = "", ctx: aura.Context | None = None
    ) -> dict[str, Any]:
        """One text's label, and its urgency from 0 to 1. Nothing is stored."""
        verdict = classify(text, sender or "", subject, _circumstances(sender, ctx) if ctx else Circumstances())
        return {"label": verdict.label, "urgency": verdict.urgency}

    def correct(
        self, ctx: aura.Context, text: str, label: Label, sender: str | None = None, subject: str = ""
    ) -> dict[str, Any]:
        """Teaches the right label for a message, and for later ones like it. Its text is not stored."""
        around = _circumstances(sender, ctx)
        before = classify(text, sender or "", subject, around)
        said, learnt = before.heading + before.body, around.corrections or corrections.Corrections()
        if not said and not sender:
            raise aura.InputError("there is nothing to learn from; give a `text` with words in it, or a `sender`")
        learnt.learn(label, said, around.sender_hash)
        corrections.remember(learnt, ctx)
        return {"label": label, "was": before.label, "corrections": learnt.count}

    def forget_corrections(self, ctx: aura.Context) -> dict[str, int]:
        """Goes back to the classifier as it shipped."""
        count = corrections.recall(ctx).count
        corrections.remember(corrections.Corrections(), ctx)
        return {"forgotten": count}

    def triage_inbox(self, ctx: aura.Context, hours: _Hours = 24, limit: _Limit = 20) -> dict[str, Any]:
        """Counts recent messages by label, and lists the actionable ones that still wait, most urgent first."""
        recent = _recent(hours, ctx)
        counts = Counter(message.intent for message in recent)
        snoozed = {conversation for conversation, end in tracker.snoozes(ctx).items() if ctx.now < end}
        written = replies.load(ctx)
        asks = [m for m in recent if m.is_actionable and m.conversation not in snoozed]
        # What the person says in a group may answer something else.
        asks = [m for m in asks if m.channel or not written.wrote_after(m.conversation, m.ts)]
        return {
            "counts": {label: counts[label] for label in LABELS},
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

    def mark_seen(self, ctx: aura.Context, signal_ids: list[str]) -> dict[str, int]:
        """Takes the ids of mails that the person has read, answered or deleted elsewhere, and withdraws their cards."""
        queue = Queue(ctx)
        withdrawn = queue.mark_seen(set(signal_ids))
        queue.save()
        brief.mark_seen(set(signal_ids), ctx)
        return {"withdrawn": withdrawn}

    def scorecard(self, ctx: aura.Context) -> Scorecard:
        """Running totals: cards about messages, those then answered, answered messages without one, messages sent."""
        return lessons.up_to_date(ctx).profile.scorecard

    def lessons(self, ctx: aura.Context) -> list[dict[str, Any]]:
        """What the person's answers and taps have taught, in plain words."""
        return lessons.listed(lessons.up_to_date(ctx))

    def reset_lessons(self, ctx: aura.Context) -> None:
        """Goes back to the shipped weights, and forgets how each sender was treated."""
        lessons.reset(lessons.up_to_date(ctx))


def _circumstances(sender: str | None, ctx: aura.Context) -> Circumstances:
    known_as = ctx.hash(identity(sender)) if sender else ""
    is_answered = replies.load(ctx).answers(known_as, ctx.now)
    learnt, opinion = corrections.recall(ctx), encoder.Asker(encoder.REQUESTS, ctx)
    return Circumstances(is_answered=is_answered, sender_hash=known_as, corrections=learnt, opinion=opinion)


def _recent(hours: float, ctx: aura.Context) -> list[Message]:
    now = ctx.now.astimezone(UTC)
    return messages.recall(now - timedelta(hours=hours), now, ctx)


def _place(message: Message) -> dict[str, str | None]:
    return {"conversation": message.conversation, "app": message.app, "channel": message.channel}
