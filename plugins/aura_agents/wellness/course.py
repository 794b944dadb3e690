"""Follows the person's state as readings arrive and go stale."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import Struct

import aura
from aura_agents.wellness import baseline, gauges, snapshots
from aura_agents.wellness.load import HIGH, LOW, Gauge
from aura_agents.wellness.metrics import METRICS, STEPS
from aura_agents.wellness.readings import MINUTE, Point, Recent, millis, moment

State = Literal["BASELINE", "STRESSED", "RECOVERING"]

_LOOK_BACK = 60 * MINUTE
_RECOVERY = 60 * MINUTE


class Status(Struct):
    """The person's state, the last moment that went into it, and the next at which it can change."""

    state: State = "BASELINE"
    since: int | None = None
    through: int | None = None
    next_look: int | None = None


def take(readings: Sequence[tuple[str, int, float]], ctx: aura.Context) -> None:
    """Records readings of (metric, time, value), which are in time order."""
    recent = ctx.load("recent", Recent) or Recent()
    slots: dict[str, int] = {}
    opening = []
    for metric, at, value in readings:
        slot = at - at % snapshots.SLOT
        if metric != STEPS and slots.get(metric) != slot:
            slots[metric] = slot
            if not recent.between(metric, slot - 1, at):
                opening.append((metric, at, value))
        recent.add(metric, at, value)

    samples: dict[snapshots.Key, list[Point]] = {}
    for metric, at, value in opening:
        if not (METRICS[metric].moved_by_motion and recent.in_motion(at)):
            samples.setdefault((metric, snapshots.day_of(at, ctx)), []).append((at, value))
    if samples:
        snapshots.record(samples, ctx)
        baseline.note_readings((day for _, day in samples), ctx)
    recent.trim(readings[-1][1], millis(ctx.now))
    ctx.save("recent", recent)


def follow(ctx: aura.Context, *, has_news: bool = False) -> Status:
    """Brings the state up to the present, through each moment since the last call, and tells the engine."""
    now = millis(ctx.now)
    known = ctx.load("status", Status)
    if known is None:  # it may have been erased while the engine still holds the person to be stressed
        known = Status()
        ctx.save("status", known)
        ctx.report_state(known.state, ctx.now)
    if not has_news and (known.next_look is None or now < known.next_look):
        return known

    status = msgspec.structs.replace(known)
    recent = ctx.load("recent", Recent) or Recent()
    turns = recent.turning_points()
    start = now - _LOOK_BACK
    passed = [turn for turn in turns if start <= turn <= now]
    if passed or status.state != "BASELINE":
        # After a long silence, or a clock set back, look afresh.
        done = status.through if status.through is not None and start <= status.through <= now else None
        times = [start, *passed] if done is None else [turn for turn in passed if turn > done]
        meter = gauges.present(ctx, recent)
        for time in dict.fromkeys([*times, now]):
            _step(status, meter, time, ctx)
        status.through = passed[-1] if passed else None

    status.next_look = _next_look(status, recent, turns, now)
    if status != known:
        ctx.save("status", status)
    return status


def _step(status: Status, meter: Gauge, time: int, ctx: aura.Context) -> None:
    load = meter.at(time)
    state, since = status.state, time
    if load and load.score >= HIGH:
        state = "STRESSED"
    elif state == "STRESSED" and not (load and load.score >= LOW):
        state = "RECOVERING" if load and meter.has_fallen(time) else "BASELINE"
    elif state == "RECOVERING" and status.since is not None and time >= status.since + _RECOVERY:
        state, since = "BASELINE", status.since + _RECOVERY
    if state != status.state:
        if status.since is not None and status.since <= millis(ctx.now):
            since = max(since, status.since)  # late readings do not rewrite what was reported
        status.state, status.since = state, since
        ctx.report_state(state, moment(since))


def _next_look(status: Status, recent: Recent, turns: Sequence[int], now: int) -> int | None:
    """A load that is not high cannot become so by going stale, so only a reading dated ahead needs a timer."""
    if status.state == "STRESSED":
        times = list(turns[bisect_right(turns, now) :])
    else:
        times = [at for name, points in recent.series.items() if name != STEPS for at, _ in points if at > now]
    if status.state == "RECOVERING" and status.since is not None:
        times.append(status.since + _RECOVERY)
    return min(times, default=None)
