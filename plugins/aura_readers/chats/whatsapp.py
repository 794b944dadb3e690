"""Reads the chats that WhatsApp exports on Android and iOS."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import aura
from aura.readers import head_of
from aura_readers.chats.files import LONGEST_MESSAGE, TOO_LONG, chat_in, frame_in, lines_of, name_of, title_of
from aura_readers.chats.lines import APP_MARK, MESSAGE_WORD, Entry, Splitter
from aura_readers.chats.quotations import without_quotations
from aura_readers.chats.stamps import visible
from aura_readers.chats.survey import UNKNOWN_WORD, survey
from aura_readers.records import Ids, Me, is_in_range, words_of

_APP = "com.whatsapp"
_IOS_MEDIA = f"{APP_MARK}["
_USUAL_DISORDER = timedelta(minutes=5)
_EDITED = re.compile(
    rf"\s<(?=[^<>]{{0,30}}(?:{MESSAGE_WORD}))[^<>.]{{0,30}}"
    r"(?:ed[iy]t|bearbeit|modifi|bewerkt|düzenl|измен|تعديل|एडिट|編集|[编編][辑輯])[^<>.]{0,30}\.?>$",
    re.IGNORECASE,
)
_MEDIA = re.compile(r"<[^<>\n]{1,80}>$|[^\n]{1,200}\.\w{2,4} \([^()\n]{1,40}\)$", re.MULTILINE)


class WhatsAppReader:
    name = "WhatsApp chat"
    checks_signals = True

    def recognises(self, path: aura.File, head: bytes) -> bool:
        return frame_in(head) is not None if head else path.is_dir() and chat_in(path) is not None

    def read(self, path: aura.File, options: aura.ReadOptions) -> Iterator[aura.Signal | aura.Unreadable]:
        file = chat_in(path) if path.is_dir() else path
        head = head_of(file) if file else b""
        frame = frame_in(head)
        if file is None or frame is None:
            raise aura.InputError("it does not start as a WhatsApp chat does")
        title = title_of(file)
        splitter = Splitter(frame, title, has_crlf=b"\r\n" in head)
        spelling = survey(lines_of(file), splitter, options.date_order)
        ids, me, channel, ts = Ids("wa"), Me(options.me), title, None
        for entry in without_quotations(splitter.entries(lines_of(file)), spelling, options.tz):
            # On iOS the opening notice has the chat itself as its author.
            channel = channel or (entry.author if entry.is_notice else "") or name_of(file) or self.name
            if entry.is_notice:
                continue
            if entry.moment is None or entry.size > LONGEST_MESSAGE:
                yield aura.Unreadable(f"line {entry.row}", _fault(entry))
                continue
            ts, text, outgoing = _in_order(entry.moment, ts), _text(entry), entry.author in me
            clock = f"{ts.toordinal()} {ts.hour} {ts.minute} {ts.second}"
            event_id = ids.next(title or "", clock, entry.author, *(() if _is_media(entry, text) else words_of(text)))
            if is_in_range(ts, options):
                sender = channel if outgoing else entry.author
                yield aura.Notification(
                    ts=ts, id=event_id, app=_APP, sender=sender, text=text, channel=channel, outgoing=outgoing
                )
        if splitter.first_row_above:
            yield aura.Unreadable(
                f"line {splitter.first_row_above}", "it stands above the first message, and has no date"
            )


def _fault(entry: Entry) -> str:
    if entry.moment:
        return TOO_LONG
    return UNKNOWN_WORD if entry.stamp.hour is None else "its date or time does not exist"


def _text(entry: Entry) -> str:
    text = visible(entry.text.rstrip()).strip()
    if entry.more:
        text = "\n".join([text, *(visible(line).rstrip() for line in entry.more)]).strip()
    return _EDITED.sub("", text) if text.endswith(">") else text


def _is_media(entry: Entry, text: str) -> bool:
    """Exports with and without media word these differently, so their words stay out of the id."""
    return entry.line.startswith(_IOS_MEDIA) or (("<" in text or "(" in text) and _MEDIA.match(text) is not None)


def _in_order(moment: datetime, previous: datetime | None) -> datetime:
    """In the hour that a clock change repeats, a step back in time means the second pass."""
    if previous is None or (moment >= previous and not previous.fold):
        return moment
    second = moment.replace(fold=1)
    is_repeated = second.timestamp() > moment.timestamp()
    return second if is_repeated and moment.astimezone(UTC) + _USUAL_DISORDER < previous.astimezone(UTC) else moment
