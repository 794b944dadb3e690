"""Offers each card in the store's outbox to every surface, and reports those that none has taken in time."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

import aura
from aura.aio import AsyncEngine

_MOST_UNREAD = 1000  # for a subscriber that has stopped reading


class Outbox:
    def __init__(self, engine: AsyncEngine, clock: Callable[[], datetime]) -> None:
        self._engine = engine
        self._clock = clock
        self._waiting: dict[str, tuple[aura.Card, datetime]] = {}  # each with its last moment
        self._queues: dict[object, deque[aura.Card]] = {}

    @contextmanager
    def subscription(self) -> Iterator[deque[aura.Card]]:
        key = object()
        self._queues[key] = deque((card for card, _ in self._waiting.values()), _MOST_UNREAD)
        try:
            yield self._queues[key]
        finally:
            del self._queues[key]

    async def sort(self) -> bool:
        """Returns whether a card came or failed."""
        before = self._waiting
        self._waiting, failed = await self._engine.do(self._look, before)
        new = [card for card_id, (card, _) in self._waiting.items() if card_id not in before]
        for queue in self._queues.values():
            queue.extend(new)
        return bool(new or failed)

    def _look(
        self, known: dict[str, tuple[aura.Card, datetime]]
    ) -> tuple[dict[str, tuple[aura.Card, datetime]], list[aura.Card]]:
        engine, now = self._engine.sync, self._clock()
        listed = {card.id: known.get(card.id) or (card, self._last_moment(card)) for card in engine.pending()}
        # One that has left the outbox in time was acknowledged. A silent one cost nothing, and stays in the tray.
        failed = [card for card, last in (known | listed).values() if last <= now and card.surface != "SILENT"]
        for card in failed:
            with suppress(aura.NotFoundError):
                engine.delivery_failed(card.id, now=now)
        return {card.id: (card, last) for card, last in listed.values() if last > now}, failed

    def _last_moment(self, card: aura.Card) -> datetime:
        if card.confirm_required:
            return card.ts + timedelta(seconds=self._engine.sync.settings()["confirm_timeout_s"])
        return card.expires
