"""Runs signals through an engine on a simulated clock, as if it decided after each instant and at each timer."""

import heapq
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import groupby, islice, takewhile
from typing import Any, NamedTuple

from aura._api.batches import Checked
from aura._api.errors import InputError, NotFoundError
from aura._api.limits import BATCH_SIGNALS
from aura._api.replay_events import Clock, React
from aura._api.signals import Signal, localised
from aura._api.times import next_midnight
from aura._api.types import Card, Event, Ingested, TapAction
from aura._engine.engine import Engine
from aura._importer.sorting import SortedEvents

_REPORTED = ("card", "card_updated", "card_over", "silence", "shadow", "tap", "action")
_MILLISECOND = timedelta(milliseconds=1)
_MOST_EVENTS_AHEAD = 500
_MOST_EMPTY_DAYS = timedelta(days=3 * 366)  # so that one stray date does not cost centuries of midnights

Line = dict[str, Any]


class _Instant(NamedTuple):
    """The events of one millisecond. `events` counts them, with the clocks."""

    now: datetime
    signals: list[Signal]
    reactions: list[React]
    events: int


class Replay:
    """Iterate over `run` for the lines that `aura replay --json` prints. Each comes after its commit.

    It ticks at each midnight too, as a live host does, and leaves out only the ticks that could change nothing.
    `on_progress` gets the number of events just run. `problems` collects agents' failures and quarantined traces.
    `now` is the time that the run has reached.
    """

    def __init__(self, engine: Engine, on_progress: Callable[[int], None] = lambda count: None) -> None:
        self.problems: list[Event] = []
        self.already_known = 0
        self.on_card: Callable[[Card], None] = lambda card: None
        self.now = datetime.min.replace(tzinfo=UTC)
        self._engine = engine
        self._on_progress = on_progress
        self._lines: list[Line] = []
        self._reactions: list[React] = []
        self._taps: list[tuple[datetime, str, TapAction]] = []
        self._counts = {"signals": 0, "cards": 0, "silences": 0}
        self._has_clock = False
        engine.on_event(self._note)

    def run(self, events: Iterable[Signal]) -> Iterator[Line]:
        """Takes checked events in any order. `SortedEvents` are read as they are needed, and others all at once.

        It ends at the last event if one of them is a `clock`, and otherwise with the last day.
        """
        instants = self._instants(events if isinstance(events, SortedEvents) else sorted(events, key=_time))
        if (first := next(instants, None)) is None:
            raise InputError("there are no events to replay")
        self.now, ahead, wanted = first.now, deque([first]), 1
        before = self._scorecard()
        while _fill(ahead, instants, wanted):
            yield from self._run_until(ahead[0].now - _MILLISECOND)
            taken = self._ingest(ahead, wanted)
            yield from self._tick(sum(instant.events for instant in taken))
            # Looking ahead is wasted on the instants that are not taken.
            wanted = min(len(taken) * (8 if len(taken) == wanted > 1 else 2), _MOST_EVENTS_AHEAD)
        end = self.now if self._has_clock else next_midnight(self.now, self._engine.tz) - _MILLISECOND
        yield from self._run_until(end)
        self.now = end
        summary = {"event": "summary", **self._counts, "tokens": self._engine.budget(now=end).tokens}
        messages = {name: count - before[name] for name, count in self._scorecard().items()}
        yield summary | ({"messages": messages} if any(messages.values()) else {})

    def _instants(self, ordered: Iterable[Signal]) -> Iterator[_Instant]:
        zone = self._engine.tz
        for now, events in groupby(ordered, _millisecond):
            signals, reactions, clocks = [], [], 0
            for event in events:
                if isinstance(event, React):
                    reactions.append(event)
                elif isinstance(event, Clock):
                    self._has_clock, clocks = True, clocks + 1
                else:
                    signals.append(localised(event, zone))
            yield _Instant(now, signals, reactions, len(signals) + len(reactions) + clocks)

    def _scorecard(self) -> dict[str, int]:
        """The comms agent's running totals of its cards and the person's answers. Empty if it does not run."""
        try:
            return dict(self._engine.call("comms.scorecard", {}, now=self.now))
        except NotFoundError:
            return {}

    def _run_until(self, until: datetime) -> Iterator[Line]:
        """Ticks at each deadline, tap and midnight."""
        last_midnight = self.now + _MOST_EMPTY_DAYS
        while self.now <= until:
            deadline, midnight = self._engine.next_deadline(), next_midnight(self.now, self._engine.tz)
            times = [tap[0] for tap in self._taps[:1]]
            times += [deadline.astimezone(UTC)] if deadline else []
            times += [midnight] if midnight <= last_midnight else []
            if not times or min(times) > until:
                return
            self.now = max(self.now, min(times))
            yield from self._tick(0)

    def _ingest(self, ahead: deque[_Instant], wanted: int) -> list[_Instant]:
        """Takes instants off `ahead`, up to the first that needs a tick, and moves the clock to that."""
        first = ahead[0]
        if len(first.signals) > BATCH_SIGNALS:
            count = 1
            for start in range(0, len(first.signals), BATCH_SIGNALS):
                batch = Checked(first.signals[start : start + BATCH_SIGNALS])
                self._count(self._engine.ingest(batch, now=first.now), len(batch))
        else:
            by_tap = takewhile(lambda own: not self._taps or own.now <= self._taps[0][0], islice(ahead, wanted))
            count, ingested = self._engine._ingest_while_idle([(own.now, own.signals) for own in by_tap])
            self._count(ingested, sum(len(instant.signals) for instant in islice(ahead, count)))
        taken = [ahead.popleft() for _ in range(count)]
        self._reactions += [reaction for instant in taken for reaction in instant.reactions]
        self.now = taken[-1].now
        return taken

    def _count(self, ingested: Ingested, signals: int) -> None:
        self._counts["signals"] += signals - ingested.duplicates
        self.already_known += ingested.duplicates

    def _tick(self, events: int) -> Iterator[Line]:
        now = self.now
        self._tap(now)
        for card in self._engine.tick(now=now):
            self._engine.ack(card.id, now=now)
            self.on_card(card)
            for reaction in [r for r in self._reactions if r.to in card.kinds or r.to in card.candidate_ids]:
                self._reactions.remove(reaction)
                delay = round(reaction.after_s * 1000) * _MILLISECOND
                heapq.heappush(self._taps, (now + delay, card.id, reaction.action))
        self._tap(now)
        self._on_progress(events)
        lines, self._lines = self._lines, []
        yield from lines

    def _tap(self, now: datetime) -> None:
        while self._taps and self._taps[0][0] <= now:
            _, card_id, action = heapq.heappop(self._taps)
            self._engine.tap(card_id, action, now=now)

    def _note(self, event: Event) -> None:
        if event.name in _REPORTED:
            self._lines.append({"event": event.name, "ts": event.ts.isoformat(timespec="milliseconds"), **event.data})
        if event.name in ("card", "silence"):
            self._counts[f"{event.name}s"] += 1
        if event.name in ("agent_failed", "signal_failed", "trace_quarantined"):
            self.problems.append(event)


def _fill(ahead: deque[_Instant], instants: Iterator[_Instant], wanted: int) -> bool:
    """Reads on until `ahead` has that many instants, or enough events. Returns whether it has any."""
    events = sum(instant.events for instant in islice(ahead, wanted))
    while len(ahead) < wanted and events < _MOST_EVENTS_AHEAD and (instant := next(instants, None)):
        ahead.append(instant)
        events += instant.events
    return bool(ahead)


def _time(event: Signal) -> datetime:
    """In UTC, where comparing and arithmetic are safe across clock changes."""
    return event.ts.astimezone(UTC)


def _millisecond(event: Signal) -> datetime:
    """As the engine keeps time."""
    moment = event.ts.astimezone(UTC)
    return moment.replace(microsecond=micros - micros % 1000) if (micros := moment.microsecond) % 1000 else moment
