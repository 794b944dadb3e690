"""The agent's bounded working state, and the facts that it publishes from it."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from msgspec import Struct

import aura
from aura_agents.comms import messages
from aura_agents.comms.bursts import Activity, Burst
from aura_agents.comms.messages import Message

MOST_CONVERSATIONS = 200
MOST_BURSTS = 50

_KEPT = timedelta(minutes=70)  # a burst's digest is good for an hour after its quiet minutes
_MOST_LOOSE = 200


class _Tracker(Struct):
    last_number: int
    conversations: dict[str, Activity] = {}


_Bursts = list[Burst]


def take(batch: Sequence[Message], ctx: aura.Context) -> None:
    """Records messages, which are in time order."""
    # Numbers name nodes and cards, which outlive this state. Starting from a time, none is used twice if it is erased.
    tracker = ctx.load("tracker", _Tracker) or _Tracker(abs(round(batch[0].ts.timestamp() * 1000)))
    messages.remember(batch, tracker.last_number + 1, ctx)
    for number, message in enumerate(batch, tracker.last_number + 1):
        if message.conversation not in tracker.conversations:
            tracker.conversations[message.conversation] = Activity()
        tracker.conversations[message.conversation].add(message, number)
    tracker.last_number += len(batch)

    # The clock is only a brake on forgetting, so that one message dated years ahead does not clear the rest.
    now = ctx.now.astimezone(UTC)
    oldest = min(batch[-1].ts, now) - _KEPT
    bursts = _forget_bursts(tracker, oldest, now, ctx)
    _forget_conversations(tracker, oldest, now)
    ctx.save("tracker", tracker)
    bursts.sort(key=lambda burst: (burst.start, int(burst.id)))
    if bursts != published_bursts(ctx):
        ctx.publish("bursts", bursts)


def published_bursts(ctx: aura.Context) -> list[Burst]:
    return ctx.fact("comms", "bursts", _Bursts) or []


def snoozes(ctx: aura.Context) -> dict[str, datetime]:
    """When each snooze ends or lately ended, by conversation."""
    return ctx.load("snoozes", dict[str, datetime]) or {}


def snooze(conversation: str, until: datetime, ctx: aura.Context) -> None:
    ends = {key: end for key, end in snoozes(ctx).items() if ctx.now - end < _KEPT} | {conversation: until}
    ctx.save("snoozes", dict(sorted(ends.items(), key=lambda item: item[1])[-MOST_CONVERSATIONS:]))


def _forget_bursts(tracker: _Tracker, oldest: datetime, now: datetime, ctx: aura.Context) -> list[Burst]:
    """Drops those that are old and, where there are still too many, the furthest from now. Returns the rest."""
    bursts = [run.burst for activity in tracker.conversations.values() for run in activity.runs]
    if len(bursts) <= MOST_BURSTS and all(burst.last >= oldest for burst in bursts):
        return bursts
    snoozed = snoozes(ctx)

    def matters(burst: Burst) -> bool:
        put_off = [mute.end for mute in ctx.mutes if (mute.app, mute.channel) == (burst.app, burst.channel)]
        is_muted = any(burst.start < end for end in put_off)
        return is_muted or max(burst.last, snoozed.get(burst.conversation, burst.last)) >= oldest

    kept = sorted(filter(matters, bursts), key=lambda burst: abs(burst.last - now))[:MOST_BURSTS]
    ids = {burst.id for burst in kept}
    for activity in tracker.conversations.values():
        activity.runs = [run for run in activity.runs if run.burst.id in ids]
    return kept


def _forget_conversations(tracker: _Tracker, oldest: datetime, now: datetime) -> None:
    """Drops old messages and then, where there is still too much, what is least likely to become a burst."""
    active = {}
    for key, activity in tracker.conversations.items():
        if activity.loose and activity.loose[0][0] < oldest:
            del activity.loose[: bisect_left(activity.loose, (oldest,))]
        if len(activity.loose) > _MOST_LOOSE:
            activity.loose = sorted(sorted(activity.loose, key=lambda mark: abs(mark[0] - now))[:_MOST_LOOSE])
        if activity.runs or activity.loose:
            active[key] = activity

    def claim(item: tuple[str, Activity]) -> tuple[bool, timedelta]:
        # Many messages, or recent ones, may yet become a burst.
        runs, loose = item[1].runs, item[1].loose
        return not runs, abs(loose[-1][0] - now) / len(loose) if loose else timedelta()

    is_crowded = len(active) > MOST_CONVERSATIONS
    tracker.conversations = dict(sorted(active.items(), key=claim)[:MOST_CONVERSATIONS]) if is_crowded else active
