"""Whom the person writes to, and where they last wrote. Their own messages leave nothing else."""

from datetime import datetime, timedelta

from msgspec import Struct

import aura

MOST_KEPT = 300

_REMEMBERED_S = timedelta(days=90).total_seconds()


class Replies(Struct):
    """Seconds since the epoch, by keyed hash."""

    people: dict[str, float] = {}
    conversations: dict[str, float] = {}

    def note(self, ts: datetime, people: list[str], conversations: list[str]) -> None:
        for times, keys in ((self.people, people), (self.conversations, conversations)):
            for key in keys:
                times[key] = max(ts.timestamp(), times.get(key, ts.timestamp()))

    def answers(self, sender: str, ts: datetime) -> bool:
        return sender in self.people and ts.timestamp() - self.people[sender] < _REMEMBERED_S

    def wrote_after(self, conversation: str, ts: datetime) -> bool:
        """Exports give times to the minute, so the same time does not count."""
        return conversation in self.conversations and self.conversations[conversation] > ts.timestamp()


def load(ctx: aura.Context) -> Replies:
    return ctx.load("replies", Replies) or Replies()


def save(replies: Replies, ctx: aura.Context) -> None:
    def latest(times: dict[str, float]) -> dict[str, float]:
        return dict(sorted(times.items(), key=lambda item: item[1])[-MOST_KEPT:])

    ctx.save("replies", Replies(latest(replies.people), latest(replies.conversations)))
