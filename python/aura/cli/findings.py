"""Says on stderr what was found, what was skipped and why. A Takeout's thousands of files take a few lines."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

from aura._api.contract import Unreadable
from aura._api.errors import InputError
from aura._api.signals import Signal
from aura._importer import Export, Found, Skipped
from aura._importer.unknown import ENCRYPTED
from aura._views.words import counted
from aura.cli.output import notice

_NAMED = 5  # files or faults of one sort that are named before the rest are only counted

_T = TypeVar("_T")


@dataclass
class _Tally:
    types: Counter[str] = field(default_factory=Counter)
    unreadable: int = 0
    errors: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)


class Findings:
    def __init__(self, found: Found) -> None:
        self._tallies = {export: _Tally() for export in found.exports}
        self._skipped = found.skipped
        self._refused: dict[Export, str] = {}

    def add(self, export: Export, record: Signal | Unreadable) -> None:
        tally = self._tallies[export]
        if isinstance(record, Signal):
            tally.types[record.type] += 1
            return
        tally.unreadable += 1
        faults = tally.errors if record.is_error else tally.others
        if len(faults) < _NAMED:
            faults.append(f"{export.label}, {record.where}: {record.reason}")

    def refuse(self, export: Export, error: InputError) -> None:
        self._refused[export] = str(error)

    def show(self, repeats: int) -> None:
        read = (export for export, found in self._tallies.items() if found.types or export not in self._refused)
        for exports in _grouped(read, lambda export: (export.given, export.format)):
            if len(exports) > _NAMED:
                self._show(f"{exports[0].given}, {counted(len(exports), 'file')}", exports)
            else:
                for export in exports:
                    self._show(export.label, [export])
        for files in _grouped(self._skipped, lambda file: (file.given, file.problem)):
            _show_skipped(files)
        for problem in islice(self._refused.values(), _NAMED):
            notice(problem)
        if len(self._refused) > _NAMED:
            notice(f"and {counted(len(self._refused) - _NAMED, 'more file')} could not be read")
        if repeats:
            notice(f"{counted(repeats, 'repeated event')} left out")

    def faulty(self, *, is_whole: bool) -> list[str]:
        """The given paths that should fail the command. Unless `is_whole`, a range may have left a sound file empty."""
        faulty = [export.given for export in self._refused] + [file.given for file in self._skipped if file.is_error]
        with_exports = {export.given for export in self._tallies}
        locked = (file.given for file in self._skipped if file.problem == ENCRYPTED)
        faulty += [given for given in locked if given not in with_exports]
        for exports in _grouped(self._tallies, lambda export: export.given):
            found = self._sum(exports)
            if found.errors or (is_whole and found.unreadable and not found.types):
                faulty.append(exports[0].given)
        return list(dict.fromkeys(faulty))

    def _sum(self, exports: Sequence[Export]) -> _Tally:
        total = _Tally()
        for found in (self._tallies[export] for export in exports):
            total.types += found.types
            total.unreadable += found.unreadable
            total.errors += found.errors
            total.others += found.others
        return total

    def _show(self, label: str, exports: Sequence[Export]) -> None:
        found = self._sum(exports)
        types = ", ".join(f"{count:,} {name}" for name, count in found.types.most_common())
        total = counted(found.types.total(), f"{next(iter(found.types))} event" if len(found.types) == 1 else "event")
        details = f" ({types})" if len(found.types) > 1 else ""
        skipped = f"; {counted(found.unreadable, 'record')} could not be read" if found.unreadable else ""
        notice(f"{label} ({exports[0].format}): {total}{details}{skipped}")
        for fault in [*found.errors, *found.others][:_NAMED]:
            notice(f"  {fault}")
        if found.unreadable > _NAMED:
            notice(f"  and {found.unreadable - _NAMED:,} more")


def _show_skipped(files: Sequence[Skipped]) -> None:
    if len(files) == 1:
        notice(f"{files[0].label} is skipped: {files[0].problem}")
        return
    notice(f"{files[0].given}: {len(files):,} files are skipped ({files[0].problem})")
    for file in files[:_NAMED]:
        notice(f"  {file.label}")
    if len(files) > _NAMED:
        notice(f"  and {len(files) - _NAMED:,} more")


def _grouped(items: Iterable[_T], key: Callable[[_T], Hashable]) -> Iterable[list[_T]]:
    groups: defaultdict[Hashable, list[_T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups.values()
