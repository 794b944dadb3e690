"""Reads the files of `replay` and `read`, and says what was in each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from aura._exports import Export, guess_zone, read_all
from aura._plugins.contract import ReadOptions, Unreadable
from aura._signals import Signal
from aura.cli.output import Progress, notice
from aura.cli.text import counted

NAMED = 5  # faults that are named before the rest are only counted


@dataclass
class _Findings:
    types: Counter[str] = field(default_factory=Counter)
    unreadable: list[Unreadable] = field(default_factory=list)


def zone_named_by(exports: Sequence[Export]) -> str | None:
    if zone := guess_zone(exports):
        notice(f"Using the time zone {zone}, as found in the input; --tz chooses another.")
    return zone


def read_events(exports: Sequence[Export], options: ReadOptions) -> tuple[list[Signal], list[str]]:
    """Every readable event in time order, and the labels of the files whose faults should fail the command."""
    events: list[Signal] = []
    findings = {id(export): _Findings() for export in exports}
    with Progress("Reading records") as progress:
        for export, record in read_all(exports, options):
            if isinstance(record, Unreadable):
                findings[id(export)].unreadable.append(record)
            else:
                findings[id(export)].types[record.type] += 1
                events.append(record)
            progress.advance()
    faulty = []
    whole = options.start is None and options.end is None  # a range may select nothing from a sound file
    for export in exports:
        found = findings[id(export)]
        _report(export, found)
        if any(record.is_error for record in found.unreadable) or (whole and found.unreadable and not found.types):
            faulty.append(export.label)
    return sorted(events, key=lambda event: event.ts.timestamp()), faulty


def _report(export: Export, found: _Findings) -> None:
    events = ", ".join(f"{count:,} {name}" for name, count in found.types.most_common())
    total = counted(found.types.total(), f"{next(iter(found.types))} event" if len(found.types) == 1 else "event")
    details = f" ({events})" if len(found.types) > 1 else ""
    skipped = f"; {counted(len(found.unreadable), 'record')} could not be read" if found.unreadable else ""
    notice(f"{export.label} ({export.format}): {total}{details}{skipped}")
    for record in sorted(found.unreadable, key=lambda record: not record.is_error)[:NAMED]:
        notice(f"  {export.label}, {record.where}: {record.reason}")
    if len(found.unreadable) > NAMED:
        notice(f"  and {len(found.unreadable) - NAMED:,} more")
