"""Reads the JSON of the Android app SMS Import / Export: a message a line, or before version 2, one array."""

import re
from collections.abc import Iterator
from typing import Any

import aura
from aura.readers import head_of, head_text, open_text
from aura_readers.json_stream import ARRAY, DECODER, LONGEST_VALUE, BrokenError, Cursor, text_of
from aura_readers.sms.records import Inbox, Row

_FILE = "messages.ndjson"
_BESIDE_IT = {_FILE, "data", "__MACOSX"}
# The keys of the first record, up to any value that is nested.
_FIRST_RECORD = re.compile(r'\[?\s*\{(?:[^"{}\[]++|"(?:[^"\\]++|\\.)*+")*+')
_KEY = re.compile(r'"(\w+)"\s*:')
_OWN_KEYS = frozenset(["msg_box", "__parts", "__sender_address", "__recipient_addresses", "__display_name"])
_SMS_KEYS = frozenset(["address", "body", "date", "date_sent", "thread_id"])
_MMS_KEYS = frozenset(["msg_box", "m_type", "__parts", "parts"])


class SmsImportExportReader:
    name = "SMS Import / Export backup"

    def recognises(self, path: aura.File, head: bytes) -> bool:
        if not head and path.is_dir():  # claimed whole, so that attachments are not taken for exports
            names = {entry.name for entry in path.iterdir() if not entry.name.startswith(".")}
            return _FILE in names and names <= _BESIDE_IT and self.recognises(file := _file(path), head_of(file))
        first = _FIRST_RECORD.match(head_text(head))
        keys = set(_KEY.findall(first[0])) if first else set()
        is_message = bool(keys & _OWN_KEYS) or len(keys & _SMS_KEYS) >= 3 or (path.name == _FILE and bool(first))
        return is_message and not keys & {"ts", "duration"}  # an event, or the app's call log

    def read(self, path: aura.File, options: aura.ReadOptions) -> Iterator[aura.Signal | aura.Unreadable]:
        file, inbox = _file(path) if path.is_dir() else path, Inbox(options)
        for item in _array(file) if head_text(head_of(file)).startswith("[") else _lines(file):
            if not isinstance(item, tuple):
                yield item
                continue
            try:
                if message := _message(item[1], inbox):
                    yield message
            except ValueError as error:
                yield aura.Unreadable(item[0], str(error))


def _file(folder: aura.File) -> aura.File:
    return next(entry for entry in folder.iterdir() if entry.name == _FILE)


def _lines(file: aura.File) -> Iterator[tuple[str, Any] | aura.Unreadable]:
    with open_text(file, newline="\n") as stream:
        for number, line in enumerate(iter(lambda: stream.readline(LONGEST_VALUE), ""), 1):
            if len(line) == LONGEST_VALUE:
                while line and not line.endswith("\n"):
                    line = stream.readline(LONGEST_VALUE)
                yield aura.Unreadable(f"line {number}", f"it is longer than {LONGEST_VALUE // 2**20} MiB")
            elif line.strip():
                yield _decoded(number, line)


def _decoded(number: int, line: str) -> tuple[str, Any] | aura.Unreadable:
    try:
        return f"line {number}", DECODER.decode(line.strip().lstrip("\ufeff"))
    except (ValueError, RecursionError):
        if line.endswith("\n"):
            return aura.Unreadable(f"line {number}", "its JSON is broken")
        return aura.Unreadable(f"line {number}", "the backup is cut short; copy it from the phone again", is_error=True)


def _array(file: aura.File) -> Iterator[tuple[str, Any] | aura.Unreadable]:
    with open_text(file) as stream:
        cursor, count = Cursor(stream), 0
        try:
            for count, first in enumerate(cursor.items() if cursor.next() == ARRAY else (), 1):
                yield f"record {count}", cursor.value(first)
        except BrokenError as error:
            yield aura.Unreadable(f"record {max(count, 1)}", str(error), is_error=True)


def _message(record: object, inbox: Inbox) -> aura.Sms | None:
    if not isinstance(record, dict):
        raise ValueError("it is not a message")
    if "body" in record or _MMS_KEYS.isdisjoint(record):
        return inbox.sms(_row(record))
    return inbox.mms(_row(record), _rows(record, "parts"), _rows(record, "sender_address"))


def _row(record: dict[str, object]) -> Row:
    return lambda column: text_of(record.get(column))


def _rows(record: dict[str, object], name: str) -> list[Row]:
    found = record.get(f"__{name}") or record.get(name)
    return [_row(each) for each in (found if isinstance(found, list) else [found]) if isinstance(each, dict)]
