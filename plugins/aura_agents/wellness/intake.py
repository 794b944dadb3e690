"""Files new readings: all of them among the recent ones, and each half hour's first at rest in memory."""

from collections.abc import Sequence

import aura
from aura_agents.wellness import baseline, snapshots
from aura_agents.wellness.metrics import METRICS, STEPS
from aura_agents.wellness.readings import Point, Recent, millis


def recent(ctx: aura.Context) -> Recent:
    return ctx.load("recent", Recent) or Recent()


def take(readings: Sequence[tuple[str, int, float]], ctx: aura.Context) -> Recent:
    """Readings of (metric, time, value), which are in time order."""
    kept = recent(ctx)
    slots: dict[str, int] = {}
    opening = []
    for metric, at, value in readings:
        slot = at - at % snapshots.SLOT
        if metric != STEPS and slots.get(metric) != slot:
            slots[metric] = slot
            if not kept.between(metric, slot - 1, at):
                opening.append((metric, at, value))
        kept.add(metric, at, value)

    samples: dict[snapshots.Key, list[Point]] = {}
    for metric, at, value in opening:
        if not (METRICS[metric].moved_by_motion and kept.in_motion(at)):
            samples.setdefault((metric, snapshots.day_of(at, ctx)), []).append((at, value))
    if samples:
        snapshots.record(samples, ctx)
        baseline.note_readings([day for _, day in samples], ctx)
    kept.trim(readings[-1][1], millis(ctx.now))
    ctx.save("recent", kept)
    return kept
