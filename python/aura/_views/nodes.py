"""Memory's nodes: in the order in which to list them, and each in few words."""

from datetime import datetime

import msgspec

from aura._engine import Engine
from aura._memory import StoredNode
from aura._plugins.context import NodeType

_GIST_CHARS = 60


def nodes_of(
    engine: Engine, words: str = "", *, type: NodeType | None = None, limit: int, now: datetime | None = None
) -> list[StoredNode]:
    """The newest first or, where a model has ranked a search for `words`, the best first."""
    if not words:
        return engine.memory.nodes(type=type, limit=limit, now=now)[::-1]
    found, is_ranked = engine.memory._search(words, type=type, since=None, until=None, now=now)
    return (found if is_ranked else found[::-1])[:limit]


def gist_of(node: StoredNode) -> dict[str, str]:
    """The fields that have a value, each cut short. A node with none gives its key."""
    values = {name: written(value) for name, value in node.data.items() if value is not None} or {"key": node.key}
    return {name: text if len(text) <= _GIST_CHARS else f"{text[:_GIST_CHARS]}..." for name, text in values.items()}


def written(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
