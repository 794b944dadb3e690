"""Adds history to a store. The agents observe it and are never asked to propose, so nothing is decided."""

from collections.abc import Callable, Iterator
from datetime import datetime

from msgspec import Struct

from aura._engine import Engine
from aura._errors import InputError
from aura._exports.sorting import SortedEvents, decode
from aura._ingest import Checked, steers_engine
from aura._signals import SIGNAL_TYPES, Signal

SMALLEST_BATCH = 2000
LARGEST_BATCH_BYTES = 4 * 2**20

# A commit rewrites index pages all over the store, so time is linear only if their number does not grow.
_COMMITS = 40


class Imported(Struct):
    """Counts of events. `failed` are those that an agent could not take, which the next import offers it again."""

    added: int = 0
    duplicates: int = 0
    left_out: int = 0
    failed: int = 0
    first: datetime | None = None
    last: datetime | None = None


def import_events(
    engine: Engine, events: SortedEvents, now: datetime | None, on_progress: Callable[[int], None]
) -> Imported:
    """Each batch commits with the record of its signals, so an import that was cut off can simply be run again."""
    imported = Imported(duplicates=events.repeats)
    for batch in _batches(events):
        history = Checked(event for event in batch if event.type in SIGNAL_TYPES and not steers_engine(event))
        imported.left_out += len(batch) - len(history)
        if history:
            result = engine.ingest(history, now=now)
            if result.paused:
                raise InputError("memory is paused, so nothing can be added; run `aura memory resume` and try again")
            imported.added += result.accepted
            imported.duplicates += result.duplicates
            imported.failed += len({failure.index for failure in result.failures})
            imported.first = imported.first or history[0].ts.astimezone(engine.tz)
            imported.last = history[-1].ts.astimezone(engine.tz)
        on_progress(len(batch))
    return imported


def _batches(events: SortedEvents) -> Iterator[list[Signal]]:
    batch, size, most = [], 0, max(SMALLEST_BATCH, events.count // _COMMITS)
    for event in events.as_json():
        batch.append(decode(event))
        size += len(event)
        if len(batch) == most or size >= LARGEST_BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch
