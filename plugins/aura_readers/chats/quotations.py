"""Puts pasted lines back in the message that quotes them. A stamp that is out of place in time gives them away."""

import logging
from collections import deque
from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo

from aura_readers.chats.dates import is_real, moment_of
from aura_readers.chats.lines import Entry
from aura_readers.chats.stamps import frame_of
from aura_readers.chats.survey import Spelling

_LATEST_DELIVERY = timedelta(days=1)
_LONGEST_WAIT = timedelta(days=30)  # for which WhatsApp keeps a message that it cannot deliver
_CLOCK_CHANGE = timedelta(hours=1)
_LONGEST_QUOTATION = 100
_log = logging.getLogger("aura")


def without_quotations(entries: Iterator[Entry], spelling: Spelling, zone: tzinfo) -> Iterator[Entry]:
    """The chat's own entries, each with its `moment` if there is such a time."""
    chat = _Chat(spelling)
    host, doubtful = None, list[int]()
    for entry in chat.walk(entries, zone):
        if host and chat.is_quoted(entry, host):
            if entry.stamp.shape == spelling.shape and not (entry.is_notice or entry.follows_soft_break):
                doubtful.append(entry.row)
            for line in (entry.line, *entry.more):
                host.extend(line)
            host.size += entry.size - len(entry.line) - sum(map(len, entry.more))
            continue
        if host:
            yield host
        host = entry
        if entry.moment and not entry.is_notice:
            chat.last = entry.moment
            chat.members.add(entry.author)
    if host:
        yield host
    if doubtful:
        notice = "A chat's line %d is out of place in time, and is read as pasted into the message above it (%d in all)"
        _log.warning(notice, doubtful[0], len(doubtful))


class _Chat:
    """What is known around one entry: who has written, when the last message came, and what comes next."""

    def __init__(self, spelling: Spelling) -> None:
        self._shape, self._order = spelling
        self._ahead: deque[Entry] = deque()
        self.members: set[str] = set()
        self.last: datetime | None = None

    def walk(self, entries: Iterator[Entry], zone: tzinfo) -> Iterator[Entry]:
        for entry in entries:
            entry.moment = moment_of(entry.stamp, self._order, zone)
            self._ahead.append(entry)
            if len(self._ahead) > _LONGEST_QUOTATION:
                yield self._ahead.popleft()
        while self._ahead:
            yield self._ahead.popleft()

    def is_quoted(self, entry: Entry, host: Entry) -> bool:
        moment, last = entry.moment, self.last
        if entry.stamp.shape != self._shape:  # it is another phone's, or this one's settings were changed
            return entry.is_notice or not moment or not (last or moment) <= moment <= next(self._times(), moment)
        if last is None or host.is_notice:
            return False
        is_member = entry.author in self.members
        if moment is None:
            return not is_member and is_real(entry.stamp, "mdy" if self._order == "dmy" else "dmy")
        if moment < last:
            return self._is_from_the_past(entry, host, last - moment, last)
        return not is_member and self._is_from_the_future(entry, moment, last)

    def _is_from_the_past(self, entry: Entry, host: Entry, age: timedelta, last: datetime) -> bool:
        """It may only have been delivered late, or begin another export that was appended to this one."""
        if entry.follows_soft_break or frame_of([host.text]):
            return True
        is_stranger = entry.author not in self.members and not self._writes_later(entry.author, last)
        is_introduced = any(line.rstrip().endswith(":") for line in (host.text, *host.more[-2:]))
        if age > _LATEST_DELIVERY:
            if not (is_stranger or is_introduced or host.more or age > _LONGEST_WAIT):
                return False
            ends_soon = len(self._ahead) < _LONGEST_QUOTATION
            return any(moment >= last for moment in self._times()) or (is_stranger and ends_soon)
        return is_stranger and age > _CLOCK_CHANGE and (is_introduced or entry.is_notice)

    def _is_from_the_future(self, entry: Entry, moment: datetime, last: datetime) -> bool:
        """Such as a line of a timetable. The chat's members then carry on from before it."""
        if entry.is_notice:
            resumed = next(self._times(), None)
        else:
            by_members = (each for each in self._ahead if each.author in self.members and self._is_own(each))
            resumed = next((each.moment for each in by_members), None)
        margin = _CLOCK_CHANGE if entry.is_notice else _LATEST_DELIVERY
        return resumed is not None and last <= resumed < moment - margin

    def _writes_later(self, author: str, since: datetime) -> bool:
        own = (each for each in self._ahead if each.author == author and self._is_own(each) and not each.is_notice)
        return any(each.moment and each.moment >= since for each in own)

    def _times(self) -> Iterator[datetime]:
        return (entry.moment for entry in self._ahead if entry.moment and self._is_own(entry))

    def _is_own(self, entry: Entry) -> bool:
        return entry.stamp.shape == self._shape
