"""Follows the person's state as readings arrive and go stale."""

from bisect import bisect_right
from typing import Literal

import msgspec
from msgspec import Struct

import aura
from aura_agents.wellness import baseline, gauges, intake, sleep
from aura_agents.wellness.load import HIGH, LEAST_SIGNS, LOW, NEARLY_UNUSUAL_SIGMAS, Gauge, Load
from aura_agents.wellness.metrics import METRICS, SLEEP
from aura_agents.wellness.readings import FRESH, MINUTE, Recent, millis, moment

State = Literal["BASELINE", "STRESSED", "RECOVERING"]

_LOOK_BACK = 60 * MINUTE
_RECOVERY = 60 * MINUTE


class _Steady(Struct, frozen=True):
    """The load in [since, until), unless readings arrive."""

    load: Load
    since: int
    until: int


class Status(Struct, omit_defaults=True):
    """The person's state, and the next moment at which it can change.

    Under stress every tick asks for the load, so the last one worked out is kept as `steady`. The last moment that went
    into the state moves with each reading, so it is saved apart, where `propose` need not load it. A store of format 7
    has it as `through`.
    """

    state: State = "BASELINE"
    since: int | None = None
    through: int | None = None
    next_look: int | None = None
    steady: _Steady | None = None

    def load_at(self, time: int, ctx: aura.Context) -> Load | None:
        if self.steady and self.steady.since <= time < self.steady.until:
            return self.steady.load
        return gauges.present(ctx).at(time)


def follow(ctx: aura.Context, recent: Recent | None = None, *, has_news: bool = False) -> Status:
    """Brings the state up to the present, through each moment since the last call, and tells the engine."""
    known = ctx.load("status", Status)
    if known is None:  # it may have been erased while the engine still holds the person to be stressed
        known = Status()
        ctx.save("status", known)
        ctx.save("through", None)
        ctx.report_state(known.state, ctx.now)
    if not has_news and (known.next_look is None or millis(ctx.now) < known.next_look):
        return known

    status, now = msgspec.structs.replace(known, through=None, steady=None), millis(ctx.now)
    through = known.through or ctx.load("through", int)
    recent = recent or intake.recent(ctx)
    start = now - _LOOK_BACK
    # After a long silence, or a clock set back, look afresh.
    done = through if through is not None and start <= through <= now else None
    turns = recent.turning_points(start if done is None else done)
    if done is not None and not (turns and turns[0] <= now):  # a late reading has done away with that moment
        turns = recent.turning_points(start)
    passed = turns[: bisect_right(turns, now)]
    if passed or status.state != "BASELINE":
        times = [start, *passed] if done is None else passed[bisect_right(passed, done) :]
        _walk(status, list(dict.fromkeys([*times, now])), recent, ctx)
        ctx.save("through", passed[-1] if passed else None)

    status.next_look = _next_look(status, recent, turns[len(passed) :], now)
    if status != known:
        ctx.save("status", status)
    return status


def _walk(status: Status, times: list[int], recent: Recent, ctx: aura.Context) -> None:
    """The last of `times` is now."""
    if status.state == "BASELINE" and not _may_be_stressed(times, recent, ctx):
        return
    meter, load = gauges.present(ctx, recent), None
    for time in times:
        load = meter.at(time) if status.state == "STRESSED" or meter.may_be_high(time) else None
        _step(status, load, meter, time, ctx)
    if load and status.state == "STRESSED":
        status.steady = _Steady(load, times[-1], meter.steady_until(times[-1]))


def _may_be_stressed(times: list[int], recent: Recent, ctx: aura.Context) -> bool:
    """A quick test that most moments fail. With too few metrics for any stress, not even a baseline is worked out."""
    levels, night = [recent.levels(time - FRESH, time) for time in times], sleep.last(ctx)
    if max(map(len, levels)) + bool(night) < LEAST_SIGNS:
        return False
    bars = baseline.bars(NEARLY_UNUSUAL_SIGMAS, ctx)

    def stands_out(name: str, value: float) -> bool:
        return name in bars and METRICS[name].scaled(value) >= bars[name]

    needed = LEAST_SIGNS - bool(night and stands_out(SLEEP, night.minutes))
    return any(sum([stands_out(name, value) for name, (_, value) in own.items()]) >= needed for own in levels)


def _step(status: Status, load: Load | None, meter: Gauge, time: int, ctx: aura.Context) -> None:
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


def _next_look(status: Status, recent: Recent, turns_ahead: list[int], now: int) -> int | None:
    """A load that is not high cannot become so by going stale, so only a reading dated ahead needs a timer."""
    if status.state == "STRESSED":
        return turns_ahead[0] if turns_ahead else None
    reading = recent.next_reading(now)
    if status.state == "RECOVERING" and status.since is not None:
        return min(status.since + _RECOVERY, reading or status.since + _RECOVERY)
    return reading
