"""What is usual for the person: a thin sample of each day in memory, and robust statistics over the days before."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta

from msgspec import Struct

import aura
from aura_agents.wellness.metrics import METRICS
from aura_agents.wellness.readings import MINUTE, Point, moment

SLOT = 30 * MINUTE

_DAYS = 28
_LEAST_READINGS = 5
_QUARTILE_SIGMAS = 0.6745


class Usual(Struct, frozen=True):
    """`centre` and `spread` are on the metric's own scale. `low` to `high` holds four readings in five."""

    centre: float
    spread: float
    median: float
    low: float
    high: float
    days: int


class _Cache(Struct, frozen=True):
    day: date
    usual: dict[str, Usual]


def record(metric: str, day: date, points: Iterable[Point], ctx: aura.Context) -> None:
    """Keeps the first reading of each half hour, so that a day costs the same however many it has."""
    stored = [(at, value) for node in snapshot(metric, day, ctx) for at, value in node.data["readings"]]
    firsts = {at // SLOT: (at, value) for at, value in sorted([*stored, *points], reverse=True)}
    if (sample := sorted(firsts.values())) != stored:
        keep(metric, day, sample, ctx)


def snapshot(metric: str, day: date, ctx: aura.Context) -> list[aura.Node]:
    return ctx.recall("HealthSnapshot", key=f"{metric}/{day}")


def keep(metric: str, day: date, sample: Sequence[Point], ctx: aura.Context, **more: object) -> None:
    ts = moment(sample[-1][0]) if sample else datetime.combine(day, time(12), ctx.tz)
    ctx.remember(aura.Node("HealthSnapshot", f"{metric}/{day}", ts, {"metric": metric, "readings": sample, **more}))
    cache = ctx.load("usual", _Cache)
    if cache and day < cache.day:
        ctx.save("usual", None)


def today(ctx: aura.Context) -> dict[str, Usual]:
    """Worked out once a day, and again when older readings arrive."""
    cache = ctx.load("usual", _Cache)
    if cache is None or cache.day != ctx.now.date():
        cache = _Cache(ctx.now.date(), before(ctx.now.date(), ctx))
        ctx.save("usual", cache)
    return cache.usual


def before(day: date, ctx: aura.Context) -> dict[str, Usual]:
    """The day itself is left out, so that an episode is never measured against its own readings."""
    midnight = datetime.combine(day, time(), ctx.tz)
    days: dict[str, list[list[float]]] = {}
    for node in ctx.recall("HealthSnapshot", since=midnight - timedelta(days=_DAYS), until=midnight):
        if values := [value for _, value in node.data["readings"]]:
            days.setdefault(node.data["metric"], []).append(values)
    return {metric: _usual(metric, own) for metric, own in days.items() if sum(map(len, own)) >= _LEAST_READINGS}


def _usual(name: str, days: Sequence[Sequence[float]]) -> Usual:
    metric = METRICS[name]
    # Each day has one vote: a bad evening measured every minute must not outweigh two weeks measured thrice a day.
    raw = sorted((value, 1 / len(day)) for day in days for value in day)
    scaled = sorted((metric.scaled(value), weight) for value, weight in raw)
    centre = _quantile(scaled, 0.5)
    deviation = _quantile(sorted((abs(value - centre), weight) for value, weight in scaled), 0.5)
    # Most metrics have a long tail on the side of load, which the upper quartile sees.
    spread = max(deviation, _quantile(scaled, 0.75) - centre) / _QUARTILE_SIGMAS
    doubt = 1 + 3 / len(raw)  # a few readings understate the spread
    low, median, high = (_quantile(raw, share) for share in (0.1, 0.5, 0.9))
    return Usual(centre, max(spread, metric.least_spread) * doubt, median, low, high, len(days))


def _quantile(ordered: Sequence[tuple[float, float]], share: float) -> float:
    left = share * sum(weight for _, weight in ordered)
    for value, weight in ordered:
        left -= weight
        if left <= 1e-9:
            return value
    return ordered[-1][0]
