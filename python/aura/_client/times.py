"""Times as Rust takes them: milliseconds since the epoch."""

from datetime import UTC, datetime, timedelta

from aura._api import wire

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def millis(moment: datetime | None, name: str = "now") -> int | None:
    """A `now` of None leaves it to the engine to read the clock, which it does once it holds the write lock."""
    return None if moment is None else (wire.aware(moment, name) - _EPOCH) // _MILLISECOND


def from_millis(ms: int) -> datetime:
    return _EPOCH + ms * _MILLISECOND
