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
from aura.app.outbox import News, Outbox


@dataclass(frozen=True)
class _ServiceHost:
    """Just the members of `aura.ServiceHost`, so that a plugin comes to rely on no other."""

    engine: AsyncEngine
    home: Path
    read_options: aura.ReadOptions
    now: Callable[[], datetime]
    cards: Callable[[], AsyncIterator[aura.Card]]
    updates: Callable[[], AsyncIterator[aura.CardUpdate]]
    changes: Callable[[], AsyncIterator[None]]
    changed: Callable[[], None]
    only_printed: Callable[[aura.Card], bool]


class Host:
    """Sources and surfaces get only `for_services()`."""

    def __init__(self, engine: AsyncEngine, home: Path, read_options: aura.ReadOptions, demo: Demo | None) -> None:
        self.engine = engine
        self.home = home
        self.read_options = read_options
        self.demo = demo
        self._outbox = Outbox(engine, self.now)
        self.connections_changed = asyncio.Event()
        self._subscribers: set[asyncio.Event] = set()
        self._card_subscribers: set[asyncio.Event] = set()
        self._closing = False
        self.before_new_card: set[Callable[[], None]] = set()  # called on the thread that committed it
        engine.sync.on_event(self._hear_early)
        engine.on_event(self._hear)

    def for_services(self) -> aura.ServiceHost:
        calls = (self.now, self.cards, self.updates, self.changes, self.changed, self._outbox.only_printed)
        return _ServiceHost(self.engine, self.home, self.read_options, *calls)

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

    async def news(self) -> AsyncIterator[News]:
        """The cards that wait to be shown, and then each that is new, has changed or is over."""
        with self._outbox.subscription() as unseen:
            async for _ in self.changes():
                while unseen:
                    news = unseen.popleft()
                    if news.until is None or news.until > self.now():
                        yield news

    def cards(self) -> AsyncIterator[aura.Card]:
        return (news.card async for news in self.news() if news.name == "card")

    def updates(self) -> AsyncIterator[aura.CardUpdate]:
        later = (news async for news in self.news() if news.name != "card")
        return (aura.CardUpdate(news.card, is_over=news.name == "card_over") async for news in later)

    async def advance_demo(self) -> None:
        """Lets the demo's time run to the next card that wants a tap."""
        if self.demo:
            await self.demo.advance()
            self.changed()

    @contextmanager
    def subscription(self, *, to_new_cards: bool = False) -> Iterator[asyncio.Event]:
        subscribers = self._card_subscribers if to_new_cards else self._subscribers
        subscribers.add(woken := asyncio.Event())
        try:
            yield woken
        finally:
            subscribers.remove(woken)

    async def sort_outbox(self, *, at_rest: bool = False) -> None:
        if (not at_rest or self._outbox.needs_a_look()) and await self._outbox.sort():
            self.changed()

    def note_delivered(self, card_id: str) -> None:
        """Safe from any thread."""
        self._outbox.note_delivered(card_id)

    def note_sent(self, card_id: str) -> None:
        self._outbox.note_sent(card_id)

    def changed_elsewhere(self) -> None:
        """Another process has written to the store, and its events are not heard here."""
        self._outbox.may_have_updates = True
        self.connections_changed.set()
        self.changed()

    def _hear_early(self, event: aura.Event) -> None:
        if event.name == "card":
            self._outbox.note_raised_here(event.data["card_id"], event.ts)
            for call in tuple(self.before_new_card):
                call()

    def _hear(self, event: aura.Event) -> None:
        self._outbox.may_have_updates |= event.name in ("card_updated", "card_over")
        for subscriber in self._card_subscribers if event.name == "card" else ():
            subscriber.set()
        self.changed()

    def close(self) -> None:
        self._closing = True
        self.changed()
