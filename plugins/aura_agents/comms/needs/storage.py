"""Keeps what is learned in working state, with a copy in the memory graph.

State is quick to read, but lapses when it lies unchanged for as long as messages are kept. A `User` node does not, and
deleting one erases the state too. So state is read first, and the node only where the state has gone.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar
from zlib import crc32

import msgspec

import aura

_T = TypeVar("_T")
_DIGITS = "0123456789abcdef"
_SHARDS = len(_DIGITS)
_HASH_CHARS = 11


def key_of(text: str, ctx: aura.Context) -> str:
    """A short keyed hash, after a digit for its shard. The digit is the same in any store, so that replays agree."""
    return shard_of(text) + ctx.hash(text)[:_HASH_CHARS]


def shard_of(text: str) -> str:
    return _DIGITS[crc32(text.encode(errors="replace")) % _SHARDS]


def load_lasting(name: str, type: type[_T], ctx: aura.Context) -> _T | None:
    kept = ctx.load(name, type)
    if kept is None and (nodes := ctx.recall("User", key=name)):
        return msgspec.convert(nodes[0].data["kept"], type)
    return kept


def copy_to_memory(name: str, value: object, ctx: aura.Context) -> None:
    node, person = aura.Node("User", name, ctx.now, {"kept": value}), aura.Node("User", "learner", ctx.now)
    ctx.remember(node)
    ctx.remember(person)
    ctx.link(node, "confirmed_by_user", person)  # retention erases a User node that has no edge


class Table(Generic[_T]):
    """Bounded rows by `key_of`, for one call. It is stored in shards, so that a message rewrites little of it.

    A shard that is full drops the rows of the least `worth`. `shard_type` is `dict[str, ROW]`.
    """

    def __init__(
        self,
        name: str,
        shard_type: type[dict[str, _T]],
        ctx: aura.Context,
        *,
        most_rows: int,
        worth: Callable[[_T], Any],
        is_lasting: bool,
    ) -> None:
        self._name = name
        self._shard_type = shard_type
        self._ctx = ctx
        self._most_in_shard = most_rows // _SHARDS
        self._worth = worth
        self._is_lasting = is_lasting
        self._shards: dict[str, dict[str, _T]] = {}
        self._changed: set[str] = set()

    def get(self, key: str) -> _T | None:
        return self._shard(key[0]).get(key)

    def edit(self, key: str, blank: Callable[[], _T]) -> _T:
        """The row, made if there is none. Changes to it are saved."""
        shard = self._shard(key[0])
        self._changed.add(key[0])
        if key not in shard:
            shard[key] = blank()
        return shard[key]

    def rows(self) -> list[_T]:
        return [row for digit in _DIGITS for row in self._shard(digit).values()]

    def clear(self) -> None:
        for digit in _DIGITS:
            if self._shard(digit):
                self._shards[digit] = {}
                self._changed.add(digit)

    def save(self, *, with_copy: bool = False) -> None:
        for digit in sorted(self._changed):
            shard, name = self._shards[digit], f"{self._name}/{digit}"
            if len(shard) > self._most_in_shard:
                shard = dict(sorted(shard.items(), key=lambda item: self._worth(item[1]))[-self._most_in_shard :])
            self._ctx.save(name, shard)
            if with_copy:
                copy_to_memory(name, shard, self._ctx)

    def _shard(self, digit: str) -> dict[str, _T]:
        if digit not in self._shards:
            name, ctx = f"{self._name}/{digit}", self._ctx
            kept = load_lasting(name, self._shard_type, ctx) if self._is_lasting else ctx.load(name, self._shard_type)
            self._shards[digit] = kept or {}
        return self._shards[digit]
