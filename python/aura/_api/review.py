"""What `engine.review` returns: past cards, what was held back, days' figures, and signs of breakage."""

from datetime import date, datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from aura._api.types import CandidateState, Card, CardOutcome, TapAction

_Count = Annotated[int, Meta(ge=0, le=2**32 - 1)]


class CardRecord(Struct, frozen=True, kw_only=True):
    """A card, and what has become of it. `answer_by` is set while it waits for consent.

    `lapsed` says that a host fetched it, and did not acknowledge it in time. `over` says that it was resolved.
    `unsettled` says that it was shown and has neither ended nor been answered, though it may have expired.
    """

    card: Card
    scheduled: bool
    undelivered: bool
    lapsed: bool = False
    over: bool = False
    outcome: CardOutcome
    taps: tuple[TapAction, ...]
    answer_by: datetime | None
    unsettled: bool = False


class _Proposed(Struct, frozen=True, kw_only=True):
    candidate_id: str
    agent: str
    kind: str
    title: str
    value: float
    ts: datetime


class Withheld(_Proposed, frozen=True, kw_only=True):
    """A candidate that did not reach the person. `score` and `needed` are its and `do_nothing`'s when it lost."""

    expires: datetime
    state: CandidateState
    reason_code: str | None
    trace_id: str | None
    score: float | None
    needed: float | None
    rule: str | None = None


class HeldRecord(Struct, frozen=True, kw_only=True):
    """A candidate that has not reached the person, as they would have seen it.

    `worth` is its value as learning corrects it, and `count` how often its topic has come `since` then. `over` says
    that it was resolved or withdrawn, and `missed` that the person said that they wanted it. `rule` names their rule
    that holds it.
    """

    candidate_id: str
    agent: str
    kind: str
    title: str
    body: str
    source: str | None
    topic: str | None
    url: str | None
    ts: datetime
    state: CandidateState
    reason_code: str | None
    trace_id: str | None
    worth: float
    urgent: bool
    over: bool
    count: int
    since: datetime
    missed: bool
    rule: str | None = None


class Current(Struct, frozen=True, kw_only=True):
    """`cards` interrupted, and they and the `silent` ones are newest first. `scheduled` is soonest first.

    `held` has the best of `held_count`, best first. `unacknowledged` names the listed cards that are still pending.
    """

    cards: tuple[CardRecord, ...]
    silent: tuple[CardRecord, ...]
    scheduled: tuple[CardRecord, ...]
    unacknowledged: tuple[str, ...]
    held: tuple[HeldRecord, ...]
    held_count: int


class Outlook(Struct, frozen=True, array_like=True):
    """How long a candidate is held. `until` is None if time alone will not release it, and `expires` while paused."""

    until: datetime | None
    expires: datetime | None


class Difference(_Proposed, frozen=True, kw_only=True):
    """A candidate that fares differently. `reason_code` and `rule` hold it back on the side where it is not shown."""

    shown_before: datetime | None
    shown_after: datetime | None
    reason_code: str | None
    rule: str | None = None


class WhatIf(Struct, frozen=True, kw_only=True):
    """The stored candidates, replayed under today's settings and under others. Silent cards are not counted."""

    candidates: int
    cards_before: int
    cards_after: int
    differences: tuple[Difference, ...]


class Source(Struct, frozen=True, kw_only=True):
    """One type of signal. It is `quiet` after twice its longest pause of the last two months."""

    name: str
    last: datetime
    usual_pause_days: int
    quiet: bool


class FailingAgent(Struct, frozen=True, kw_only=True):
    """An agent whose last turn at `stage` went wrong."""

    agent: str
    stage: Literal["observe", "propose"]
    status: Literal["failed", "timed_out"]
    since: datetime
    error: str | None


class Undelivered(Struct, frozen=True, kw_only=True):
    """A card of the last week that the host could not show, or never fetched."""

    card_id: str
    kinds: tuple[str, ...]
    ts: datetime


class DownConnection(Struct, frozen=True, kw_only=True):
    """A connection whose last try failed, and the cause."""

    name: str
    since: datetime
    error: str


class UnwelcomeSource(Struct, frozen=True, kw_only=True):
    """A source whose last urgent cards were all dismissed. The setting `urgent.NAME` takes the right away."""

    name: str
    dismissed: int


class Checkup(Struct, frozen=True, kw_only=True):
    """Whether silence might be hiding a breakage."""

    sources: tuple[Source, ...]
    failing_agents: tuple[FailingAgent, ...]
    undelivered: tuple[Undelivered, ...]
    model_errors: tuple[str, ...]
    unwelcome_sources: tuple[UnwelcomeSource, ...] = ()
    down_connections: tuple[DownConnection, ...] = ()
    missing_train_from: str | None = None

    @property
    def ok(self) -> bool:
        faults = self.failing_agents or self.undelivered or self.model_errors or self.down_connections
        return not (faults or self.missing_train_from or any(source.quiet for source in self.sources))


class Tally(Struct, frozen=True, kw_only=True):
    """One agent's candidates, its cards that interrupted, the taps on those, and what shadow mode kept back.

    `urgent` counts those of the `cards` that were.
    """

    proposed: _Count = 0
    cards: _Count = 0
    useful: _Count = 0
    dismissed: _Count = 0
    shadowed: _Count = 0
    urgent: _Count = 0


class SourceTally(Struct, frozen=True, kw_only=True):
    """What one source sent through the host, repeats included, and its cards that interrupted."""

    arrivals: _Count
    cards: _Count


class Day(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One day's figures. `tokens_left` is None until the day has ended.

    `messages` counts mail, chat and SMS, and `repeats` the host's offers that were folded into another. The names of
    `sources` are the only content, and each is known only while it is a sender or one of its candidates is on record.
    """

    date: date
    tokens_left: _Count | None
    ceiling: _Count
    silences: dict[str, _Count]
    agents: dict[str, Tally]
    messages: _Count = 0
    repeats: _Count = 0
    sources: dict[str, SourceTally] = {}
