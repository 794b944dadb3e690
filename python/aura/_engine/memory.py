"""The person's view of what Aura remembers, and their say over it."""

import sys
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any

import msgspec

from aura._api import wire
from aura._api.errors import InputError
from aura._api.records import DailyCounter, Edge, Erased, StoredNode
from aura._api.types import NodeType
from aura._client.client import Client
from aura._client.messages import Selection

_PIECE_BYTES = 256 * 1024


class Memory:
    """`engine.memory`. Nodes are selected by every part that is given; a time range is [since, until)."""

    def __init__(self, _client: Client) -> None:
        self._client = _client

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
        return self._client.nodes(Selection(_listed(ids), type, since, until, limit), now)

    def iter_nodes(
        self,
        *,
        type: NodeType | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        now: datetime | None = None,
    ) -> Iterator[StoredNode]:
        """As `nodes`, but it holds only a few at a time. One that is erased meanwhile may be left out."""
        return self._client.nodes_by_id(reversed(self._client.node_ids(Selection(None, type, since, until), now)))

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
        most = None if limit is None else min(wire.count(limit), sys.maxsize)
        return list(islice(self.iter_search(words, type=type, since=since, until=until, now=now), most))

    def iter_search(
        self,
        words: str,
        *,
        type: NodeType | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        now: datetime | None = None,
    ) -> Iterator[StoredNode]:
        """As `search`, but it holds only a few nodes at a time, and reads no further than it is asked."""
        from aura._engine.search import best_first, word_test

        matches = word_test(wire.text(words))
        newest = self._client.node_ids(Selection(None, type, since, until), now)
        return best_first(newest, self._client.nearest(words, now), self._client.nodes_by_id, matches)

    def edges(self, node_id: int, *, now: datetime | None = None) -> list[Edge]:
        """The edges from and to one node."""
        return self._client.edges(node_id, now)

    def counters(self, *, now: datetime | None = None) -> list[DailyCounter]:
        """The daily counters, which outlive the traces that they count."""
        return self._client.counters(now)

    def export(self, *, now: datetime | None = None) -> dict[str, Any]:
        """Everything but the audit log, the signals' hashes and embeddings, unredacted, as plain JSON values."""
        return msgspec.json.decode(b"".join(self._client.export_memory(sys.maxsize, now)), type=dict[str, Any])

    def iter_export(self, *, now: datetime | None = None) -> Iterator[bytes]:
        """The text of `export` as JSON, in pieces to write one after another, so that any size takes little memory.

        The store is free between pieces, so what changes meanwhile may be in some of its lists and not in others.
        """
        return self._client.export_memory(_PIECE_BYTES, now)

    def delete(
        self,
        ids: Iterable[int] | None = None,
        *,
        type: NodeType | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        now: datetime | None = None,
    ) -> Erased:
        """Erases the selected nodes for good, with the decisions that drew on them and their agents' working state.

        The type `Trace`, or a time range alone, selects decisions too.
        """
        if (ids, type, since, until) == (None, None, None, None):
            raise InputError("say what to delete: node ids, a type or a time range")
        # An agent in mid-turn would write back what it had read.
        return self._client.with_agents_locked(self._client.erase, Selection(_listed(ids), type, since, until), now)

    def purge(self, *, now: datetime | None = None) -> dict[str, int]:
        """Applies the retention settings at once. Returns how much of each type was erased."""
        return self._client.with_agents_locked(self._client.purge, now).counts


def _listed(ids: Iterable[int] | None) -> list[int] | None:
    if isinstance(ids, str) or not isinstance(ids, Iterable | None):
        raise InputError("`ids` must be a list of node ids")
    return None if ids is None else list(ids)
