"""Looking back: what was shown or held back, what other settings would have shown, and whether anything is broken."""

from collections.abc import Mapping
from datetime import datetime

from aura._api.errors import InputError
from aura._api.review import CardRecord, Checkup, Current, Day, Outlook, WhatIf, Withheld
from aura._api.types import Card
from aura._client.client import Client


class Review:
    """`engine.review`. Nothing here changes a decision, a setting or the budget's day."""

    def __init__(self, _client: Client) -> None:
        self._client = _client

    def cards(self, *, since: datetime | None = None, now: datetime | None = None) -> list[CardRecord]:
        """The cards that were shown or are scheduled, in the order in which they were chosen."""
        return self._client.cards(since, now)

    def current(self, since: datetime, *, limit: int = 50, most_held: int = 50, now: datetime | None = None) -> Current:
        """What came from `since` on, or in the week before and is still good: `limit` cards of each sort, and the best
        of what was held back. It takes no longer in a large store than in a small one.
        """
        return self._client.current(since, limit, most_held, now)

    def outbox(self, *, now: datetime | None = None) -> list[Card]:
        """The pending cards. Unlike `Engine.pending`, it does not take them to have reached the host."""
        return self._client.outbox(now)

    def why_not(
        self, *, since: datetime | None = None, limit: int | None = None, now: datetime | None = None
    ) -> list[Withheld]:
        """The candidates that are held or ended unseen, or the last `limit` of them, oldest first."""
        return self._client.why_not(since, limit, now)

    def outlook(self, candidate_id: str, *, now: datetime | None = None) -> Outlook:
        """How long one of the host's candidates is held. Both times are None if it is not."""
        return self._client.outlook(candidate_id, now)

    def what_if(self, settings: Mapping[str, object], *, now: datetime | None = None) -> WhatIf:
        """Replays the stored candidates and taps with these settings changed, and says what would differ."""
        if not isinstance(settings, Mapping):
            raise InputError('what_if() takes a mapping of settings, such as {"ceiling": 2}')
        return self._client.what_if(settings, now)

    def checkup(self, *, now: datetime | None = None) -> Checkup:
        return self._client.checkup(now)

    def days(self, *, now: datetime | None = None) -> list[Day]:
        """Each day on record, and the idle ones between them, unless those are more than four weeks in a row."""
        return self._client.days(now)
