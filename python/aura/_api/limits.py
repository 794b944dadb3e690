"""Limits on signals. They lie far above real use, and are there so that a mistake is refused quickly."""

from collections.abc import Mapping

from aura._api.errors import InputError

EVENT_CHARS = 8 * 1024 * 1024
EVENT_VALUES = 100_000
EVENT_DEPTH = 32
BATCH_SIGNALS = 100_000
LINE_BYTES = 16 * 2**20


def check_event(fields: Mapping[str, object]) -> None:
    """Stops at the first limit passed, so even an endless or circular value costs little."""
    chars, values = 0, 0
    unvisited: list[tuple[object, int]] = [(value, 0) for value in fields.values()]
    while unvisited:
        value, depth = unvisited.pop()
        if isinstance(value, str | bytes):
            chars += len(value)
        elif isinstance(value, Mapping | list | tuple | set | frozenset):
            values += len(value)
            if depth >= EVENT_DEPTH:
                raise InputError(f"the event is nested deeper than {EVENT_DEPTH} levels")
            if values > EVENT_VALUES:
                raise InputError(f"the event holds more than {EVENT_VALUES:,} values")
            inner = [*value, *value.values()] if isinstance(value, Mapping) else value
            unvisited += [(item, depth + 1) for item in inner]
        if chars > EVENT_CHARS:
            raise InputError(f"the event is longer than {EVENT_CHARS:,} characters")
