"""Adds history to a store. The agents observe it and are never asked to propose, so nothing is decided."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta, tzinfo
from pathlib import Path

from msgspec.structs import replace

from aura._api.batches import Checked
from aura._api.contract import ReadOptions
from aura._api.errors import InputError
from aura._api.selection import instant
from aura._api.signals import TYPE_NAMES, Signal, steers_engine
from aura._api.types import Imported, Ingested
from aura._importer.sorting import SortedEvents
from aura._importer.walk import find_exports

Ingest = Callable[[Checked], Ingested]

SMALLEST_BATCH = 2000
LARGEST_BATCH_BYTES = 4 * 2**20

# A commit rewrites index pages all over the store, so time is linear only if their number does not grow.
_COMMITS = 40
_SERIES_AHEAD = timedelta(days=366)
_NAMED = 5
_log = logging.getLogger("aura")


def import_files(
    paths: Iterable[str | os.PathLike[str]],
    options: ReadOptions | None,
    ingest: Ingest,
    *,
    zone: tzinfo,
    home: Path | None,
    now: datetime | None,
    check: Callable[..., None],
) -> Imported:
    """Reads, sorts and ingests the exports."""
    events, problems = read_files(paths, options, zone=zone, home=home, now=now, check=check, checks_each_record=False)
    for problem in problems[:_NAMED]:
        _log.warning("Not imported: %s", problem)
    if len(problems) > _NAMED:
        _log.warning("Not imported: all or part of %d more files", len(problems) - _NAMED)
    return replace(import_events(events, ingest, zone, check), problems=tuple(problems))


def read_files(
    paths: Iterable[str | os.PathLike[str]],
    options: ReadOptions | None,
    *,
    zone: tzinfo,
    home: Path | None,
    now: datetime | None,
    check: Callable[..., None],
    checks_each_record: bool = True,
) -> tuple[SortedEvents, list[str]]:
    """The exports' events, and what could not be read.

    `check` may raise a `BaseException`. It is called for each file and each block of bytes, which is enough to cancel
    by. A caller that must give way to a decision within milliseconds also needs `checks_each_record`.
    """
    if isinstance(paths, str | os.PathLike):
        raise InputError("`paths` must be a list of paths")
    if not isinstance(options, ReadOptions | None):
        raise InputError("`options` must be an aura.ReadOptions")
    options = for_history(options or ReadOptions(tz=zone), now)
    whole = [Path(path).absolute() for path in paths]
    found = find_exports(whole, check, lenient=True, home=home, names_columns=bool(options.columns))
    problems = [f"{file.label}: {file.problem}" for file in found.skipped if file.is_error or file.label == file.given]
    events = SortedEvents()
    for export in found.exports:
        faults = 0
        try:
            for record in export.read(options, check):
                if checks_each_record:
                    check()
                if isinstance(record, Signal):
                    events.add(record, newest_only=export.expands_series)
                elif record.is_error and (faults := faults + 1) == 1:
                    problems.append(f"{export.label}, {record.where}: {record.reason}")
        except InputError as error:
            problems.append(str(error))
    events.finish()
    return events, problems


def for_history(options: ReadOptions, now: datetime | None) -> ReadOptions:
    """The options with which to read a year of each endless series, and what was called off."""
    today = (now or datetime.now(options.tz)).astimezone(options.tz).date()
    horizon = options.horizon or instant(today + _SERIES_AHEAD, options.tz)
    return replace(options, horizon=horizon, cancellations=True)


def import_events(events: SortedEvents, ingest: Ingest, zone: tzinfo, on_progress: Callable[[int], None]) -> Imported:
    """Ingests the events in batches. Each commits with the record of its signals, so a cut import can be run again."""
    imported = Imported(duplicates=events.repeats)
    for batch in _batches(events):
        history = Checked(event for event in batch if type(event) in TYPE_NAMES and not steers_engine(event))
        imported.left_out += len(batch) - len(history)
        if history:
            result = ingest(history)
            if result.paused:
                raise InputError("memory is paused, so nothing can be added; run `aura memory resume` and try again")
            imported.added += result.accepted
            imported.duplicates += result.duplicates
            imported.erased += result.erased
            imported.failed += len({failure.index for failure in result.failures})
            imported.first = imported.first or history[0].ts.astimezone(zone)
            imported.last = history[-1].ts.astimezone(zone)
        on_progress(len(batch))
    return imported


def _batches(events: SortedEvents) -> Iterator[list[Signal]]:
    batch, size, most = [], 0, max(SMALLEST_BATCH, events.count // _COMMITS)
    for event, event_size in events.with_sizes():
        batch.append(event)
        size += event_size
        if len(batch) == most or size >= LARGEST_BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch
