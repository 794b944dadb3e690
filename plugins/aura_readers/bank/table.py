"""Splits a statement's text into cells, whatever its separator and however loosely it is quoted."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

import aura

SEPARATORS = (",", ";", "\t", "|", "~")
LONGEST_LINE = 16 * 1024

_MOST_LINES_IN_RECORD = 16
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'(.*)""")  # from a spreadsheet's guessing


def records(stream: TextIO, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record with its line number. A quote that is never closed does not swallow the rows after it."""
    lines, ahead, number = _lines(stream), deque[str](), 1
    while True:
        ahead.extend(islice(lines, _MOST_LINES_IN_RECORD - len(ahead)))
        if not ahead:
            return
        cells, used = _split(ahead, separator)
        yield number, [_clean(cell) for cell in cells]
        number += used
        for _ in range(used):
            ahead.popleft()


def _lines(stream: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: stream.readline(LONGEST_LINE + 1), ""), 1):
        if len(line) > LONGEST_LINE:
            raise aura.InputError(f"line {number} is over {LONGEST_LINE:,} characters long, which no statement's is")
        yield _INVISIBLE.sub("", line).replace("~|~", "|")


def _split(lines: deque[str], separator: str) -> tuple[list[str], int]:
    """The first record's cells, and how many lines it takes."""
    if '"' not in lines[0]:
        return lines[0].split(separator), 1
    strict = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return next(strict), strict.line_num
    except csv.Error:
        line = lines[0].rstrip()
        if line.count('"') % 2:
            return [cell.strip().strip('"') for cell in line.split(separator)], 1
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True)), 1


def _clean(cell: str) -> str:
    cell = " ".join(cell.split())
    if cell.startswith(("=", "'")) and (match := _KEPT_AS_TEXT.fullmatch(cell)):
        return (match[1] or match[2] or "").strip()
    return cell
