"""Sorts a chat's lines into messages, notices, and lines that only continue or are quoted in a message."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import aura
from aura.readers._chats.dates import moment_of, settle_order
from aura.readers._chats.stamps import Frame, Stamp, split_stamp, visible

_LATEST_DELIVERY = timedelta(days=1)
_LONGEST_QUOTATION = 100
_APP_MARK = "\u200e"
_AUTHOR = re.compile(r"(.{1,100}?):(?:\s|$)")
_QUOTE = re.compile('["\u201c\u201d\u201e\u00ab\u00bb\u300c\u300d]')
_UNQUOTED_NOTICE = re.compile(r"\b(?:changed|created) (?:the |this )?(?:group|subject)\b")
# What iOS writes for something that a person sent: a file, a place, a poll, or a message since deleted.
_PLACEHOLDER = re.compile(
    r"<.+>|https?://|^\w+ ?:$|\b(?:omitted|weggelassen|weggelaten|omitid[oa]|ocultad[oa]|omess[oa]|omise?|absente?)$"
    r"|^(?:This message was deleted|You deleted this message)"
)


class Entry(NamedTuple):
    """A line that starts with a stamp. `text` is the rest of that line alone."""

    row: int
    stamp: Stamp
    author: str
    text: str
    is_notice: bool


def find_entries(lines: Sequence[str], frame: Frame, date_order: str | None) -> list[tuple[Entry, datetime | None]]:
    """The lines that start a message or a notice, with their times; None for a time that cannot be."""
    entries = list(_stamped(lines, frame))
    shape = Counter(entry.stamp.shape for entry in entries).most_common(1)[0][0]
    own = [entry for entry in entries if entry.stamp.shape == shape]
    unknown = [entry for entry in own if entry.stamp.hour is None]
    if len(unknown) * 4 > len(own):
        raise aura.InputError(
            f"line {unknown[0].row + 1}: the word beside the time is not a known form of am or pm;"
            " set the phone to a 24-hour clock and export the chat again"
        )
    messages = [entry.stamp for entry in own if not entry.is_notice]
    order = settle_order([entry.stamp for entry in own], messages, date_order)
    timed = [(entry, moment_of(entry.stamp, order)) for entry in entries]
    if not any(moment for _, moment in timed):
        raise aura.InputError("none of its dates can be read; set the phone to the Gregorian calendar and export again")
    return list(_without_quotations(timed, {entry.row for entry in own}))


def _stamped(lines: Sequence[str], frame: Frame) -> Iterator[Entry]:
    for row, line in enumerate(lines):
        if found := split_stamp(line, frame):
            stamp, rest = found
            author, text = _split_author(rest)
            is_notice = not author or (frame != "dash" and _is_ios_notice(line, author, text))
            yield Entry(row, stamp, author, text, is_notice)


def _split_author(rest: str) -> tuple[str, str]:
    found = _AUTHOR.match(rest)
    if found is None:
        return "", rest
    author, text = " ".join(visible(found[1]).split()), rest[found.end() :]
    # The colon may only be part of a group's name, which a notice puts in quotation marks.
    is_in_quotes = len(_QUOTE.findall(author)) % 2 == 1 and _QUOTE.search(text) and not author.endswith('"')
    if is_in_quotes or _UNQUOTED_NOTICE.search(author):
        return "", rest
    return author.removeprefix("~ "), text


def _is_ios_notice(line: str, author: str, text: str) -> bool:
    """The app marks all its own words. A line that stands for media is marked before its stamp as well."""
    words = visible(text).strip()
    if not text.startswith(_APP_MARK) or _PLACEHOLDER.search(words[:200]):
        return False
    names_author = re.search(rf"(?<!\w){re.escape(author)}(?!\w)", words) is not None
    return not line.startswith(_APP_MARK) or names_author or "end-to-end" in words


def _without_quotations(
    timed: Sequence[tuple[Entry, datetime | None]], own_rows: set[int]
) -> Iterator[tuple[Entry, datetime | None]]:
    """Pasted lines give themselves away by a stamp that is out of place in time.

    One in another phone's spelling must fit between its neighbours. One in this phone's spelling is pasted only if it
    is older than a late delivery could be, and the chat then takes up where it left off.
    """
    last: datetime | None = None

    def times_after(place: int) -> Iterator[datetime]:
        following = timed[place + 1 : place + 1 + _LONGEST_QUOTATION]
        return (moment for entry, moment in following if moment and entry.row in own_rows)

    for place, (entry, moment) in enumerate(timed):
        if moment is None or entry.is_notice:
            if entry.row in own_rows:
                yield entry, moment
            continue
        if entry.row in own_rows:
            is_pasted = last and moment < last - _LATEST_DELIVERY and max(times_after(place), default=moment) >= last
        else:
            is_pasted = not (last or moment) <= moment <= next(times_after(place), moment)
        if not is_pasted:
            last = moment
            yield entry, moment
