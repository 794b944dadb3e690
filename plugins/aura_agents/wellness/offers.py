"""Which cards have a reason to be shown now, and when that can next change."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta

from msgspec import Struct

import aura
from aura_agents.wellness import cards, course, gauges, sleep
from aura_agents.wellness.cards import Burst
from aura_agents.wellness.load import HIGH
from aura_agents.wellness.readings import millis, moment
from aura_agents.wellness.sleep import LastSleep

_DAY = timedelta(days=1)
_BURST_QUIET = timedelta(minutes=5)
_EVENT_SOON = timedelta(minutes=30)
_GLANCE_GOOD_FOR = timedelta(hours=6)
_EARLIEST_RISING = time(4)
_LATE_RISING = time(9)
_NAP_OPENS, _NAP_CLOSES = time(13), time(16)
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


_Agenda, _Bursts = list[_Busy], list[Burst]
_WakeAt = Callable[[datetime], None]


def propose(ctx: aura.Context) -> list[aura.Candidate]:
    night = sleep.short_night(ctx)
    offers = _glance(night, ctx) if night else []
    status = course.follow(ctx)
    offers += for_safety(status, night, ctx, ctx.wake_at)
    if status.state != "STRESSED":  # relief turns on the load, which each minute may change
        ctx.idle()
    if ctx.waiting:
        lapsed = ctx.waiting - {offer.id for offer in offers}
        for candidate_id in sorted(lapsed):
            ctx.withdraw(candidate_id)
        if lapsed and ctx.load("glanced", str) in lapsed:
            ctx.save("glanced", None)
    return offers


def for_safety(
    status: course.Status, short_night: LastSleep | None, ctx: aura.Context, wake_at: _WakeAt
) -> list[aura.Candidate]:
    """A mute, a breath or a nap. `wake_at` is told of each time at which that may change."""
    if status.next_look is not None:
        wake_at(moment(status.next_look))
    if ctx.mutes and (holding := [mute.end for mute in ctx.mutes if mute.start <= ctx.now < mute.end]):
        wake_at(max(holding))
    elif status.state == "STRESSED":
        return _relief(status, ctx, wake_at)
    elif short_night and not short_night.napped:
        return _nap(short_night, ctx, wake_at)
    return []


def _relief(status: course.Status, ctx: aura.Context, wake_at: _WakeAt) -> list[aura.Candidate]:
    now, at = ctx.now, millis(ctx.now)
    load = status.load_at(at, ctx)
    if load is None or load.score < HIGH:
        return []
    live = []
    for burst in ctx.fact("comms", "bursts", _Bursts) or ():
        # A host can suppress only a channel that it named.
        if not burst.direct and now < (ends := burst.last + _BURST_QUIET):
            wake_at(burst.start if now < burst.start else ends)
            if burst.start <= now:
                live.append(burst)
    if live:
        start = min([event.start for event in _busy(ctx) if event.start > now], default=None)
        is_soon = start and start - now <= _EVENT_SOON
        if start:
            wake_at(start if is_soon else start - _EVENT_SOON)
        return [cards.mute(burst, load, 15 if is_soon else 30, ctx.now) for burst in live]
    gauge = gauges.present(ctx)
    if gauge.is_sustained(load, at) and not gauge.seems_asleep(at):
        return [cards.breathe(status.since or 0, load, ctx.now)]
    return []


def _glance(night: LastSleep, ctx: aura.Context) -> list[aura.Candidate]:
    """Proposed once, and again only while it is held."""
    due, woke = night.ts, night.ts.astimezone(ctx.tz)
    if woke.time() < _EARLIEST_RISING:  # the rest of a broken night may still come
        due = _on(woke.date(), _LATE_RISING, ctx)
    if ctx.now < due:
        ctx.wake_at(due)
    elif ctx.now < (expires := due + _GLANCE_GOOD_FOR):
        card_id = cards.glance_id(night)
        if card_id in ctx.waiting or card_id != ctx.load("glanced", str):
            ctx.save("glanced", card_id)
            return [cards.glance(night, expires)]
    return []


def _nap(night: LastSleep, ctx: aura.Context, wake_at: _WakeAt) -> list[aura.Candidate]:
    day = night.ts.astimezone(ctx.tz).date()
    opens = _on(day, _NAP_OPENS, ctx)
    if ctx.now < opens:
        wake_at(opens)
        return []
    now, closes = ctx.now.astimezone(UTC), _on(day, _NAP_CLOSES, ctx)
    free_from = max(night.ts + _AWAKE_BEFORE_NAP, now)
    if free_from >= closes:
        return []
    next_event, agenda = None, _busy(ctx)
    for event in agenda:
        if event.claimed_from >= free_from + _NAP_GAP:
            next_event = event.claimed_from
            break
        free_from = max(free_from, event.end)
    if now < free_from < closes:
        wake_at(free_from)
    elif free_from == now:
        if next_event:
            wake_at(next_event - _NAP_GAP + timedelta(milliseconds=1))
        is_near = next_event is not None and next_event < closes + timedelta(hours=2)
        until = next_event.astimezone(ctx.tz) if next_event and is_near else None
        # With nothing today or tomorrow, the calendar may be missing or long out of date.
        return [cards.nap(night, until, closes, has_calendar=any(event.end > opens - _DAY for event in agenda))]
    return []


def _on(day: date, hour: time, ctx: aura.Context) -> datetime:
    return datetime.combine(day, hour, ctx.tz).astimezone(UTC)


def _busy(ctx: aura.Context) -> list[_Busy]:
    return sorted(ctx.fact("calendar", "busy", _Agenda) or (), key=lambda event: event.claimed_from)
