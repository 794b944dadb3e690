"""What `engine.audit`, `engine.memory` and `engine.learning` return."""

from datetime import date, datetime
from typing import Any

from msgspec import Struct

from aura._api.context import EdgeKind
from aura._api.types import NodeType


class Verification(Struct, frozen=True, kw_only=True):
    """`problem` names the first fault. `uncovered` counts the rows that the checkpoint, if any, does not pin."""

    ok: bool
    rows: int
    traces: int
    uncovered: int
    problem: str | None


class DailyRoot(Struct, frozen=True, kw_only=True):
    """The Merkle root over the first `size` rows, which reach to the end of `date`, and the same as a checkpoint."""

    date: date
    size: int
    root: str
    checkpoint: str


class StoredNode(Struct, frozen=True, kw_only=True):
    """A node, with the agent that wrote it and the id that edges go by."""

    id: int
    agent: str
    type: NodeType
    key: str
    ts: datetime
    data: dict[str, Any]


class Edge(Struct, frozen=True, kw_only=True):
    source: int
    kind: EdgeKind
    target: int


class DailyCounter(Struct, frozen=True, kw_only=True):
    """One day's cards of one kind, or its silences as `do_nothing`. Accepted means useful or confirmed."""

    date: date
    kind: str
    count: int
    accept_rate: float
    dismiss_rate: float


class Erased(Struct, frozen=True, kw_only=True):
    nodes: int
    traces: int


class Lesson(Struct, frozen=True, kw_only=True):
    """`correction` is added to the values that `agent` states for `kind`. `answers` counts its evidence by sort.

    `notes` say in plain words what the agent has learned for itself, which is already in the values that it states.
    """

    agent: str
    kind: str
    correction: float
    per_day: float
    answers: dict[str, int]
    notes: tuple[str, ...] = ()
