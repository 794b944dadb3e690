"""What goes to Rust and comes back, beside the public types."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any, Generic, Literal, TypeVar

import msgspec
from msgspec import Raw, Struct

from aura._api.context import Changes, Topic
from aura._api.types import Candidate, Event, PendingAction

_T = TypeVar("_T")

Receipt = Literal["accepted", "duplicate", "erased", "paused", "failed"]  # what became of one signal


class Turn(Struct, omit_defaults=True):
    """The result of calling one agent. A worker's candidates stay as JSON."""

    agent: str
    changes: Changes
    candidates: Sequence[Candidate | Raw] = []
    status: Literal["ok", "failed", "timed_out"] = "ok"
    error: str | None = None


class Observed(Struct, omit_defaults=True):
    """What came of a batch of signals outside the engine. Each number is a signal's place in the batch."""

    turns: Sequence[Turn]
    errors: Mapping[str, Mapping[int, str]]
    proposals: Sequence[tuple[int, datetime, Candidate]]
    resolves: Sequence[tuple[int, datetime, Topic]]
    dnd: Sequence[tuple[int, datetime, bool, datetime | None]]
    unlocks: Sequence[tuple[int, datetime]]
    messages: Sequence[int]
    agents_are_idle: bool = False


class Selection(Struct, frozen=True):
    """Nodes, by every part that is given."""

    ids: list[int] | None = None
    type: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    limit: int | None = None


class Purged(Struct, frozen=True):
    counts: dict[str, int]


class Granted(Struct, frozen=True):
    id: int
    tokens: int
    available: int


class Reply(Struct, Generic[_T], frozen=True):
    value: _T
    events: list[Event]
    intents: list[PendingAction]


@cache
def reply_decoder(shape: Any) -> Callable[[bytes], Reply[Any]]:
    return msgspec.json.Decoder(Reply[shape]).decode
