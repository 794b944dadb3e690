"""Offers each new card to every surface, tells them when it changes, and reports those that none took."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from msgspec.structs import replace

import aura
from aura.aio import AsyncEngine

_MOST_UNREAD = 1000  # for a subscriber that has stopped reading
_MOST_FOLLOWED = 1000
_LISTED_PER_S = 500  # at rest, so that a long outbox costs no more than a short one
_FOLLOWED_AT_START = timedelta(days=7)
_LONGEST_COMMIT = timedelta(minutes=1)  # from a card's time to when another process has stored it


class News(NamedTuple):
    """A new card is worth showing only `until` its time runs out."""

    name: Literal["card", "card_updated", "card_over"]
    card: aura.Card
    until: datetime | None = None


class Outbox:
    def __init__(self, engine: AsyncEngine, clock: Callable[[], datetime]) -> None:
        self.may_have_updates = True
        self._engine = engine
        self._clock = clock
        self._waiting: dict[str, News] = {}
        self._followed: dict[str, News] = {}  # what surfaces last heard of each card
        self._met: dict[str, datetime] = {}  # the cards that are young enough to pass for new, and are not
        self._only_printed: set[str] = set()
        self._delivered: deque[str] = deque(maxlen=_MOST_FOLLOWED)  # a connection may take a card before it is met
        self._new_since = clock() - _LONGEST_COMMIT  # an older card would have been met by the last look
        self._has_compared = False
        self._queues: dict[object, deque[News]] = {}
        self._start = clock() - _FOLLOWED_AT_START
        self._next_look = clock(), clock()  # none is needed between these two moments

    @contextmanager
    def subscription(self) -> Iterator[deque[News]]:
        key = object()
        self._queues[key] = deque(self._waiting.values(), _MOST_UNREAD)
        try:
            yield self._queues[key]
        finally:
            del self._queues[key]

    def note_raised_here(self, card_id: str, at: datetime) -> None:
        self._met[card_id] = at
        self._only_printed.discard(card_id)

    def note_delivered(self, card_id: str) -> None:
        """A page, a connection or a client of this server has shown it to the person."""
        self._delivered.append(card_id)
        self._only_printed.discard(card_id)

    def note_sent(self, card_id: str) -> None:
        """A connection has taken it as new. A quick one does so before the next look, and surfaces must still hear."""
        self.note_delivered(card_id)
        if card_id not in self._followed and card_id in self._met:
            del self._met[card_id]
            self.may_have_updates = True

    def only_printed(self, card: aura.Card) -> bool:
        return card.id in self._only_printed

    def needs_a_look(self) -> bool:
        """Whether to sort though nothing was heard: a card's time is up, or a surface may have acknowledged one."""
        last, due = self._next_look
        return not last <= self._clock() < due

    async def sort(self) -> bool:
        """Returns whether a card came, changed or failed."""
        known, began = self._waiting, self._clock()
        self._waiting, any_failed = await self._engine.do(self._look, known)
        now, rest = self._clock(), timedelta(seconds=len(self._waiting) // _LISTED_PER_S)
        self._next_look = now, min([now + rest, *(each.until for each in self._waiting.values() if each.until)])
        news = [waiting for card_id, waiting in self._waiting.items() if card_id not in known]
        for new in news:
            self._meet(new.card)
        self._followed |= {new.card.id: new for new in news}
        if self.may_have_updates:
            self.may_have_updates = False
            updates = await self._updates()
            news = [new for new in news if new.card.id in self._followed] + updates
        while len(self._followed) > _MOST_FOLLOWED:
            del self._followed[next(iter(self._followed))]
        self._only_printed.intersection_update(self._followed)
        self._new_since = max(self._new_since, began - _LONGEST_COMMIT)
        for card_id, at in self._met.copy().items():  # another thread may be adding one
            if at < self._new_since:
                del self._met[card_id]
        for queue in self._queues.values():
            queue.extend(news)
        return bool(news) or any_failed

    async def _updates(self) -> list[News]:
        """Compares the cards with what the surfaces have heard, since another process may have changed them."""
        since = min([self._start, self._new_since, *(heard.card.ts for heard in self._followed.values())])
        self._start, updates = self._clock(), []
        records = await self._engine.do(self._engine.sync.review.cards, since=since)
        for card_id in self._followed.keys() - {record.card.id for record in records}:
            updates.append(self._forget(card_id))
        for record in records:
            now = News("card_over" if record.over else "card_updated", record.card)
            heard = self._followed.get(now.card.id, now)
            if heard is now and self._was_missed(record):
                # It counts as waiting until the next look, which would announce it again if it were in the outbox.
                self._waiting[now.card.id] = News("card", record.card, record.answer_by or record.card.expires)
                updates.append(self._waiting[now.card.id])
            if (heard.name == "card_over") != record.over or (heard.card != now.card and not record.over):
                updates.append(now)
            if not record.scheduled:
                self._meet(record.card)
                self._followed[now.card.id] = now
        self._has_compared = True
        return updates

    def _was_missed(self, record: aura.CardRecord) -> bool:
        """Whether another process raised it, and it still wants the person. A script acknowledges what it prints."""
        return record.unsettled and self._is_new(record.card)

    def _is_new(self, card: aura.Card) -> bool:
        """Whether another process has just raised it. What was there at the start is not new."""
        return self._has_compared and card.ts >= self._new_since and card.id not in self._met

    def _meet(self, card: aura.Card) -> None:
        if self._is_new(card) and card.id not in self._delivered:
            self._only_printed.add(card.id)
        self._met[card.id] = card.ts

    def _forget(self, card_id: str) -> News:
        """Drops a card that has been erased from the store, and returns news of its end that has none of its text."""
        self._waiting.pop(card_id, None)
        for queue in self._queues.values():
            for unread in [news for news in queue if news.card.id == card_id]:
                queue.remove(unread)
        blank = dict.fromkeys(("source", "topic", "url", "confirm_label"))
        card = replace(self._followed.pop(card_id).card, title="", body="", data={}, candidate_ids=(), **blank)
        return News("card_over", card)

    def _look(self, known: dict[str, News]) -> tuple[dict[str, News], bool]:
        engine = self._engine.sync
        listed = {card.id: News("card", card, self._last_moment(card, known)) for card in engine.pending()}
        now = self._clock()

        def is_late(waiting: News) -> bool:
            return waiting.until is not None and waiting.until <= now

        # A silent card cost nothing, and stays in the tray.
        late = [each.card for each in (known | listed).values() if is_late(each) and each.card.surface != "SILENT"]
        # One that has left the outbox was either acknowledged or, by a decision, found to have expired.
        records = engine.review.cards(since=min(card.ts for card in late), now=now) if late else []
        lapsed = {record.card.id for record in records if record.lapsed}
        failed = [card.id for card in late if card.id in listed or card.id in lapsed]
        for card_id in failed:
            with suppress(aura.NotFoundError):
                engine.delivery_failed(card_id, now=now)
        return {card_id: waiting for card_id, waiting in listed.items() if not is_late(waiting)}, bool(failed)

    def _last_moment(self, card: aura.Card, known: dict[str, News]) -> datetime | None:
        if not card.confirm_required:
            return card.expires
        if card.id in known:
            return known[card.id].until
        records = self._engine.sync.review.cards(since=card.ts)
        return next((each.answer_by for each in records if each.card.id == card.id and each.answer_by), card.expires)
