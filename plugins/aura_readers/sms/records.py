"""What both SMS backups have in common: the columns of Android's message store."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta

import aura
from aura_readers.json_stream import DECODER, text_of
from aura_readers.records import Ids, digest, is_in_range

Row = Callable[[str], str]  # gives a column's text, or "" if it is absent

_RECEIVED = "1"
_FROM = "137"
_OWN_NUMBER = "insert-address-token"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECOND, _MILLISECOND = timedelta(seconds=1), timedelta(milliseconds=1)
_EPOCH_TIME = re.compile(r"[1-9][0-9]{8,12}")
_MOST_DIGITS_IN_SECONDS = 10
_BREAK = re.compile("\r\n?|[\v\f\x85]")
# NFKC would make further digits of a fraction, a power or a footnote's mark.
_AFTER_A_NUMBER = re.compile(r"(?<=\d)(?=[\xb2\xb3\xb9\xbc-\xbe\u2070\u2074-\u2079\u2150-\u215e\u2460-\u2473])")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f]")


class Inbox:
    """Gives None for what was not received or not asked for, and raises `ValueError` for a faulty record.

    One message has the same id in either app's backup.
    """

    def __init__(self, options: aura.ReadOptions) -> None:
        self._options = options
        self._ids = Ids("sms")

    def sms(self, row: Row) -> aura.Sms | None:
        if not _was_received(row, "type"):
            return None
        if not (text := tidy(row("body"))):
            raise ValueError("it has no `body`")
        return self._message(row, row("address"), text)

    def mms(self, row: Row, parts: Iterable[Row], parties: Iterable[Row]) -> aura.Sms | None:
        """Also None if it has no text."""
        if not _was_received(row, "msg_box"):
            return None
        if not (text := "\n".join(filter(None, (tidy(text) for part in parts for text in _texts(part))))):
            return None
        # In a group, the row's own `address` lists every member.
        senders = (party("address") for party in parties if party("type") in (_FROM, ""))
        return self._message(
            row, next((each for each in senders if each not in ("", _OWN_NUMBER)), row("address")), text
        )

    def _message(self, row: Row, sender: str, text: str) -> aura.Sms | None:
        ts, sender = time_of(row("date")) or time_of(row("date_sent")), tidy(sender).strip()
        if ts is None:
            raise ValueError("its `date` is not a time in milliseconds since 1970")
        if not is_in_range(ts, self._options):
            return None
        event_id = self._ids.next(ts.isoformat(), sender, text)
        live_id = forwarded_id(time_of(row("date_sent")) or ts, sender, text)
        return aura.Sms(ts=ts.astimezone(self._options.tz), id=event_id, sender=sender, text=text, live_id=live_id)


def forwarded_id(sent: date, sender: str, text: str) -> str:
    return f"sms-{digest(sent.isoformat(), sender, text)}"


def _texts(part: Row) -> list[str]:
    """A business's RCS message may be one card or a row of them, with no plain text."""
    kind = part("ct").lower()
    if not kind.startswith("application/vnd.gsma.botmessage.") or not part("text"):
        return [part("text")] if kind.startswith("text/plain") else []
    try:
        message = DECODER.decode(part("text"))["message"]
        content = (message.get("generalPurposeCard") or message["generalPurposeCardCarousel"])["content"]
        cards = content if isinstance(content, list) else [content]
        return [text_of(card.get(key)) for card in cards for key in ("title", "description")]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError("its RCS card cannot be read") from None


def _was_received(row: Row, column: str) -> bool:
    box = row(column).strip()
    if not box.isdecimal():
        raise ValueError(f"it has no `{column}` to say whether it was received")
    return box == _RECEIVED


def tidy(text: str) -> str:
    if not unicodedata.is_normalized("NFKC", text):
        text = unicodedata.normalize("NFKC", _AFTER_A_NUMBER.sub(" ", text))
    return text if text.isprintable() else _CONTROL.sub("", _BREAK.sub("\n", text))


def time_of(text: str) -> datetime | None:
    """Android keeps an MMS's time in seconds and an SMS's in milliseconds, and backups do not all convert it."""
    if not _EPOCH_TIME.fullmatch(text := text.strip()):
        return None
    return _EPOCH + int(text) * (_SECOND if len(text) <= _MOST_DIGITS_IN_SECONDS else _MILLISECOND)
