"""What hosts and agents hand to the engine, and what they get back."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any, Literal

from msgspec import Struct

from aura._api import wire
from aura._api.errors import InputError

Surface = Literal["PHONE_CARD", "WATCH", "EARBUD_TTS", "SILENT"]
Priority = Literal["low", "normal", "high", "urgent"]
TapAction = Literal["useful", "confirm", "dismiss"]
CardOutcome = Literal["pending", "confirmed", "dismissed", "timed_out", "executed_auto", "failed"]
CandidateState = Literal["held", "scheduled", "shown", "shadowed", "expired", "withdrawn", "failed", "repeat"]
NodeType = Literal[
    "User", "Event", "App", "Person", "Place", "Transaction", "Conversation", "HealthSnapshot", "Action", "Trace"
]
Scalar = str | int | float | bool | None

_NUMBERS = (int, float)
_BINARY = frozenset((bytes, bytearray, memoryview))


class Fact(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One row of "What I saw": a value, its usual range, and a short phrase that states it on its own."""

    value: Scalar
    usual: tuple[float, float] | None = None
    phrase: str | None = None


class Trigger(Struct, frozen=True, forbid_unknown_fields=True):
    """ "Why now": what set a candidate off."""

    source: str
    value: Mapping[str, Scalar] = {}


class Action(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Something to do once the person confirms.

    `key` is set by the engine when it runs the action, is the same on a retry, and differs between stores.
    `label` tells the person what Confirm will do; by default it is the name in words.
    """

    name: str
    args: Mapping[str, Any] = {}
    key: str | None = None
    label: str | None = None


class PendingAction(Struct, frozen=True):
    """An action that is confirmed and has yet to run."""

    card_id: str
    agent: str
    action: Action
    confirmed_at: datetime


class Nodes(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The nodes of one type that match every part given: a `key`, or times from `since` through `until`.

    `having` narrows the times to nodes whose data has these texts. `agent` is by default the candidate's own.
    """

    type: NodeType
    key: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    having: Mapping[str, str] = {}
    agent: str | None = None


class Candidate(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A proposal to show a card. `value`, from 0 to 1, is what the proposer thinks it is worth.

    Without one, `priority` gives it. `source` is who sent it, as the person knows them. `private_title` and
    `private_body` are shown in place of `title` and `body`, and are never stored.
    `drew_on` are the nodes that it gives away, and erasing one of them erases it.
    `topic`, by default the title, is what it is about: a topic interrupts once, however often it is repeated.
    A candidate whose `id` was proposed before updates that one while it is held, and counts once if that was shown.
    """

    kind: str
    title: str
    value: float | None = None
    priority: Priority | None = None
    source: str | None = None
    topic: str | None = None
    url: str | None = None
    tags: Sequence[str] = ()
    id: str | None = None
    body: str | None = None
    private_title: str | None = None
    private_body: str | None = None
    surface: Surface = "PHONE_CARD"
    expires: datetime | None = None
    deliver_at: datetime | None = None
    group: str | None = None
    facts: Mapping[str, Scalar | Fact] = {}
    rationale: str | None = None
    trigger: Trigger | None = None
    data: Mapping[str, Any] = {}
    action: Action | None = None
    drew_on: Sequence[Nodes] = ()

    def __post_init__(self) -> None:
        """Refuses what JSON would turn into something that passes. The engine checks the rest."""
        if isinstance(self.expires, _NUMBERS) or isinstance(self.deliver_at, _NUMBERS):
            raise InputError("`expires` and `deliver_at` must be datetimes with a time zone, not numbers")
        texts = (self.title, self.body, self.private_title, self.private_body, self.rationale)
        if not _BINARY.isdisjoint(map(type, (*texts, self.id, self.group, self.source, self.topic, self.url))):
            raise InputError("a candidate's text must be str, not bytes; decode it first")
        if isinstance(self.tags, str | bytes):
            raise InputError("`tags` must be a list of texts")
        if isinstance(self.action, dict) or isinstance(self.trigger, dict):
            raise InputError("`action` and `trigger` must be an aura.Action and an aura.Trigger, not dicts")
        if isinstance(self.action, Action) and self.action.key is not None:
            raise InputError("the engine sets an action's `key`; put a key of your own in its `args`")
        for name, value in (("data", self.data), ("args", getattr(self.action, "args", None))):
            if value and wire.holds_a_long_int(value):
                raise InputError(f"`{name}` holds a number beyond 64 bits, which would lose digits; send it as text")


class Card(Struct, frozen=True, kw_only=True):
    """Something to show. It stays pending until it is acknowledged, is tapped or expires.

    `count` is how many candidates it stands for: a storm's, or one and its repeats. `confirm_label` says what Confirm
    will do, on a card that asks.
    """

    id: str
    trace_id: str
    ts: datetime
    expires: datetime
    agent: str
    kinds: tuple[str, ...]
    candidate_ids: tuple[str, ...]
    surface: Surface
    title: str
    body: str
    data: dict[str, Any]
    confirm_required: bool
    urgent: bool = False
    source: str | None = None
    topic: str | None = None
    url: str | None = None
    count: int = 1
    confirm_label: str | None = None


class CardUpdate(Struct, frozen=True):
    """A card that was shown, as it now stands. A surface changes it without a sound or, if it is over, clears it."""

    card: Card
    is_over: bool


class Decision(Struct, frozen=True, kw_only=True):
    """Where one candidate stands, and why. `card` is set only by the call that made the card.

    `repeat_of` is the id of the candidate that it repeats, and `rule` the name of the person's rule that holds it.
    """

    candidate_id: str
    agent: str
    kind: str
    state: CandidateState
    reason_code: str | None
    trace_id: str | None
    deliver_at: datetime | None
    card: Card | None = None
    repeat_of: str | None = None
    rule: str | None = None


class Fate(Struct, frozen=True, kw_only=True):
    """What has become of one of an agent's candidates. `missed` is the person's "you should have told me"."""

    state: CandidateState
    shown_at: datetime | None
    taps: tuple[TapAction, ...]
    missed: bool


class Tap(Struct, frozen=True, kw_only=True):
    """What a tap did."""

    card_id: str
    outcome: CardOutcome
    refunded: bool
    tokens: int


class Budget(Struct, frozen=True, kw_only=True):
    """Today's Silence Budget."""

    tokens: int
    ceiling: int
    as_of: date


class Mute(Struct, frozen=True, kw_only=True):
    """A confirmed rule to suppress one channel of one app from `start` until `end`."""

    app: str
    channel: str
    start: datetime
    end: datetime


class Event(Struct, frozen=True, kw_only=True):
    """Something that the engine did, told to `on_event` callbacks after its commit."""

    name: str
    ts: datetime
    data: dict[str, Any]


class Failure(Struct, frozen=True, kw_only=True):
    """The signal at `index` in a batch, which `agent` could not take. It can be sent again."""

    index: int
    agent: str
    error: str


class Ingested(Struct, frozen=True, kw_only=True):
    """What became of a batch of signals. `paused` counts those that no agent saw because memory is paused.

    `erased` are those of the `duplicates` that the person or retention had erased.
    """

    accepted: int
    duplicates: int
    erased: int = 0
    paused: int = 0
    failures: tuple[Failure, ...]


class Imported(Struct, kw_only=True):
    """Counts of events. `failed` are those that an agent could not take, which the next import offers it again.

    `problems` names each file that could not be read, in whole or in part, with the cause.
    """

    added: int = 0
    duplicates: int = 0
    erased: int = 0  # among the duplicates
    left_out: int = 0
    failed: int = 0
    first: datetime | None = None
    last: datetime | None = None
    problems: tuple[str, ...] = ()
