"""Reads each signal in its context, and sets apart what may be stored."""

from collections.abc import Callable
from datetime import UTC, timedelta

from msgspec import Struct

import aura
from aura_agents.comms import corrections, encoder, quotes, replies, senders
from aura_agents.comms.audience import Address, Audience, Names
from aura_agents.comms.classifier import Circumstances, classify_from
from aura_agents.comms.messages import MAIL, Message, conversation_of
from aura_agents.comms.model import shipped
from aura_agents.comms.summary import summarise

_MOST_RECIPIENTS = 10  # writing to a crowd answers none of them
_MICROSECOND = timedelta(microseconds=1)
_NO_ADDRESS = Address()

# What one sender's messages in one place have in common: the sender's keyed hash and origin, the conversation's keyed
# hash, and its plain name.
_Source = tuple[str, senders.Origin, str, str]


class Reading(Struct, frozen=True, gc=False):
    """All that is known of a message while it is read. Only `message` may be stored.

    `place` is its channel or thread, or else its sender. `said` is the sender's own words.
    """

    signal: aura.Notification | aura.Sms | aura.Email
    message: Message
    place: str
    subject: str
    said: str
    audience: Audience
    address: Address
    is_named: bool
    is_called: bool
    is_from_person: bool

    @property
    def is_automatic(self) -> bool:
        return not self.is_from_person or self.message.intent not in ("ACTIONABLE", "SOCIAL")


class Inbox:
    """Lasts for one call. `names_for` gives the person's names, as far as one message needs them."""

    def __init__(self, names_for: Callable[[aura.Notification | aura.Email], Names], ctx: aura.Context) -> None:
        self.replies = replies.load(ctx)
        self._ctx = ctx
        self._model = shipped()
        self._names_for = names_for
        self._corrections = corrections.recall_if_any(ctx)
        self._opinion = encoder.Asker(encoder.REQUESTS, ctx) if ctx.settings["encoder"] else None
        self._history_until = ctx.now - quotes.KEPT_FOR
        self._sources: dict[tuple[str, str, str | None], _Source] = {}
        self._people: dict[str, str] = {}
        self._conversations: dict[tuple[str, str], str] = {}

    def note_outgoing(self, signal: aura.Notification | aura.Email) -> dict[str, str]:
        """Returns the conversations that it is in, by their places."""
        if isinstance(signal, aura.Email):
            app, named, people = MAIL, signal.thread, signal.to if len(signal.to) <= _MOST_RECIPIENTS else ()
        else:
            app, named, people = signal.app, signal.channel, () if _group_of(signal) else (signal.sender,)
        places = {named: self._conversation(app, named)} if named else {}
        if app == MAIL or not named:
            places |= {senders.identity(name): self._conversation(app, self._person(name)) for name in people}
        self.replies.note(signal.ts, list(map(self._person, people)), list(places.values()))
        return places

    def read(self, signal: aura.Notification | aura.Sms | aura.Email) -> Reading:
        audience: Audience = "direct"
        named = group = names = None
        subject, is_bulk, address = "", False, _NO_ADDRESS
        if isinstance(signal, aura.Notification):
            app, named, group = signal.app, signal.channel, _group_of(signal)
            if group:
                names = self._names_for(signal)
                audience = names.in_group(signal.text)
        elif isinstance(signal, aura.Email):
            app, named, subject, is_bulk = MAIL, signal.thread, signal.subject, signal.bulk
            names = self._names_for(signal)
            audience = names.in_mail(signal.text, signal.to, signal.cc)
            address = names.address(signal.sender, signal.to, signal.cc)
        else:
            app = signal.type
        sender, origin, conversation, place = self._sources.get(key := (signal.sender, app, named)) or self._meet(*key)
        is_answered = self.replies.answers(sender, signal.ts)
        opinion = self._opinion if signal.ts >= self._history_until else None  # an import must not stall on it
        around = Circumstances(signal.ts, audience, is_bulk, is_answered, sender, self._corrections, opinion)
        verdict = classify_from(origin, signal.text, subject, around, self._model)
        ts = signal.ts.astimezone(UTC)
        if excess := ts.microsecond % 1000:  # the engine's timers run on whole milliseconds
            ts -= excess * _MICROSECOND
        summary, quote, signal_id = "", "", None
        if verdict.label == "ACTIONABLE":
            summary = summarise(verdict)
            quote = quotes.keep(signal.sender, subject, verdict.said, conversation, ts, self._ctx)
            signal_id = signal.id if quote else None
        message = Message(
            ts, conversation, app, sender, verdict.label, verdict.urgency, summary, group, signal_id, quote
        )
        is_named = audience == "named" or (names is not None and not group and names.occur_in(verdict.said))
        is_called = is_named and names is not None and names.are_called_in(verdict.said)
        is_from_person = not is_bulk and (origin == "person" or (origin == "firm" and is_answered))
        return Reading(
            signal, message, place, subject, verdict.said, audience, address, is_named, is_called, is_from_person
        )

    def _meet(self, name: str, app: str, named: str | None) -> _Source:
        sender = self._person(name)
        source = sender, senders.origin(name), self._conversation(app, named or sender), named or senders.identity(name)
        self._sources[name, app, named] = source
        return source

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
