"""Reads each signal in its context, and keeps only what may be stored."""

from datetime import UTC, timedelta

import aura
from aura_agents.comms import corrections, replies, senders
from aura_agents.comms.audience import Audience, names_in
from aura_agents.comms.classifier import Circumstances, classify_from
from aura_agents.comms.messages import MAIL, Message, conversation_of
from aura_agents.comms.model import shipped
from aura_agents.comms.summary import summarise

_MOST_RECIPIENTS = 10  # writing to a crowd answers none of them
_MICROSECOND = timedelta(microseconds=1)

# What one sender's messages in one place have in common: the sender's keyed hash and origin, and the conversation.
_Source = tuple[str, senders.Origin, str]


class Inbox:
    """Lasts for one call."""

    def __init__(self, ctx: aura.Context) -> None:
        self.replies = replies.load(ctx)
        self._ctx = ctx
        self._model = shipped()
        self._names = names_in(ctx.settings["names"])
        self._corrections = corrections.recall_if_any(ctx)
        self._sources: dict[tuple[str, str, str | None], _Source] = {}
        self._people: dict[str, str] = {}
        self._conversations: dict[tuple[str, str], str] = {}

    def note_outgoing(self, signal: aura.Notification | aura.Email) -> None:
        if isinstance(signal, aura.Email):
            people = list(map(self._person, signal.to)) if len(signal.to) <= _MOST_RECIPIENTS else []
            app, places = MAIL, [signal.thread, *people] if signal.thread else people
        else:
            people = [] if _group_of(signal) else [self._person(signal.sender)]
            app, places = signal.app, [signal.channel] if signal.channel else people
        self.replies.note(signal.ts, people, [self._conversation(app, place) for place in places])

    def read(self, signal: aura.Notification | aura.Sms | aura.Email) -> Message:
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
        sender, origin, conversation = self._sources.get(key := (signal.sender, app, place)) or self._meet(*key)
        is_answered = self.replies.answers(sender, signal.ts)
        around = Circumstances(signal.ts, audience, is_bulk, is_answered, sender, self._corrections)
        verdict = classify_from(origin, signal.text, subject, around, self._model)
        summary = summarise(verdict) if verdict.label == "ACTIONABLE" else ""
        ts = signal.ts.astimezone(UTC)
        if excess := ts.microsecond % 1000:  # the engine's timers run on whole milliseconds
            ts -= excess * _MICROSECOND
        return Message(ts, conversation, app, sender, verdict.label, verdict.urgency, summary, group)

    def _meet(self, name: str, app: str, place: str | None) -> _Source:
        sender = self._person(name)
        self._sources[name, app, place] = sender, senders.origin(name), self._conversation(app, place or sender)
        return self._sources[name, app, place]

    def _person(self, name: str) -> str:
        if name not in self._people:
            self._people[name] = self._ctx.hash(senders.identity(name))
        return self._people[name]

    def _conversation(self, app: str, place: str) -> str:
        if (app, place) not in self._conversations:
            self._conversations[app, place] = conversation_of(app, place, self._ctx)
        return self._conversations[app, place]


def _group_of(signal: aura.Notification) -> str | None:
    """Some apps name a chat between two after the other person."""
    return signal.channel if signal.channel and signal.channel != signal.sender else None
