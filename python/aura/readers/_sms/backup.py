"""Reads the XML of the Android app SMS Backup & Restore."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path

import aura
from aura.readers import _xml
from aura.readers._records import Ids, is_selected
from aura.readers._text import head_text, open_text

_BOUNDARY = re.compile(r"<(?:sms|mms|/?smses)[\s/>]")
_RECORD = re.compile(r"<(sms|mms)[\s/>]")
_ROOT_END = re.compile(r"</smses\s*>|<smses[^<>]*/>")
_RECEIVED = "1"
_FROM = "137"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EPOCH_TIME = re.compile(r"[1-9][0-9]{8,12}")
_MOST_DIGITS_IN_SECONDS = 10
_BREAK = re.compile("\r\n?|[\v\f\x85]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f]")


class SmsBackupReader:
    name = "SMS backup"

    def recognises(self, path: Path, head: bytes) -> bool:
        return _xml.root_name(head_text(head)) == "smses"

    def read(self, path: Path, options: aura.ReadOptions) -> Iterator[aura.Signal | aura.Unreadable]:
        ids, count, line, is_whole = Ids("sms"), 0, 1, False
        broken: aura.Unreadable | None = None  # held back, as the last one may only be where the file was cut
        with open_text(path) as stream:
            for line, piece in _xml.pieces(stream, _BOUNDARY):
                if broken:
                    yield broken
                broken, is_whole = None, _ROOT_END.match(piece) is not None
                if not _RECORD.match(piece):
                    continue
                count += 1
                try:
                    message = _message(piece, ids, options)
                except ValueError as error:
                    broken = aura.Unreadable(f"line {line}, message {count}", str(error))
                    continue
                if message and is_selected(message, options):
                    yield message
        if not is_whole:
            yield aura.Unreadable(f"line {line}", "the backup is cut short; copy it from the phone again", True)


def _message(piece: str, ids: Ids, options: aura.ReadOptions) -> aura.Sms | None:
    """None for what was not received, and for an MMS with no text."""
    if len(piece) >= _xml.LONGEST_PIECE:
        raise ValueError(f"it is longer than {_xml.LONGEST_PIECE // 2**20} MiB")
    fields, is_mms = _xml.attributes(piece), piece.startswith("<mms")
    box_field = "msg_box" if is_mms else "type"
    box = _field(fields, box_field).strip()
    if not box.isdecimal():
        raise ValueError(f"it has no `{box_field}` to say whether it was received")
    if box != _RECEIVED:
        return None
    sender, text = _mms_content(piece, fields) if is_mms else (_field(fields, "address"), _field(fields, "body"))
    if not text:
        if is_mms:
            return None
        raise ValueError("it has no `body`")
    ts, sender = _time(_field(fields, "date").strip()), sender.strip()
    return aura.Sms(ts=ts.astimezone(options.tz), id=ids.next(ts.isoformat(), sender, text), sender=sender, text=text)


def _mms_content(piece: str, fields: Mapping[str, str]) -> tuple[str, str]:
    if "</mms" not in piece and not piece.rstrip().endswith("/>"):
        raise ValueError("its XML is broken")
    parts = [part for part in _xml.children(piece, "part") if _field(part, "ct").lower().startswith("text/plain")]
    senders = [_field(party, "address") for party in _xml.children(piece, "addr") if _field(party, "type") == _FROM]
    # In a group, `address` lists every member.
    sender = next(filter(None, senders), _field(fields, "address"))
    return sender, "\n".join(text for part in parts if (text := _field(part, "text")))


def _field(fields: Mapping[str, str], name: str) -> str:
    text = _xml.value(fields.get(name, '""'))
    return "" if text == "null" else _CONTROL.sub("", _BREAK.sub("\n", unicodedata.normalize("NFKC", text)))


def _time(text: str) -> datetime:
    if not _EPOCH_TIME.fullmatch(text):
        raise ValueError("its `date` is not a time in milliseconds since 1970")
    # Android keeps an MMS's time in seconds, and some backups leave it so.
    return _EPOCH + timedelta(milliseconds=int(text) * (1000 if len(text) <= _MOST_DIGITS_IN_SECONDS else 1))
