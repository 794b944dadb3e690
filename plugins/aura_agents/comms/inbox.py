"""Reads each signal in its context, and keeps only what may be stored."""

from datetime import UTC, datetime
from functools import cache

import aura
from aura_agents.comms import corrections, replies
from aura_agents.comms.audience import Audience, Names
from aura_agents.comms.classifier import Circumstances, classify
from aura_agents.comms.messages import MAIL, Message, conversation_of
from aura_agents.comms.senders import identity
from aura_agents.comms.summary import summarise

_MOST_RECIPIENTS = 10  # writing to a crowd answers none of them


class Inbox:
    """Lasts for one call."""

    def __init__(self, ctx: aura.Context) -> None:
        self.replies = replies.load(ctx)
        self._zone = ctx.tz
        self._names = Names(ctx.settings["names"])
        self._corrections = corrections.recall(ctx)
        self._person = cache(lambda sender: ctx.hash(identity(sender)))
        self._conversation = cache(lambda app, channel: conversation_of(app, channel, ctx))

    def note_outgoing(self, signal: aura.Notification | aura.Email) -> None:
        if isinstance(signal, aura.Email):
            people = list(map(self._person, signal.to)) if len(signal.to) <= _MOST_RECIPIENTS else []
            app, places = MAIL, [signal.thread, *people] if signal.thread else people
        else:
            people = [] if _group_of(signal) else [self._person(signal.sender)]
            app, places = signal.app, [signal.channel] if signal.channel else people
        self.replies.note(signal.ts, people, [self._conversation(app, place) for place in places])

    def read(self, signal: aura.Notification | aura.Sms | aura.Email) -> Message:
        sender = self._person(signal.sender)
        audience: Audience = "direct"
        place = group = None
        subject, is_bulk = "", False
        if isinstance(signal, aura.Notification):
            app, place, group = signal.app, signal.channel, _group_of(signal)
            if group:
                audience = self._names.in_group(signal.text)
        elif isinstance(signal, aura.Email):
            app, place, subject, is_bulk = MAIL, signal.thread, signal.subject, signal.bulk
            audience = self._names.in_mail(signal.text, signal.to, signal.cc)
        else:
            app = signal.type
        around = Circumstances(
            sent=signal.ts.astimezone(self._zone),
            audience=audience,
            is_bulk=is_bulk,
            is_answered=self.replies.answers(sender, signal.ts),
            sender_hash=sender,
            corrections=self._corrections,
        )
        verdict = classify(signal.text, signal.sender, subject, around)
        return Message(
            ts=_to_the_millisecond(signal.ts),
            conversation=self._conversation(app, place or sender),
            app=app,
            channel=group,
            sender=sender,
            intent=verdict.label,
            urgency=verdict.urgency,
            summary=summarise(verdict) if verdict.label == "ACTIONABLE" else "",
        )


def _group_of(signal: aura.Notification) -> str | None:
    """Some apps name a chat between two after the other person."""
    return signal.channel if signal.channel and signal.channel != signal.sender else None


def _to_the_millisecond(ts: datetime) -> datetime:
    """The engine's timers run on whole milliseconds."""
    ts = ts.astimezone(UTC)
    return ts.replace(microsecond=ts.microsecond // 1000 * 1000) if ts.microsecond else ts
