"""Finds bursts in one conversation's messages, in whatever order they arrive."""

from bisect import bisect_left, bisect_right, insort
from datetime import datetime, timedelta

from msgspec import Struct

from aura_agents.comms.messages import Message

SIZE = 20
WINDOW = timedelta(minutes=10)
QUIET = timedelta(minutes=5)


class Burst(Struct, kw_only=True):
    """As published. Where messages name no channel, `direct` is set and `channel` is the sender's keyed hash."""

    id: str
    conversation: str
    app: str
    channel: str
    direct: bool
    start: datetime
    last: datetime
    count: int
    actionable: int

    @property
    def end(self) -> datetime:
        return self.last + QUIET


class _Run(Struct):
    """A burst, and the times of its first messages, which tell whether a late one began it."""

    burst: Burst
    opening: list[datetime]


class Activity(Struct):
    """One conversation's recent bursts, and the time and actionability of each message outside them."""

    runs: list[_Run] = []
    loose: list[tuple[datetime, bool]] = []

    def add(self, message: Message, number: int) -> None:
        """`number` is unique to the message, and names the burst that it completes."""
        ts, is_actionable, loose = message.ts, message.intent == "ACTIONABLE", self.loose
        burst = self.runs[-1].burst if self.runs else None
        is_after_bursts = burst is None or ts - burst.last >= QUIET
        # Two short cuts for messages that come in order: the last burst goes on, or all is quiet.
        if burst and not is_after_bursts and burst.last <= ts and (not loose or loose[-1][0] <= burst.start):
            burst.last = ts
            burst.count += 1
            burst.actionable += is_actionable
            return
        is_latest = not loose or loose[-1][0] <= ts
        insort(loose, (ts, is_actionable), len(loose) if loose and loose[-1][0] < ts else 0)
        if is_latest and is_after_bursts and (len(loose) < SIZE or ts - loose[-SIZE][0] > WINDOW):
            return
        self._absorb()
        if opening := self._find_opening(message.ts):
            burst = Burst(
                id=str(number),
                conversation=message.conversation,
                app=message.app,
                channel=message.channel or message.sender,
                direct=message.channel is None,
                start=opening[0],
                last=opening[1],
                count=0,
                actionable=0,
            )
            insort(self.runs, _Run(burst, []), key=lambda run: run.burst.start)
            self._absorb()

    def _find_opening(self, around: datetime) -> tuple[datetime, datetime] | None:
        """The first and last time of the earliest 20 messages in 10 minutes that begin outside any burst."""
        near = slice(bisect_left(self.loose, (around - WINDOW,)), bisect_right(self.loose, (around + WINDOW, True)))
        loose = [ts for ts, _ in self.loose[near]]
        times = sorted(loose + [ts for run in self.runs for ts in run.opening]) if loose else []
        for first, last in zip(times, times[SIZE - 1 :], strict=False):
            if last - first <= WINDOW and first in loose:
                return first, last
        return None

    def _absorb(self) -> None:
        """Moves into each burst the messages and the later bursts that fall before its end."""
        runs: list[_Run] = []
        for run in self.runs:
            if runs and run.burst.start < runs[-1].burst.end:
                _merge(runs[-1], run)
            else:
                runs.append(run)
            self._take_loose(runs[-1])
        self.runs = runs

    def _take_loose(self, run: _Run) -> None:
        burst = run.burst
        first = last = bisect_left(self.loose, (burst.start,))
        for ts, is_actionable in self.loose[first:]:
            if ts > burst.last:
                if ts - burst.last >= QUIET:
                    break
                burst.last = ts
            burst.count += 1
            burst.actionable += is_actionable
            last += 1
        if first < last:
            run.opening = sorted(run.opening + [ts for ts, _ in self.loose[first:last]])[:SIZE]
            del self.loose[first:last]


def _merge(run: _Run, later: _Run) -> None:
    burst, other = run.burst, later.burst
    burst.id = min(burst.id, other.id, key=int)  # cards may already go by the older name
    burst.last = max(burst.last, other.last)
    burst.count += other.count
    burst.actionable += other.actionable
    run.opening = sorted(run.opening + later.opening)[:SIZE]
