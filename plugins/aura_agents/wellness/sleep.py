"""Tells nights from naps, and short nights from ordinary ones."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta, tzinfo

from msgspec import Struct

import aura
from aura_agents.wellness import baseline, snapshots
from aura_agents.wellness.baseline import Usual
from aura_agents.wellness.metrics import SLEEP
from aura_agents.wellness.readings import MINUTE, Point, millis, moment

SHORT_MIN = 360

_AMPLE_MIN = 420
_LEAST_NIGHT_MIN = 60
_LEAST_DAY_SLEEP_MIN = 240
_NIGHT_BEGINS_BY = time(8)
_STILL_NEWS = timedelta(days=2)


class LastSleep(Struct, frozen=True):
    """The latest night, as published. `ts` is at waking, and `napped` says that the person has slept again since."""

    ts: datetime
    minutes: int
    short: bool
    usual: tuple[float, float] | None = None
    napped: bool = False


def last(ctx: aura.Context) -> LastSleep | None:
    return ctx.fact("wellness", "last_sleep", LastSleep)


def take(sleeps: Sequence[Point], ctx: aura.Context) -> None:
    """Files sleeps under their day of waking, and publishes the latest night."""
    by_day: dict[date, list[Point]] = {}
    for sleep in sleeps:
        by_day.setdefault(snapshots.day_of(sleep[0], ctx), []).append(sleep)
    published: dict[date, list[Point]] = {}  # stands in for a node that memory does not hold
    if known := last(ctx):
        day = known.ts.astimezone(ctx.tz).date()
        published[day] = [(millis(known.ts), known.minutes)]
        by_day.setdefault(day, [])  # older nights can change what is short

    nights: dict[date, tuple[Point, bool]] = {}
    nodes = snapshots.find([(SLEEP, day) for day in by_day], ctx)
    baseline.note_readings((day for day, new in by_day.items() if new), ctx)
    for day, new in by_day.items():
        stored = snapshots.points(nodes.get((SLEEP, day)), "sleeps")
        own = _distinct((stored or published.get(day, [])) + new)
        night = _night(own, day, ctx.tz)
        if new and own != stored:
            snapshots.keep((SLEEP, day), [night] if night else [], ctx, sleeps=own)
        if night:
            nights[day] = (night, own[-1][0] > night[0])
    if not nights:
        return

    # One night with a wrong date must not stay the latest for years.
    day = max(nights, key=lambda day: (day <= ctx.now.date() + timedelta(days=1), day))
    (woke, minutes), napped = nights[day]
    # An import passes through years of nights that no card will speak of.
    habit = baseline.before(day, ctx, [SLEEP]).get(SLEEP) if ctx.now.date() - day <= _STILL_NEWS else None
    usual = habit.overall if habit else None
    span = (usual.low, usual.high) if usual else None
    is_short = minutes < _short_under(usual)
    ctx.publish("last_sleep", LastSleep(moment(woke).astimezone(ctx.tz), round(minutes), is_short, span, napped))


def _short_under(usual: Usual | None) -> float:
    """Six hours; less for someone who always sleeps little, and up to seven for someone who sleeps long."""
    if usual is None:
        return SHORT_MIN
    return max(min(SHORT_MIN, usual.median - 45), min(_AMPLE_MIN, usual.median - 120))


def _start(sleep: Point) -> int:
    return sleep[0] - round(sleep[1] * MINUTE)


def _distinct(sleeps: Sequence[Point]) -> list[Point]:
    """Where two devices report one sleep, the longer report stands."""
    kept: list[Point] = []
    for sleep in sorted(sleeps, key=lambda sleep: (-sleep[1], sleep[0])):
        middle = (_start(sleep) + sleep[0]) // 2
        if not any(_start(other) <= middle <= other[0] for other in kept):
            kept.append(sleep)
    return sorted(kept)


def _night(sleeps: Sequence[Point], day: date, zone: tzinfo) -> Point | None:
    """The waking time and total of the sleeps that began by 08:00 or, for a night worker, the day's long sleep."""
    morning = datetime.combine(day, _NIGHT_BEGINS_BY, zone)
    pieces = [sleep for sleep in sleeps if moment(_start(sleep)) < morning]
    total = sum(minutes for _, minutes in pieces)
    if total >= _LEAST_NIGHT_MIN:
        return pieces[-1][0], total
    return max((sleep for sleep in sleeps if sleep[1] >= _LEAST_DAY_SLEEP_MIN), key=lambda s: s[1], default=None)
