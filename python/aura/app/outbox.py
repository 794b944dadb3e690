"""Offers each card in the store's outbox to every surface, and reports those that none has taken in time."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import NamedTuple

import aura
from aura.aio import AsyncEngine

_MOST_UNREAD = 1000  # for a subscriber that has stopped reading


class Waiting(NamedTuple):
    card: aura.Card
    until: datetime


class Outbox:
    def __init__(self, engine: AsyncEngine, clock: Callable[[], datetime]) -> None:
        self._engine = engine
        self._clock = clock
        self._waiting: dict[str, Waiting] = {}
        self._queues: dict[object, deque[Waiting]] = {}

    @contextmanager
    def subscription(self) -> Iterator[deque[Waiting]]:
        key = object()
        self._queues[key] = deque(self._waiting.values(), _MOST_UNREAD)
        try:
            yield self._queues[key]
        finally:
            del self._queues[key]

    async def sort(self) -> bool:
        """Returns whether a card came or failed."""
        known = self._waiting
        self._waiting, any_failed = await self._engine.do(self._look, known)
        new = [waiting for card_id, waiting in self._waiting.items() if card_id not in known]
        for queue in self._queues.values():
            queue.extend(new)
        return bool(new) or any_failed

    def _look(self, known: dict[str, Waiting]) -> tuple[dict[str, Waiting], bool]:
        engine = self._engine.sync
        listed = {card.id: known.get(card.id) or Waiting(card, self._last_moment(card)) for card in engine.pending()}
        now = self._clock()
        # A silent card cost nothing, and stays in the tray.
        late = [card for card, until in (known | listed).values() if until <= now and card.surface != "SILENT"]
        # One that has left the outbox was either acknowledged or, by a decision, found to have expired.
        records = engine.review.cards(since=min(card.ts for card in late), now=now) if late else []
        lapsed = {record.card.id for record in records if record.lapsed}
        failed = [card.id for card in late if card.id in listed or card.id in lapsed]
        for card_id in failed:
            with suppress(aura.NotFoundError):
                engine.delivery_failed(card_id, now=now)
        return {card_id: waiting for card_id, waiting in listed.items() if waiting.until > now}, bool(failed)

    def _last_moment(self, card: aura.Card) -> datetime:
        if card.confirm_required:
            return card.ts + timedelta(seconds=self._engine.sync.settings()["confirm_timeout_s"])
        return card.expires
