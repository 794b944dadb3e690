"""The engine for asyncio hosts. Each call runs on a worker thread, so none blocks the loop."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import partial
from typing import Any, ParamSpec, Self, TypeVar

from aura._driver import LONGEST_SLEEP_S, next_tick_ms
from aura._engine import Engine
from aura._errors import StoreError
from aura._ingest import RawSignal
from aura._plugins.contract import Agent
from aura._types import Budget, Candidate, Card, Decision, Event, Ingested, Tap, TapAction

__all__ = ["AsyncEngine"]

_P = ParamSpec("_P")
_T = TypeVar("_T")
_WORKERS = 8  # so that a tap need not wait for an import or a slow agent


class AsyncEngine:
    """Wraps `sync`, an `Engine`, for use on one loop. A call that is cancelled may still commit."""

    def __init__(self, sync: Engine) -> None:
        self.sync = sync
        self._workers = ThreadPoolExecutor(_WORKERS, thread_name_prefix="aura")
        self._woken = asyncio.Event()
        self._closed = False

    @classmethod
    async def open(
        cls,
        home: str | os.PathLike[str],
        *,
        key: bytes | None = None,
        tz: str | tzinfo | None = None,
        agents: Iterable[str | Agent] | None = None,
    ) -> Self:
        return cls(await asyncio.to_thread(Engine.open, home, key=key, tz=tz, agents=agents))

    async def close(self) -> None:
        """Lets the calls that are under way finish, and ends `cards`."""
        self._closed = True
        self._woken.set()
        await asyncio.to_thread(self._workers.shutdown)
        await asyncio.to_thread(self.sync.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def do(self, call: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        """Any other use of the engine, as in `await engine.do(engine.sync.memory.search, "rent")`."""
        try:
            return await self._in_thread(partial(call, *args, **kwargs))
        finally:
            self._woken.set()  # the next deadline may have moved

    async def offer(self, candidate: Candidate, *, now: datetime | None = None) -> Decision:
        return await self.do(self.sync.offer, candidate, now=now)

    async def ingest(self, signals: RawSignal | Iterable[RawSignal], *, now: datetime | None = None) -> Ingested:
        return await self.do(self.sync.ingest, signals, now=now)

    async def pending(self, *, now: datetime | None = None) -> list[Card]:
        return await self.do(self.sync.pending, now=now)

    async def ack(self, card_id: str, *, now: datetime | None = None) -> None:
        await self.do(self.sync.ack, card_id, now=now)

    async def delivery_failed(self, card_id: str, *, now: datetime | None = None) -> None:
        await self.do(self.sync.delivery_failed, card_id, now=now)

    async def tap(self, card_id: str, action: TapAction, *, now: datetime | None = None) -> Tap:
        return await self.do(self.sync.tap, card_id, action, now=now)

    async def budget(self, *, now: datetime | None = None) -> Budget:
        return await self.do(self.sync.budget, now=now)

    async def trace(self, trace_id: str, *, now: datetime | None = None) -> dict[str, Any]:
        return await self.do(self.sync.trace, trace_id, now=now)

    def on_event(self, callback: Callable[[Event], object]) -> None:
        """Calls `callback` on the running loop after each thing that this engine commits."""
        self.sync.on_event(partial(asyncio.get_running_loop().call_soon_threadsafe, callback))

    async def cards(self, clock: Callable[[], datetime] = lambda: datetime.now(UTC)) -> AsyncIterator[Card]:
        """Ticks at each deadline, and yields the pending cards and then each new one. Acknowledge what you show."""
        await self._in_thread(lambda: self.sync.tick(now=clock()))
        cards = await self._in_thread(self.sync.pending)
        while True:
            for card in cards:
                yield card
            if self._closed:
                return
            self._woken.clear()
            cards, wait_s = await self._in_thread(partial(self._tick_if_due, clock))
            with suppress(TimeoutError):
                async with asyncio.timeout(0 if cards else wait_s):
                    await self._woken.wait()

    def _tick_if_due(self, clock: Callable[[], datetime]) -> tuple[list[Card], float]:
        due_ms, now = next_tick_ms(self.sync), clock()
        wait_s = LONGEST_SLEEP_S if due_ms is None else due_ms / 1000 - now.timestamp()
        return (self.sync.tick(now=now), 0) if wait_s <= 0 else ([], min(wait_s, LONGEST_SLEEP_S))

    async def _in_thread(self, call: Callable[[], _T]) -> _T:
        if self._closed:
            raise StoreError("the engine is closed")
        return await asyncio.get_running_loop().run_in_executor(self._workers, call)
