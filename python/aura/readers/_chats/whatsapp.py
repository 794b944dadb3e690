"""Reads the chats that WhatsApp exports on Android and iOS."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path

import aura
from aura.readers._chats.files import ChatFile, is_chat, open_chats
from aura.readers._chats.lines import find_entries
from aura.readers._chats.stamps import visible
from aura.readers._records import Ids, is_selected

_APP = "com.whatsapp"
_USUAL_DISORDER = timedelta(minutes=5)


class WhatsAppReader:
    name = "WhatsApp chat"

    def recognises(self, path: Path, head: bytes) -> bool:
        return is_chat(path, head)

    def read(self, path: Path, options: aura.ReadOptions) -> Iterator[aura.Signal | aura.Unreadable]:
        for chat in open_chats(path):
            for item in _messages(chat, options):
                if isinstance(item, aura.Unreadable) or is_selected(item, options):
                    yield item


def _messages(chat: ChatFile, options: aura.ReadOptions) -> Iterator[aura.Notification | aura.Unreadable]:
    entries = find_entries(chat.lines, chat.frame, options.date_order)
    first = entries[0][0]
    if above := [row for row in range(first.row) if visible(chat.lines[row]).strip()]:
        yield aura.Unreadable(f"line {above[0] + 1}", "it stands above the first message, and has no date")
    # On iOS the opening notice has the chat itself as its author.
    channel = chat.title or (first.author if first.is_notice else "") or chat.stem or WhatsAppReader.name
    ends = [entry.row for entry, _ in entries[1:]] + [len(chat.lines)]
    ids, ts = Ids("wa"), None
    for (entry, moment), end in zip(entries, ends, strict=True):
        if entry.is_notice:
            continue
        if moment is None:
            yield aura.Unreadable(f"line {entry.row + 1}", "its date or time does not exist")
            continue
        text = "\n".join(visible(line).rstrip() for line in [entry.text, *chat.lines[entry.row + 1 : end]]).strip()
        ts = _in_zone(moment, options.tz, ts)
        yield aura.Notification(
            ts=ts,
            id=ids.next(chat.title or "", moment.isoformat(), entry.author, *text.split()),
            app=_APP,
            sender=entry.author,
            text=text,
            channel=channel,
        )


def _in_zone(moment: datetime, zone: tzinfo, previous: datetime | None) -> datetime:
    """In the hour that a clock change repeats, a step back in time means the second pass."""
    first, second = (moment.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    is_second_pass = previous is not None and second > first and first + _USUAL_DISORDER < previous
    return (second if is_second_pass else first).astimezone(zone)
