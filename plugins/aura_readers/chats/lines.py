"""Groups a chat's lines into messages and notices."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache

from msgspec import Struct

from aura_readers.chats.files import LONGEST_MESSAGE
from aura_readers.chats.stamps import FRAMES, Frame, Stamp, StampParser, visible

APP_MARK = "\u200e"
MESSAGE_WORD = "messag|mensaje|mensagem|nachricht|bericht|pesan|mesaj|сообщение|wiadomość|मैसेज|رسالة|メッセージ|[消訊]息"

_AUTHOR = r"([^:\n]{1,100}+|.{1,100}?):(?:\s|$)"  # the first choice only saves time
_QUOTE = re.compile('["\u201c\u201d\u201e\u00ab\u00bb\u300c\u300d]')
_NO_QUOTE = re.compile(r'(?<=[\u05d0-\u05ea])"(?=[\u05d0-\u05ea]\b)|^[^"]*\d"(?= )')  # Hebrew abbreviations, and inches
_SINGLE_QUOTE = re.compile(r"['\u2018\u2019\u203a](?!\w)")
_OPEN_SINGLE_QUOTE = re.compile(rf"\s['\u2018\u201a\u2039](?!t |.*{_SINGLE_QUOTE.pattern})")
_NOTICE_WORDS = re.compile(
    r"\b(?:changed|created|pinned|deleted) (?:the |this |their |your |a )?(?:group|subject|community|phone|message)\b"
    r"|end-to-end encrypt|security code|\b(?:added|removed) you\b|^You (?:added|removed|blocked|were)\b"
)
_OPENING_NOTICE = "Messages and calls are end-to-end encrypted."
_MOST_WORDS_IN_A_NAME = 10
_NAMES_REMEMBERED = 1024
_NO_NAME = "Unnamed"  # a person can take an invisible character for a name
# What iOS marks though a person sent it: a file, a place, a poll, a mention or a number.
_PLACEHOLDER = re.compile(
    r"<[^<>]+\.\w{2,5}[^<>]*>$|^<.+>$|^(?:[^\s:]++ ?){1,3}: https?://|^\w+ ?:$|^[A-Z]{4,} ?: |^@|^\+\d[\d ()-]+$"
    r"|\b(?:omitted|weggelassen|weggelaten|omitid[oa]|ocultad[oa]|omess[oa]|omise?|absente?|utesluten|utelatt|udeladt"
    r"|pominięt[aoy]|disertakan|dahil edilmedi|отсутствует|опущен\w?)$|(?:略去|省略|忽略|생략됨)$"
    r"|^Waiting for this message|\bview once\b|^live location shared"
)
_MESSAGE = re.compile(MESSAGE_WORD)
_DELETED = re.compile(r"delet|elimin|apag|supprim|gelöscht|verwijderd|hapus|sil[di]|удал|usun|डिलीट|حذف|削除|[删刪]除")


class Entry(Struct, gc=False):
    """A line that starts with a stamp, and the lines that continue it. `text` is the rest of that first line.

    `follows_soft_break` marks a line that comes after LF in a file whose messages end in CRLF.
    """

    row: int
    line: str
    stamp: Stamp
    author: str
    text: str
    is_notice: bool
    follows_soft_break: bool
    more: list[str]
    size: int
    moment: datetime | None = None

    def extend(self, line: str) -> None:
        self.size += len(line)
        if self.size <= LONGEST_MESSAGE:
            self.more.append(line)


class Splitter:
    """`title` is the chat's name, if known. On iOS it stands as the author of notices, and may hold a colon."""

    def __init__(self, frame: Frame, title: str | None, *, has_crlf: bool) -> None:
        self._match_start = re.compile(f"{FRAMES[frame].pattern}(?:{_AUTHOR})?").match
        self._is_ios = frame != "dash"
        self._stamps = StampParser()
        self._author = lru_cache(maxsize=_NAMES_REMEMBERED)(_author)
        self._title = title
        self._has_crlf = has_crlf
        self.first_row_above: int | None = None

    def entries(self, lines: Iterable[str]) -> Iterator[Entry]:
        current, previous = None, ""
        for row, line in enumerate(lines, 1):
            if entry := self.entry(row, line):
                if current:
                    entry.follows_soft_break = self._has_crlf and not previous.endswith("\r\n")
                    yield current
                current = entry
            elif current:
                current.extend(line)
            elif self.first_row_above is None and visible(line).strip():
                self.first_row_above = row
            previous = line
        if current:
            yield current

    def entry(self, row: int, line: str) -> Entry | None:
        found = self._match_start(line)
        if found is None:
            return None
        (when, written), text = found.groups(), line[found.end() :]
        if (stamp := self._stamps.parse(when)) is None:
            return None
        author, closing_quote = self._author(written) if written else ("", None)
        # The colon may only be part of a group's name, which a notice puts in quotation marks.
        if written and (not author or (closing_quote and closing_quote.search(text))):
            author, text = "", line[found.start(2) :]
        is_notice = not author or text.startswith(_OPENING_NOTICE)
        if self._is_ios and APP_MARK in line and APP_MARK in (rest := line[found.start(2) :] if written else text):
            name, mark, words = rest.partition(f": {APP_MARK}")
            if mark and (name == self._title or (row == 1 and "end-to-end" in words)):
                self._title = name
                author, text = _name(name) or author, APP_MARK + words
            is_notice = is_notice or _is_ios_notice(line, author, text)
        return Entry(row, line, stamp, author, text, is_notice, False, [], len(line))


def _author(written: str) -> tuple[str, re.Pattern[str] | None]:
    name = _name(written)
    return name, _closing_quote(name)


def _name(written: str) -> str:
    """Empty if it is a sentence of a notice."""
    words = visible(written).split()
    name = " ".join(words).removeprefix("~ ") or _NO_NAME
    return "" if len(words) > _MOST_WORDS_IN_A_NAME or _NOTICE_WORDS.search(name) else name


def _closing_quote(author: str) -> re.Pattern[str] | None:
    """What would close the quotation that `author` leaves open, if it does."""
    # Without those marks too, since one of them may close a quotation.
    is_open = all(len(_QUOTE.findall(name)) % 2 for name in (author, _NO_QUOTE.sub("", author)))
    if is_open and not author.endswith('"'):
        return _QUOTE
    return _SINGLE_QUOTE if _OPEN_SINGLE_QUOTE.search(author) else None


def _is_ios_notice(line: str, author: str, text: str) -> bool:
    """The app marks all its own words. A line that stands for media is marked before its stamp as well."""
    if not text.lstrip("\u200f").startswith(APP_MARK):
        return False
    words = visible(text[:400]).strip()
    if _PLACEHOLDER.search(words):
        return False
    if re.search(rf"(?<!\w){re.escape(author)}(?!\w)", words) or "end-to-end" in words:
        return True
    return not line.startswith(APP_MARK) and not (_MESSAGE.search(words.lower()) and _DELETED.search(words.lower()))
