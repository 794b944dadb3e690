"""The person's view of what Aura remembers, and their say over it."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Any

import msgspec
from msgspec import Struct

from aura import _native
from aura._agents.runner import Runner
from aura._api import wire
from aura._api.context import EdgeKind, NodeType
from aura._api.errors import InputError
from aura._engine.actions import Link

_Ids: Any = list[int] | None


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


class Memory:
    """`engine.memory`. Nodes are selected by every part that is given; a time range is [since, until)."""

    def __init__(self, _core: _native.Engine, _runner: Runner, _link: Link) -> None:
        self._core = _core
        self._runner = _runner
        self._link = _link

    def nodes(
        self,
        ids: Iterable[int] | None = None,
        *,
        type: NodeType | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        limit: int | None = None,
        now: datetime | None = None,
    ) -> list[StoredNode]:
        """The selected nodes, or the last `limit` of them, oldest first."""
        found = self._core.nodes(_selection(ids, type, since, until, limit), wire.millis(now))
        return msgspec.json.decode(found, type=list[StoredNode])

    def search(
        self,
        words: str,
        *,
        type: NodeType | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        limit: int | None = None,
        now: datetime | None = None,
    ) -> list[StoredNode]:
        """The selected nodes whose text has a word that begins with each of `words`, in any case, best first.

        With an embedding model, those whose summary or title means something like `words` follow, and the nearer
        are the better. Otherwise the newer are.
        """
        from aura._engine.search import word_test

        most = None if limit is None else wire.count(limit)
        matches = word_test(wire.text(words))
        nodes = self.nodes(type=type, since=since, until=until, now=now)
        matched = {node.id for node in nodes if matches(node.data)}
        nearest = self._link.receive(self._core.nearest(wire.text(words), wire.millis(now)), _Ids).value
        ranks = {id: rank for rank, id in enumerate(nearest or ())}
        found = [node for node in reversed(nodes) if node.id in matched or node.id in ranks]
        return sorted(found, key=lambda node: (node.id not in matched, ranks.get(node.id, len(ranks))))[:most]

    def edges(self, node_id: int, *, now: datetime | None = None) -> list[Edge]:
        """The edges from and to one node."""
        return msgspec.json.decode(self._core.edges(wire.count(node_id), wire.millis(now)), type=list[Edge])

    def counters(self, *, now: datetime | None = None) -> list[DailyCounter]:
        """The daily counters, which outlive the traces that they count."""
        return msgspec.json.decode(self._core.counters(wire.millis(now)), type=list[DailyCounter])

    def export(self, *, now: datetime | None = None) -> dict[str, Any]:
        """Everything but the audit log, the signals' hashes and embeddings, unredacted, as plain JSON values."""
        return msgspec.json.decode(self._core.export_memory(wire.millis(now)), type=dict[str, Any])

    def delete(
        self,
        ids: Iterable[int] | None = None,
        *,
        type: NodeType | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        now: datetime | None = None,
    ) -> Erased:
        """Erases the selected nodes for good, with the decisions that name them and their agents' working state.

        The type `Trace`, or a time range alone, selects decisions too.
        """
        if (ids, type, since, until) == (None, None, None, None):
            raise InputError("say what to delete: node ids, a type or a time range")
        # An agent in mid-turn would write back what it had read.
        answer = self._runner.locked(self._core.erase, _selection(ids, type, since, until), wire.millis(now))
        return self._link.receive(answer, Erased).value

    def purge(self, *, now: datetime | None = None) -> dict[str, int]:
        """Applies the retention settings at once. Returns how much of each type was erased."""
        answer = self._runner.locked(self._core.purge, wire.millis(now))
        return self._link.receive(answer, dict[str, dict[str, int]]).value["counts"]


def _selection(
    ids: Iterable[int] | None,
    type: str | None,
    since: datetime | None,
    until: datetime | None,
    limit: int | None = None,
) -> bytes:
    if isinstance(ids, str) or not isinstance(ids, Iterable | None):
        raise InputError("`ids` must be a list of node ids")
    start, end = wire.millis(since, "since"), wire.millis(until, "until")
    if start is not None and end is not None and start > end:  # or a deletion would seem to have worked
        raise InputError("`since` is after `until`")
    picked = None if ids is None else list(ids)
    return wire.encode({"ids": picked, "type": type, "since": start, "until": end, "limit": limit})
