"""The rows of a table, or the objects of a JSON list, each read apart from the others."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import msgspec

import aura
from aura.readers import head_text, open_text

LONGEST_LINE = 2**20
LARGEST_JSON = 24 * 2**20

Record = tuple[str, Mapping[str, Any] | None]  # where it is, and its fields unless it is broken
_T = TypeVar("_T")

_TITLE_LINES = 10
_SEPARATORS = "\t;,"
_KEY = re.compile(r'"(\w+)"\s*:')


def each(records: Iterable[Record], read: Callable[[Any], Iterable[_T]]) -> Iterator[_T | aura.Unreadable]:
    """What `read` makes of each record's fields, or why it could not."""
    for where, fields in records:
        try:
            if fields is None:
                raise ValueError("it is cut short or malformed")
            yield from read(fields)
        except KeyError as error:
            yield aura.Unreadable(where, f"it has no `{error.args[0]}`")
        except ValueError as error:
            yield aura.Unreadable(where, str(error))


def json_keys(head: bytes) -> frozenset[str]:
    """The keys near the start of a JSON list."""
    text = head_text(head[:8192])
    return frozenset(_KEY.findall(text) if text.startswith("[") else ())


def objects(file: aura.File) -> Iterator[Record]:
    with open_text(file) as stream:
        text = stream.read(LARGEST_JSON + 1)
    if len(text) > LARGEST_JSON:
        raise aura.InputError(f"it is larger than {LARGEST_JSON // 2**20} MiB, the limit for a health file in JSON")
    try:
        items = msgspec.json.decode(text.lstrip("\ufeff"), type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError):
        raise aura.InputError("its JSON is broken or cut short; download it again") from None
    decoder = msgspec.json.Decoder(dict[str, Any])
    for count, item in enumerate(items, 1):
        try:
            fields = decoder.decode(item)
        except (msgspec.DecodeError, RecursionError):
            fields = None
        yield f"record {count}", fields


def lines(file: aura.File) -> Iterator[str]:
    with open_text(file) as stream:
        for count, line in enumerate(iter(lambda: stream.readline(LONGEST_LINE + 1), ""), 1):
            if len(line) > LONGEST_LINE:
                raise aura.InputError(f"line {count} is longer than {LONGEST_LINE // 2**20} MiB")
            yield line.lstrip("\ufeff")


def separator_of(line: str) -> str:
    return next((mark for mark in _SEPARATORS if mark in line), ",")


def columns(line: str) -> list[str]:
    """In lower case, without quotes or Samsung's prefixes such as `com.samsung.health.sleep.`."""
    names = (name.strip(" \"'\n\ufeff").lower() for name in line.split(separator_of(line)))
    return [name.rpartition(".")[2] if name.startswith("com.samsung.") else name for name in names]


def first_lines(head: bytes) -> list[str]:
    """Where a header may stand."""
    return head_text(head[:8192]).split("\n", _TITLE_LINES)[:_TITLE_LINES]


def header(head: bytes, fits: Callable[[list[str]], object]) -> list[str]:
    """The first columns that fit, or none."""
    return next((names for line in first_lines(head) if fits(names := columns(line))), [])


def rows(file: aura.File, fits: Callable[[list[str]], object]) -> Iterator[Record]:
    """The rows under the first header that fits, without their empty cells."""
    rest = lines(file)
    above, line = next(((count, line) for count, line in enumerate(rest, 1) if fits(columns(line))), (0, ""))
    names = columns(line)
    reader = csv.reader(rest, delimiter=separator_of(line), skipinitialspace=True)
    try:
        for cells in reader:
            fields = {name: text for name, cell in zip(names, cells, strict=False) if (text := cell.strip())}
            if fields:
                yield f"line {above + reader.line_num}", fields
    except csv.Error:
        raise aura.InputError(f"line {above + reader.line_num}: a quote is never closed; export it again") from None
