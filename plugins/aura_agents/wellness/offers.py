"""Which cards have a reason to be shown now, and when that can next change."""

from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta

from msgspec import Struct

import aura
from aura_agents.wellness import cards, course, gauges, sleep
from aura_agents.wellness.cards import Burst
from aura_agents.wellness.load import HIGH
from aura_agents.wellness.readings import millis, moment
from aura_agents.wellness.sleep import LastSleep

_BURST_QUIET = timedelta(minutes=5)
_EVENT_SOON = timedelta(minutes=30)
_GLANCE_GOOD_FOR = timedelta(hours=6)
_EARLIEST_RISING = time(4)
_LATE_RISING = time(9)
_NAP_HOURS = (time(13), time(16))
_NAP_GAP = timedelta(minutes=30)
_AWAKE_BEFORE_NAP = timedelta(hours=4)


class _Busy(Struct, frozen=True):
    start: datetime
    end: datetime
    free_until: datetime | None = None

    @property
    def claimed_from(self) -> datetime:
        """Earlier than the start, if the person must travel."""
        return self.free_until or self.start


def current(ctx: aura.Context) -> list[aura.Candidate]:
    now = ctx.now.astimezone(UTC)
    status = course.follow(ctx)
    if status.next_look is not None:
        ctx.wake_at(moment(status.next_look))
    night = sleep.last(ctx)
    short_night = night if night and night.short and now - night.ts < timedelta(days=1) else None

    offers = list(_glance(short_night, now, ctx)) if short_night else []
    if holding := [mute.end for mute in ctx.mutes if mute.start <= now < mute.end]:
        ctx.wake_at(max(holding))
        return offers
    if status.state == "STRESSED":
        offers += _relief(status.since or 0, now, ctx)
    elif short_night and not short_night.napped:
        offers += _nap(short_night, now, ctx)
    return offers


def _relief(episode: int, now: datetime, ctx: aura.Context) -> Iterator[aura.Candidate]:
    gauge = gauges.present(ctx)
    load = gauge.at(millis(now))
    if load is None or load.score < HIGH:
        return
    # A host can suppress only a channel that it named.
    bursts = [burst for burst in ctx.fact("comms", "bursts", list[Burst]) or () if not burst.direct]
    live = [burst for burst in bursts if burst.start <= now < burst.last + _BURST_QUIET]
    for burst in bursts:
        ctx.wake_at(burst.start)
        ctx.wake_at(burst.last + _BURST_QUIET)
    if live:
        start = min((event.start for event in _busy(ctx) if event.start > now), default=None)
        if start:
            ctx.wake_at(start - _EVENT_SOON)
            ctx.wake_at(start)
        minutes = 15 if start and start - now <= _EVENT_SOON else 30
        yield from (cards.mute(burst, load, minutes) for burst in live)
    elif gauge.is_sustained(load, millis(now)) and not gauge.seems_asleep(millis(now)):
        yield cards.breathe(episode, load)


def _glance(night: LastSleep, now: datetime, ctx: aura.Context) -> Iterator[aura.Candidate]:
    due = night.ts
    if due < _on_waking_day(night, _EARLIEST_RISING, ctx):  # the rest of a broken night may still come
        due = _on_waking_day(night, _LATE_RISING, ctx)
    ctx.wake_at(due)
    if due <= now < due + _GLANCE_GOOD_FOR:
        yield cards.glance(night, due + _GLANCE_GOOD_FOR)


def _nap(night: LastSleep, now: datetime, ctx: aura.Context) -> Iterator[aura.Candidate]:
    opens, closes = (_on_waking_day(night, hour, ctx) for hour in _NAP_HOURS)
    free_from = max(opens, night.ts + _AWAKE_BEFORE_NAP, now)
    if free_from >= closes:
        return
    next_event = None
    for event in _busy(ctx):
        if event.claimed_from >= free_from + _NAP_GAP:
            next_event = event.claimed_from
            break
        free_from = max(free_from, event.end)
    if now < free_from < closes:
        ctx.wake_at(free_from)
    elif free_from == now:
        if next_event:
            ctx.wake_at(next_event - _NAP_GAP + timedelta(milliseconds=1))
        is_near = next_event is not None and next_event < closes + timedelta(hours=2)
        yield cards.nap(night, next_event.astimezone(ctx.tz) if next_event and is_near else None, closes)


def _on_waking_day(night: LastSleep, hour: time, ctx: aura.Context) -> datetime:
    return datetime.combine(night.ts.astimezone(ctx.tz).date(), hour, ctx.tz).astimezone(UTC)


def _busy(ctx: aura.Context) -> list[_Busy]:
    return sorted(ctx.fact("calendar", "busy", list[_Busy]) or (), key=lambda event: event.claimed_from)
