"""What the routes, the pages, the sources and the surfaces share."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import aura
from aura.aio import AsyncEngine
from aura.app.demo import Demo
from aura.app.outbox import Outbox


@dataclass(frozen=True)
class _ServiceHost:
    """Just the members of `aura.ServiceHost`, so that a plugin comes to rely on no other."""

    engine: AsyncEngine
    home: Path
    read_options: aura.ReadOptions
    now: Callable[[], datetime]
    cards: Callable[[], AsyncIterator[aura.Card]]
    changes: Callable[[], AsyncIterator[None]]
    changed: Callable[[], None]


class Host:
    """Sources and surfaces get only `for_services()`."""

    def __init__(self, engine: AsyncEngine, home: Path, read_options: aura.ReadOptions, demo: Demo | None) -> None:
        self.engine = engine
        self.home = home
        self.read_options = read_options
        self.demo = demo
        self._outbox = Outbox(engine, self.now)
        self._subscribers: set[asyncio.Event] = set()
        self._closing = False
        engine.on_event(lambda _: self.changed())

    def for_services(self) -> aura.ServiceHost:
        return _ServiceHost(self.engine, self.home, self.read_options, self.now, self.cards, self.changes, self.changed)

    def now(self) -> datetime:
        return self.demo.now if self.demo else datetime.now(self.engine.sync.tz)

    def changed(self) -> None:
        for subscriber in self._subscribers:
            subscriber.set()

    async def changes(self) -> AsyncIterator[None]:
        with self.subscription() as woken:
            while not self._closing:
                woken.clear()
                yield
                await woken.wait()

    async def cards(self) -> AsyncIterator[aura.Card]:
        with self._outbox.subscription() as unseen:
            async for _ in self.changes():
                while unseen:
                    card, until = unseen.popleft()
                    if until > self.now():
                        yield card

    async def advance_demo(self) -> None:
        """Lets the demo's time run to the next card that wants a tap."""
        if self.demo:
            await self.demo.advance()
            self.changed()

    @contextmanager
    def subscription(self) -> Iterator[asyncio.Event]:
        self._subscribers.add(woken := asyncio.Event())
        try:
            yield woken
        finally:
            self._subscribers.remove(woken)

    async def sort_outbox(self) -> None:
        if await self._outbox.sort():
            self.changed()

    def close(self) -> None:
        self._closing = True
        self.changed()
