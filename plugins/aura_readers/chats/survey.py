"""A first pass over a chat, which learns how its phone spells dates."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import aura
from aura_readers.chats.dates import is_real, settle_order
from aura_readers.chats.lines import Entry, Splitter
from aura_readers.chats.stamps import Shape, Stamp

UNKNOWN_WORD = "the word beside the time is not a known am or pm; set the phone to a 24-hour clock and export again"

_MOST_SAMPLES = 100_000
_LEADING_DATE = re.compile(r"((?:\D*\d+){3}\D)")
_DATE_AFTER_TIME = {  # by whether the time has seconds
    False: re.compile(r"(?:\D*\d++){2}\D*?((?:\D\d++\D*?){3}\D)"),
    True: re.compile(r"(?:\D*\d++){3}\D*?((?:\D\d++\D*?){3}\D)"),
}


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
    date, end, last = "", 0, None
    for row, line in enumerate(lines, 1):
        if (date and date in line[:end]) or not (entry := splitter.entry(row, line)):
            continue
        date, end = ("", 0) if entry.is_notice else _written_date(entry)
        if (run := (entry.stamp.fields, entry.stamp.shape, entry.is_notice)) != last:
            last = run
            yield _Sample(row, entry.stamp, entry.is_notice)


def _written_date(entry: Entry) -> tuple[str, int]:
    """With what bounds it, so that it is no part of another date; and where in the line it ends."""
    shape = entry.stamp.shape
    found = (_DATE_AFTER_TIME[shape.has_seconds] if shape.time_first else _LEADING_DATE).match(entry.line)
    return (found[1], found.end()) if found else ("", 0)
