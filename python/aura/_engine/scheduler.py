"""The tick loop. It says what to show and how long to sleep, and leaves the sleeping to a thread or to asyncio."""

import threading
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple, Protocol

from aura._api.errors import InputError
from aura._api.types import Card
from aura._client.client import Client

_LONGEST_SLEEP_S = 2.0  # so that it notices other processes' writes, a suspend and a changed clock


class Ticking(Protocol):
    def tick(self, *, now: datetime | None = None) -> list[Card]: ...
    def next_deadline(self) -> datetime | None: ...


class Step(NamedTuple):
    cards: list[Card]
    sleep_s: float


class Scheduler:
    def __init__(self, client: Client, when_idle: Callable[[datetime | None], None]) -> None:
        self._client = client
        self._when_idle = when_idle
        self._stopping = False
        self._running = threading.Lock()

    def steps(self, ticking: Ticking, clock: Callable[[], datetime | None] = lambda: None) -> Iterator[Step]:
        """Gives the pending cards, and then at each step does what is due. Without a `clock` it reads the wall's."""
        ticking.tick(now=clock())
        yield Step(self._client.pending(None), 0)
        may_embed = True
        while True:
            times = filter(None, (ticking.next_deadline(), self._client.next_chore()))
            due, now = min(times, default=None), clock()
            wait_s = _LONGEST_SLEEP_S if due is None else due.timestamp() - (now or datetime.now(UTC)).timestamp()
            if wait_s <= 0:
                may_embed = True
                yield Step(ticking.tick(now=now), 0)
            else:
                self._client.save_last_tick()
                may_embed = may_embed and self._client.embed_some(now)
                self._when_idle(now)
                yield Step([], 0 if may_embed else min(wait_s, _LONGEST_SLEEP_S))

    def run(self, ticking: Ticking, deliver: Callable[[list[Card]], None]) -> None:
        """Takes the steps on this thread until `stop`. Any change to the store cuts a sleep short."""
        if not self._running.acquire(blocking=False):
            raise InputError("this engine is running already; a second run() would show its cards twice")
        try:
            steps = self.steps(ticking)
            while not self._stopping:
                self._client.changed.clear()
                cards, sleep_s = next(steps)
                deliver(cards)
                if not self._stopping:
                    self._client.changed.wait(sleep_s)
        finally:
            self._stopping = False
            self._running.release()

    def stop(self) -> None:
        self._stopping = True
        self._client.changed.set()
