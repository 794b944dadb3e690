"""A first pass over a chat, which learns how its phone spells dates."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import aura
from aura.readers._chats.dates import is_real, settle_order
from aura.readers._chats.lines import Entry, Splitter
from aura.readers._chats.stamps import Shape, Stamp

UNKNOWN_WORD = "the word beside the time is not a known am or pm; set the phone to a 24-hour clock and export again"

_MOST_SAMPLES = 100_000
_DATE_PART = re.compile(r"(?:\D*\d+){3}\D")


class Spelling(NamedTuple):
    shape: Shape
    order: str


class _Sample(NamedTuple):
    row: int
    stamp: Stamp
    is_notice: bool


def survey(lines: Iterable[str], splitter: Splitter, date_order: str | None) -> Spelling:
    samples = list(islice(_samples(lines, splitter), _MOST_SAMPLES))
    if not samples:
        raise aura.InputError("it does not start as a WhatsApp chat does")
    # A short chat can have more pasted lines than its own, but none of them comes first.
    shapes = Counter(sample.stamp.shape for sample in samples)
    shapes[samples[0].stamp.shape] *= 10
    shape = shapes.most_common(1)[0][0]
    own = [sample for sample in samples if sample.stamp.shape == shape]
    unknown = [sample for sample in own if sample.stamp.hour is None]
    if len(unknown) * 4 > len(own):
        raise aura.InputError(f"line {unknown[0].row}: {UNKNOWN_WORD}")
    stamps = [sample.stamp for sample in own]
    order = settle_order(stamps, [sample.stamp for sample in own if not sample.is_notice], date_order)
    if not any(is_real(stamp, order) for stamp in stamps):
        raise aura.InputError("none of its dates can be read; set the phone to the Gregorian calendar and export again")
    return Spelling(shape, order)


def _samples(lines: Iterable[str], splitter: Splitter) -> Iterator[_Sample]:
    """One for each run of messages, or of notices, with one date. Most lines need not be parsed."""
    same_date: tuple[str, ...] = ()
    last = None
    for row, line in enumerate(lines, 1):
        if line.startswith(same_date) or not (entry := splitter.entry(row, line)):
            continue
        same_date = _date_prefix(entry)
        if (run := (entry.stamp.fields, entry.stamp.shape, entry.is_notice)) != last:
            last = run
            yield _Sample(row, entry.stamp, entry.is_notice)


def _date_prefix(entry: Entry) -> tuple[str, ...]:
    found = None if entry.is_notice or entry.stamp.shape.time_first else _DATE_PART.match(entry.line)
    return (found[0],) if found else ()
