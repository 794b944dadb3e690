"""Memory's nodes in few words."""

import msgspec

from aura._api.records import StoredNode

_GIST_CHARS = 60


def gist_of(node: StoredNode) -> dict[str, str]:
    """The fields that have a value, each cut short. A node with none gives its key."""
    values = {name: written(value) for name, value in node.data.items() if value is not None} or {"key": node.key}
    return {name: shortened(text) for name, text in values.items()}


def shortened(text: str) -> str:
    return text if len(text) <= _GIST_CHARS else f"{text[:_GIST_CHARS]}..."


def written(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
