"""The three sample flows, on a clock that stands still at each card that wants a tap."""

import asyncio
from collections import deque
from contextlib import suppress
from datetime import datetime
from importlib.resources import files
from itertools import product
from typing import Any

import msgspec

import aura
from aura.aio import AsyncEngine

ZONE = "Asia/Kolkata"


class Demo:
    """`card` is the one at which the clock has stopped, and `wanted` the tap that its flow makes.

    `step` counts the stops so far, of `steps`.
    """

    def __init__(self, engine: AsyncEngine) -> None:
        events = _sample_events()
        self._engine = engine
        self._signals = deque(event for event in events if event["type"] not in ("react", "clock"))
        self._reactions = [event for event in events if event["type"] == "react"]
        self._end: datetime = events[-1]["ts"]
        self._one_at_a_time = asyncio.Lock()
        self.now: datetime = events[0]["ts"].astimezone(engine.sync.tz)
        self.card: aura.Card | None = None
        self.wanted: str | None = None
        self.step = 0
        self.steps = len(self._reactions)

    @property
    def finished(self) -> bool:
        """Whether there is no further stop."""
        return not self._reactions

    async def advance(self) -> None:
        async with self._one_at_a_time:
            if not self.finished:
                await self._engine.do(self._run_to_next_stop)

    def _run_to_next_stop(self) -> None:
        engine, now = self._engine.sync, self.now
        if self.card and self.wanted == "confirm":  # or the rest of its flow would not happen
            with suppress(aura.NotFoundError):  # the person may have erased it
                engine.tap(self.card.id, "confirm", now=now)
        while True:
            times = [engine.next_deadline(), self._signals[0]["ts"] if self._signals else None]
            due = min((time for time in times if time and time <= self._end), default=None)
            if due is None:
                self._reactions, self.card, self.wanted, self.now = [], None, None, self._end.astimezone(engine.tz)
                return
            now = max(now, due).astimezone(engine.tz)
            while self._signals and self._signals[0]["ts"] <= now:
                engine.ingest(self._signals.popleft(), now=now)
            cards = engine.tick(now=now)
            for card in cards:
                engine.ack(card.id, now=now)
            for card, reaction in product(cards, self._reactions):
                if reaction["to"] in card.kinds and reaction["ts"] <= now:
                    self._reactions.remove(reaction)
                    self.card, self.wanted, self.now, self.step = card, reaction["action"], now, self.step + 1
                    return


def _sample_events() -> list[dict[str, Any]]:
    flows = sorted((flow for flow in (files("aura") / "demo").iterdir() if flow.name.endswith(".jsonl")), key=str)
    events = [event for flow in flows for event in msgspec.json.Decoder().decode_lines(flow.read_bytes())]
    return sorted(({**event, "ts": datetime.fromisoformat(event["ts"])} for event in events), key=lambda e: e["ts"])
