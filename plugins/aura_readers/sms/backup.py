"""Reads the XML of the Android app SMS Backup & Restore."""

import re
from collections.abc import Iterator, Mapping

import aura
from aura.readers import head_of, head_text, open_text
from aura_readers import xml_scanner
from aura_readers.sms.records import Inbox, Row

_BOUNDARY = re.compile(r"<(?:sms|mms|/?smses)[\s/>]")
_RECORD = re.compile(r"<(sms|mms)[\s/>]")
_ROOT_END = re.compile(r"</smses\s*>|<smses[^<>]*/>")


class SmsBackupReader:
    name = "SMS backup"

    def recognises(self, path: aura.File, head: bytes) -> bool:
        return xml_scanner.root_name(head_text(head)) == "smses"

    def read(self, path: aura.File, options: aura.ReadOptions) -> Iterator[aura.Signal | aura.Unreadable]:
        xml_scanner.refuse_entities(head_text(head_of(path)))
        inbox, tags, count, line, is_whole = Inbox(options), xml_scanner.AlikeTags(), 0, 1, False
        broken: aura.Unreadable | None = None  # held back, as the last one may only be where the file was cut
        with open_text(path) as stream:
            for line, piece in xml_scanner.pieces(stream, _BOUNDARY):
                if broken:
                    yield broken
                broken, is_whole = None, _ROOT_END.match(piece) is not None
                if not _RECORD.match(piece):
                    continue
                count += 1
                try:
                    message = _message(piece, tags, inbox)
                except ValueError as error:
                    broken = aura.Unreadable(f"line {line}, message {count}", str(error))
                    continue
                if message:
                    yield message
        if not is_whole:
            yield aura.Unreadable(f"line {line}", "the backup is cut short; copy it from the phone again", True)


def _message(piece: str, tags: xml_scanner.AlikeTags, inbox: Inbox) -> aura.Sms | None:
    if len(piece) >= xml_scanner.LONGEST_PIECE:
        raise ValueError(f"it is longer than {xml_scanner.LONGEST_PIECE // 2**20} MiB")
    if piece.startswith("<sms"):
        return inbox.sms(_row(tags.attributes(piece)))
    row = _row(xml_scanner.attributes(piece))
    if "</mms" not in piece and not piece.rstrip().endswith("/>"):
        raise ValueError("its XML is broken")
    return inbox.mms(
        row, map(_row, xml_scanner.children(piece, "part")), map(_row, xml_scanner.children(piece, "addr"))
    )


def _row(attributes: Mapping[str, str]) -> Row:
    def column(name: str) -> str:
        text = xml_scanner.value(attributes.get(name, ""))
        return "" if text == "null" else text

    return column
