"""Reads the JSON that Telegram Desktop exports, for one chat or a whole account."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, tzinfo
from functools import lru_cache
from typing import Any

import aura
from aura.readers import head_of, head_text, open_text
from aura_readers.chats.files import LONGEST_MESSAGE, TOO_LONG
from aura_readers.json_stream import ARRAY, OBJECT, BrokenError, Cursor, Event, text_of
from aura_readers.records import Ids, Me, digest, is_in_range

_Object = dict[str, Any]

_APP = "org.telegram.messenger"
_CHAT_TYPE = r"personal_chat|bot_chat|saved_messages|(?:private|public)_(?:group|supergroup|channel)"
_SIGNS = re.compile(
    rf'"type"\s*:\s*"(?:{_CHAT_TYPE})"|"date_unixtime"\s*:|"about"\s*:\s*"[^"]*Telegram'
    r'|"chats"\s*:\s*\{\s*"(?:about|list)"|"personal_information"\s*:\s*\{\s*"user_id"'
    r'|"type"\s*:\s*"(?:message|service)"\s*,\s*"date"\s*:\s*"\d{4}-'
)
_WEB_PAGE = re.compile(r'<title>Exported Data</title>.*class="page_wrap"', re.DOTALL)
_CHAT_LISTS = ("chats", "left_chats", "list")
_DIRECT = ("personal_chat", "bot_chat")
_UNNAMED = {"saved_messages": "Saved Messages", "replies": "Replies", "verification_codes": "Verification Codes"}
_NOBODY = "Deleted Account"
_MEDIA = {
    "photo": "photo", "file": "file", "location_information": "location", "place_name": "location",
    "contact_information": "contact", "game_title": "game", "invoice_information": "invoice",
    "giveaway_information": "giveaway", "giveaway_results": "giveaway", "paid_stars_amount": "paid media",
}  # fmt: skip
_HEADED = {"poll": ("poll", "question"), "todo_list": ("checklist", "title")}
_DEEPEST = 32
_PEER = re.compile(r"(?:user)?(\d+)")
_AUTHORS_REMEMBERED = 256
_YEARS = range(1971, 2200)


class TelegramReader:
    name = "Telegram export"
    checks_signals = True

    def recognises(self, path: aura.File, head: bytes) -> bool:
        text = head_text(head)
        return bool(_SIGNS.search(text) if text.startswith("{") else text.startswith("<") and _WEB_PAGE.search(text))

    def read(self, path: aura.File, options: aura.ReadOptions) -> Iterator[aura.Signal | aura.Unreadable]:
        if head_text(head_of(path)).startswith("<"):
            raise aura.InputError("it is Telegram's HTML export; export again with the format set to JSON")
        account: _Object = {}
        whole_chats: list[_Object] = []
        count = 0
        with open_text(path) as stream:
            cursor = Cursor(stream)
            try:
                for number, details in enumerate(_chats(cursor, cursor.next(), account)):
                    if not details.keys() & {"name", "type"}:  # a tool has sorted the keys, so these come later
                        whole_chats = whole_chats or _read_ahead(path, account)
                        details = whole_chats[number]
                    chat = _Chat(details, account, options)
                    for row in map(cursor.value, cursor.items()):
                        count += 1
                        yield from chat.read(row, f"message {count}")
            except BrokenError as error:
                yield aura.Unreadable(f"message {count + 1}", str(error), is_error=True)


def _chats(cursor: Cursor, first: Event, account: _Object, depth: int = _DEEPEST) -> Iterator[_Object]:
    """Stops in each list of messages, for the caller to take, with the details of its chat so far."""
    if first not in (ARRAY, OBJECT) or not depth:
        cursor.skip(first)
    elif first == ARRAY:
        for item in cursor.items():
            yield from _chats(cursor, item, account, depth - 1)
    else:
        details: _Object = {}
        for key, value in cursor.members():
            if key == "messages" and value == ARRAY:
                yield details
            elif key in ("name", "type", "id"):
                details[key] = text_of(cursor.value(value))
            elif key == "personal_information" and value == OBJECT:
                account.update(cursor.value(value))
            elif key in _CHAT_LISTS:
                yield from _chats(cursor, value, account, depth - 1)
            else:
                cursor.skip(value)


def _read_ahead(path: aura.File, account: _Object) -> list[_Object]:
    """The details of every chat, from a pass that builds no message."""
    found = []
    with open_text(path) as stream, suppress(BrokenError):  # which the main pass will meet and report
        cursor = Cursor(stream)
        for details in _chats(cursor, cursor.next(), account):
            found.append(details)
            cursor.skip(ARRAY)
    return found


class _Chat:
    def __init__(self, details: Mapping[str, str], account: _Object, options: aura.ReadOptions) -> None:
        self._type, self._id = details.get("type", ""), details.get("id", "")
        self._name = details.get("name") or _UNNAMED.get(
            self._type, _NOBODY if self._type in _DIRECT else "Telegram chat"
        )
        self._own_id = text_of(account.get("user_id"))
        self._me, self._ids, self._options = Me(options.me), Ids("tg"), options
        self._is_own = lru_cache(maxsize=_AUTHORS_REMEMBERED)(self._is_from_me)

    def read(self, row: object, where: str) -> Iterator[aura.Notification | aura.Unreadable]:
        if not isinstance(row, dict):
            yield aura.Unreadable(where, "it is not a message")
        elif row.get("type") == "service":
            return
        elif (ts := _time(row, self._options.tz)) is None:
            is_withheld = row.get("type") == "unsupported"
            yield aura.Unreadable(where, "Telegram could not export it" if is_withheld else "it has no usable date")
        elif is_in_range(ts, self._options):
            message = self._message(row, ts)
            fits = max(len(message.text), len(message.sender), len(self._name)) <= LONGEST_MESSAGE
            yield message if fits else aura.Unreadable(where, TOO_LONG)

    def _message(self, row: _Object, ts: datetime) -> aura.Notification:
        author, text = text_of(row.get("from")), _text(row)
        seconds = str(round(ts.timestamp()))
        outgoing = self._is_own(author, text_of(row.get("from_id")))
        if outgoing or not author:
            author = _NOBODY if not outgoing and "from" in row and "group" in self._type else self._name
        if number := text_of(row.get("id")):  # which outlasts an edit
            event_id = f"tg-{digest(self._id or self._name, number, seconds)}"
        else:
            event_id = self._ids.next(self._name, seconds, author, text)
        return aura.Notification(
            ts=ts, id=event_id, app=_APP, sender=author, text=text, channel=self._name, outgoing=outgoing
        )

    def _is_from_me(self, author: str, peer: str) -> bool:
        if self._type == "saved_messages" or author in self._me:
            return True
        user = _PEER.fullmatch(peer)
        if user and self._own_id:
            return user[1] == self._own_id
        # A chat of two has the other's id and name.
        return bool(user and author and self._type in _DIRECT and user[1] != self._id and author != self._name)


def _time(row: _Object, zone: tzinfo) -> datetime | None:
    """Older exports have only `date`, which is on the exporting computer's clock."""
    try:
        if seconds := text_of(row.get("date_unixtime")):
            ts = datetime.fromtimestamp(int(seconds), zone)
        else:
            ts = datetime.fromisoformat(text_of(row.get("date")))
    except (ValueError, OverflowError, OSError):
        return None
    return None if ts.year not in _YEARS else ts if ts.tzinfo else ts.replace(tzinfo=zone)


def _text(row: _Object) -> str:
    """A message without words gets a placeholder, such as <photo>."""
    pieces = row.get("text") or row.get("text_entities")
    if text := (text_of(pieces) if isinstance(pieces, str) else _inline(pieces)).strip():
        return text
    if "rich_message" in row:
        return "\n".join(filter(None, map(str.strip, _lines(row["rich_message"])))) or "<rich message>"
    for key, (kind, heading) in _HEADED.items():
        if isinstance(found := row.get(key), dict):
            return f"<{kind}> {_inline(found.get(heading))}".strip()
    kind = text_of(row.get("media_type")) or next((name for key, name in _MEDIA.items() if key in row), "")
    return f"<{kind.replace('_', ' ')}> {text_of(row.get('sticker_emoji'))}".strip() if kind else ""


def _inline(text: object, depth: int = _DEEPEST) -> str:
    """Formatted text is a list of pieces, each of which may wrap more."""
    if isinstance(text, dict):
        text = text.get("text")
    if isinstance(text, list | dict) and depth:
        return "".join([_inline(piece, depth - 1) for piece in (text if isinstance(text, list) else [text])])
    return text_of(text)


def _lines(block: object, depth: int = _DEEPEST) -> Iterator[str]:
    """Those of a rich message: one for each paragraph, item of a list or row of a table."""
    if not (isinstance(block, dict) and depth):
        return
    yield from (_inline(block.get(key)) for key in ("title", "text", "formula"))
    for key in ("blocks", "items", "rows", "cells"):
        inner = block[key] if isinstance(block.get(key), list) else ()
        lines = [line for each in inner for line in _lines(each, depth - 1) if line]
        yield from [" ".join(lines)] if key == "cells" else lines
    yield _inline(block.get("caption"))
