"""What is known of the person, of each sender and of each conversation. Times are seconds since the epoch."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Literal

from msgspec import Struct, field

import aura
from aura_agents.comms.needs import storage

# "direct" is a chat of two or an SMS, and "service" a machine's notice in any app.
Medium = Literal["mail", "group", "direct", "service"]

MOST_SENDERS = 1024
MOST_CONVERSATIONS = 512
RECORD_LENGTH = 20
MINUTE_S, HOUR_S, DAY_S = 60, 3600, 86400

_PROFILE = "profile"
_MOST_APPS = 20
_SHOWS_SENT_FOR_S = 30 * DAY_S
_MOST_COUNTED_HOURS = 1000


class Sender(Struct, array_like=True, gc=False):
    """`answers` has a bit for each of their last turns, the latest lowest, set if the person answered it.

    `written` counts the person's messages to them, and `taps` is Useful less Dismiss on their cards.
    """

    heard_at: int = 0
    turns: int = 0
    answers: int = 0
    written: int = 0
    written_at: int = 0
    taps: int = 0

    def add_turn(self) -> int:
        """Counts a turn as unanswered, and returns its number."""
        self.turns += 1
        self.answers = (self.answers << 1) % (1 << RECORD_LENGTH)
        return self.turns

    def mark_answered(self, turn: int) -> None:
        if 0 <= self.turns - turn < RECORD_LENGTH:
            self.answers |= 1 << (self.turns - turn)


class Turn(Struct, array_like=True):
    """A message that the person may yet answer. `name` is the key of its sender's first name.

    It `is_awaited` unless the person was in the chat as it came. `number` is its place among the sender's turns, and 0
    if it was not counted.
    """

    at: int
    sender: str
    name: str
    medium: Medium
    evidence: dict[str, float]
    is_awaited: bool
    number: int = 0


class Conversation(Struct, omit_defaults=True):
    """`own_at` is when the person last wrote in it. The fields from `messages` on are kept only for a group.

    `heard` and `answered` count turns, and fade. By the keys of first names, `speakers` are the latest few senders,
    `partners` those whom the person last addressed, and `called` has when others were called on.
    """

    first_at: int = 0
    last_at: int = 0
    own_at: int = 0
    turns: list[Turn] = []
    messages: int = 0
    since_own: int = 0
    heard: float = 0
    answered: float = 0
    speakers: list[str] = []
    partners: list[str] = []
    called: dict[str, int] = {}


class Personal(Struct):
    """What is added to one medium's shipped weights and threshold, in log-odds, and how many messages taught it.

    `threshold` comes of taps. `crowding` comes of the cards proposed up to `crowded_at`, and fades.
    """

    weights: dict[str, float] = {}
    threshold: float = 0
    crowding: float = 0
    crowded_at: int = 0
    seen: int = 0
    answered: int = 0


class Scorecard(Struct):
    """Cards about messages, those whose message was then answered, answered messages with none, and messages sent."""

    cards: int = 0
    answered: int = 0
    missed: int = 0
    sent: int = 0


class Profile(Struct):
    """`hours` counts the person's messages by local hour. `names`, `handles` and `addresses` have votes by key."""

    media: dict[Medium, Personal] = {}
    taps: dict[str, int] = {}
    hours: list[int] = field(default_factory=lambda: [0] * 24)
    sent_at: dict[str, int] = {}  # by the app's key
    names: dict[str, int] = {}
    handles: dict[str, int] = {}
    addresses: dict[str, int] = {}
    scorecard: Scorecard = field(default_factory=Scorecard)
    copied_at: int = 0
    taps_read_at: int = 0

    def personal(self, medium: Medium) -> Personal:
        if medium not in self.media:
            self.media[medium] = Personal()
        return self.media[medium]

    def note_sent(self, app: str, ts: datetime) -> None:
        """`ts` is in the person's zone."""
        self.scorecard.sent += 1
        self.hours[ts.hour] += 1
        if sum(self.hours) > _MOST_COUNTED_HOURS:
            self.hours = [count // 2 for count in self.hours]
        self.sent_at.pop(app, None)
        self.sent_at = dict([*self.sent_at.items(), (app, int(ts.timestamp()))][-_MOST_APPS:])

    def shows_sent(self, app: str, at: int) -> bool:
        """Whether the person's own messages in an app reach Aura. If not, silence says nothing."""
        return app in self.sent_at and abs(at - self.sent_at[app]) < _SHOWS_SENT_FOR_S

    def activity(self, hour: int) -> float:
        """How much the person writes around an hour, where 1 is their mean. It is 1 while little is known."""
        near = self.hours[hour - 1] + self.hours[hour] + self.hours[(hour + 1) % 24]
        return (near + 3) / (sum(self.hours) + 24) * 8


class History:
    """All three, for one call."""

    def __init__(self, ctx: aura.Context) -> None:
        self.profile = storage.load_lasting(_PROFILE, Profile, ctx) or Profile()
        self.senders = storage.Table(
            "senders", _Senders, ctx, most_rows=MOST_SENDERS, worth=_sender_worth, is_lasting=True
        )
        self.conversations = storage.Table(
            "talks", _Conversations, ctx, most_rows=MOST_CONVERSATIONS, worth=_conversation_worth, is_lasting=False
        )
        self.has_lesson = False  # an answer or a tap, which must not wait for the daily copy
        self._ctx = ctx
        self._keys: dict[str, str] = {}

    def key(self, text: str) -> str:
        if text not in self._keys:
            self._keys[text] = storage.key_of(text, self._ctx)
        return self._keys[text]

    def having_keys(self, texts: Iterable[str], keys: Collection[str]) -> list[str]:
        """The texts whose key is among a few. Its first digit rules out most, and is far cheaper than its hash."""
        shards = {key[0] for key in keys}
        return [text for text in texts if storage.shard_of(text) in shards and self.key(text) in keys]

    def forget(self, kept: Profile) -> None:
        """Starts again with no sender or conversation."""
        self.profile = kept
        self.senders.clear()
        self.conversations.clear()

    def save(self) -> None:
        now = int(self._ctx.now.timestamp())
        with_copy = self.has_lesson or abs(now - self.profile.copied_at) > DAY_S
        if with_copy:
            self.profile.copied_at = now
            storage.copy_to_memory(_PROFILE, self.profile, self._ctx)
        self._ctx.save(_PROFILE, self.profile)
        self.senders.save(with_copy=with_copy)
        self.conversations.save()


_Senders, _Conversations = dict[str, Sender], dict[str, Conversation]


def _sender_worth(sender: Sender) -> int:
    """One whom the person has answered or judged is kept as if heard from a year later."""
    return max(sender.heard_at, sender.written_at) + 365 * DAY_S * bool(sender.written or sender.taps)


def _conversation_worth(conversation: Conversation) -> int:
    return max(conversation.last_at, conversation.own_at + 7 * DAY_S)
