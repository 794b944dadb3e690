"""Runs signals through an engine on a simulated clock, deciding after each instant and at each timer."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo
from itertools import groupby
from typing import Any

from aura._api.errors import InputError, NotFoundError
from aura._api.limits import BATCH_SIGNALS
from aura._api.replay_events import Clock, React
from aura._api.signals import Signal
from aura._api.types import Card, Event, TapAction
from aura._engine.engine import Engine

_REPORTED = ("card", "card_updated", "card_over", "silence", "shadow", "tap", "action")
_MILLISECOND = timedelta(milliseconds=1)

Line = dict[str, Any]


def end_of(events: Sequence[Signal], zone: tzinfo) -> datetime:
    """The last `clock` event, or else the end of the last day. A signal after the last `clock` is still run."""
    last = max(_instant(event) for event in events)
    if any(isinstance(event, Clock) for event in events):
        return last
    return _next_midnight(last, zone) - _MILLISECOND


class Replay:
    """Iterate over `run` for the lines that `aura replay --json` prints. Each comes after its commit.

    `on_progress` gets the number of events just run. `problems` collects agents' failures and quarantined traces.
    """

    def __init__(self, engine: Engine, on_progress: Callable[[int], None] = lambda count: None) -> None:
        self.problems: list[Event] = []
        self.already_known = 0
        self.on_card: Callable[[Card], None] = lambda card: None
        self._engine = engine
        self._on_progress = on_progress
        self._lines: list[Line] = []
        self._reactions: list[React] = []
        self._taps: list[tuple[datetime, str, TapAction]] = []
        self._counts = {"signals": 0, "cards": 0, "silences": 0}
        engine.on_event(self._note)

    def run(self, events: Iterable[Signal]) -> Iterator[Line]:
        ordered = sorted(events, key=_instant)
        if not ordered:
            raise InputError("there are no events to replay")
        now = _instant(ordered[0])
        before = self._scorecard(now)
        for instant, group in groupby(ordered, _instant):
            yield from self._run_timers(now, instant - _MILLISECOND)
            now = instant
            yield from self._step(now, list(group))
        end = end_of(ordered, self._engine.tz)
        yield from self._run_timers(now, end)
        summary = {"event": "summary", **self._counts, "tokens": self._engine.budget(now=end).tokens}
        messages = {name: count - before[name] for name, count in self._scorecard(end).items()}
        yield summary | ({"messages": messages} if any(messages.values()) else {})

    def _scorecard(self, now: datetime) -> dict[str, int]:
        """The comms agent's running totals of its cards and the person's answers. Empty if it does not run."""
        try:
            return dict(self._engine.call("comms.scorecard", {}, now=now))
        except NotFoundError:
            return {}

    def _run_timers(self, now: datetime, until: datetime) -> Iterator[Line]:
        while True:
            deadline = self._engine.next_deadline()
            times = ([deadline.astimezone(UTC)] if deadline else []) + [tap[0] for tap in self._taps[:1]]
            if not times or (now := max(now, min(times))) > until:
                return
            yield from self._step(now, [])

    def _step(self, now: datetime, events: list[Signal]) -> Iterator[Line]:
        self._reactions += [event for event in events if isinstance(event, React)]
        signals = [event for event in events if not isinstance(event, React | Clock)]
        for start in range(0, len(signals), BATCH_SIGNALS):
            batch = signals[start : start + BATCH_SIGNALS]
            known = self._engine.ingest(batch, now=now).duplicates
            self._counts["signals"] += len(batch) - known
            self.already_known += known
        self._tap(now)
        for card in self._engine.tick(now=now):
            self._engine.ack(card.id, now=now)
            self.on_card(card)
            for reaction in [r for r in self._reactions if r.to in card.kinds or r.to in card.candidate_ids]:
                self._reactions.remove(reaction)
                delay = round(reaction.after_s * 1000) * _MILLISECOND
                heapq.heappush(self._taps, (now + delay, card.id, reaction.action))
        self._tap(now)
        self._on_progress(len(events))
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


class DailyReplay(Replay):
    """Also ticks at each midnight, as a live host does, so that retention runs while nothing else happens."""

    def _run_timers(self, now: datetime, until: datetime) -> Iterator[Line]:
        while (midnight := _next_midnight(now, self._engine.tz)) <= until:
            yield from super()._run_timers(now, midnight - _MILLISECOND)
            yield from self._step(now := midnight, [])
        yield from super()._run_timers(now, until)


def _next_midnight(after: datetime, zone: tzinfo) -> datetime:
    return datetime.combine(after.astimezone(zone).date() + timedelta(days=1), time(), zone).astimezone(UTC)


def _instant(event: Signal) -> datetime:
    """In UTC, where arithmetic is safe across clock changes, and to the millisecond, as the engine keeps time."""
    moment = event.ts.astimezone(UTC)
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)
