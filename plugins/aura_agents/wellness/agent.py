"""The agent as the engine sees it: its manifest, its three calls and its tools."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from msgspec import Meta

import aura
from aura_agents.wellness import calibration, cards, course, gauges, intake, load, offers, sleep
from aura_agents.wellness.metrics import METRICS, SLEEP, is_possible
from aura_agents.wellness.readings import millis, moment


class Wellness:
    manifest = aura.Manifest(
        name="wellness",
        signals=("health", "usage"),
        kinds=cards.KINDS,
        tools=("compute_load_score", "intervention_select", "recovery_check", "calibrate"),
        sensitive={
            "channel": "channel",
            "free_until": "text",
            **dict.fromkeys(("load", "confidence", "baseline_days", *METRICS), "health"),
        },
    )
    idempotent = (cards.MUTE_ACTION,)

    def observe(self, signals: Sequence[aura.Signal], ctx: aura.Context) -> None:
        readings: list[tuple[str, int, float]] = [
            (signal.metric, millis(signal.ts), signal.value)
            for signal in signals
            if isinstance(signal, (aura.Health, aura.Usage)) and is_possible(signal.metric, signal.value)
        ]
        others = [reading for reading in readings if reading[0] != SLEEP]
        recent = intake.take(others, ctx) if others else None
        if sleeps := [(at, minutes) for metric, at, minutes in readings if metric == SLEEP]:
            sleep.take(sleeps, ctx)
        # The state also gates a host's own offers, which need no tick.
        course.follow(ctx, recent, has_news=True)

    def propose(self, ctx: aura.Context) -> list[aura.Candidate]:
        return offers.propose(ctx)

    def execute(self, action: aura.Action, ctx: aura.Context) -> None:
        if action.name != cards.MUTE_ACTION:
            raise aura.InputError(f"the wellness agent's only action is {cards.MUTE_ACTION}")
        app, channel, now = action.args["app"], action.args["channel"], ctx.now.astimezone(UTC)
        if not any((mute.app, mute.channel) == (app, channel) and now < mute.end for mute in ctx.mutes):
            ctx.mute(app, channel, now + timedelta(minutes=action.args["minutes"]))

    def compute_load_score(
        self, ctx: aura.Context, readings: dict[str, float] | None = None, at: datetime | None = None
    ) -> load.Load | None:
        """The load now or `at` a past time; or for `readings` by metric, which are not stored.

        None without a reading and a baseline.
        """
        for metric, value in (readings or {}).items():
            if metric not in METRICS:
                raise aura.InputError(f"`readings` has an unknown metric; use {', '.join(METRICS)}")
            if not is_possible(metric, value):
                low, high = METRICS[metric].possible
                raise aura.InputError(f"{metric} must be from {low:g} to {high:g}")
        return gauges.load_at(_past_time(at, ctx), ctx, readings)

    def calibrate(
        self,
        ctx: aura.Context,
        rating: Annotated[int, Meta(ge=1, le=5)] | None = None,
        at: datetime | None = None,
        reset: bool = False,
    ) -> dict[str, Any]:
        """Takes the person's `rating` of now or of a past time, from 1 (at ease) to 5 (overwhelmed), and refits.

        Without one it only reports. `reset` first forgets all ratings.
        """
        time = _past_time(at, ctx)
        before = gauges.load_at(time, ctx)
        if reset:
            calibration.reset(ctx)
        if rating is not None:
            if before is None:
                raise aura.InputError("no load is known then; rate a time with readings in the 30 minutes before it")
            calibration.rate(rating, before, time, ctx)
        if reset or rating is not None:
            course.follow(ctx, has_news=True)
        fitted, after = calibration.current(ctx), gauges.load_at(time, ctx)
        return {
            "ratings": fitted.ratings,
            "factors": fitted.factors,
            "score_before": before and before.score,
            "score": after and after.score,
        }

    def intervention_select(self, ctx: aura.Context) -> dict[str, Any] | None:
        """The safety card that fits the present best, whether or not it has been shown. It proposes nothing."""
        fitting = offers.for_safety(course.follow(ctx), sleep.short_night(ctx), ctx, wake_at=lambda _: None)
        best = max(fitting, key=lambda offer: offer.value or 0, default=None)
        if best is None:
            return None
        return {"kind": best.kind, "title": best.title, "value": best.value, "rationale": best.rationale}

    def recovery_check(self, ctx: aura.Context) -> dict[str, Any]:
        """The person's state, when it began, and the load if it is known."""
        status = course.follow(ctx)
        now = self.compute_load_score(ctx)
        since = None if status.since is None else moment(status.since).astimezone(ctx.tz)
        return {"state": status.state, "since": since, "load": now.score if now else None}


def _past_time(at: datetime | None, ctx: aura.Context) -> int:
    now = millis(ctx.now)
    time = now if at is None else millis(at)
    if not 0 <= time <= now:
        raise aura.InputError("`at` must be a time from 1970 until now")
    return time
