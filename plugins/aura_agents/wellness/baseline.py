"""What is usual for the person at each hour of the day: robust statistics over the days before."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from itertools import accumulate, islice

import msgspec
from msgspec import Struct

import aura
from aura_agents.wellness import snapshots
from aura_agents.wellness.metrics import METRICS, SLEEP
from aura_agents.wellness.readings import KEPT, Recent, hour_of

_DAYS = 28
_LEAST_READINGS = 5
_LEAST_DAYS_AT_AN_HOUR = 5
_LEANING = 20  # in readings
_REACHES_H = (1, 2, 3)
_QUARTILE_SIGMAS = 0.6745
# Being awake at an hour usually slept through is no load. So an hour adds only so much to the whole day's verdict.
_MOST_SIGMAS_FROM_THE_HOUR = 1.0

_Day = Sequence[tuple[int, float]]  # the hour and value of each reading


class Usual(Struct, frozen=True, array_like=True):
    """`centre` and `spread` are on the metric's own scale. `low` to `high` holds four readings in five."""

    centre: float
    spread: float
    median: float
    low: float
    high: float


class Baseline(Struct, frozen=True):
    """One metric's. `by_hour` has the hours that were measured on enough days."""

    days: int
    overall: Usual
    by_hour: dict[int, Usual] = {}
    hours_asleep: tuple[int, ...] = ()  # sleep's alone

    def at(self, hour: int) -> Usual:
        return self.by_hour.get(hour, self.overall)

    def sigmas(self, scaled: float, hour: int) -> float:
        own, overall = ((scaled - usual.centre) / usual.spread for usual in (self.at(hour), self.overall))
        return min(own, max(overall, 0) + _MOST_SIGMAS_FROM_THE_HOUR)

    def least_at(self, sigmas: float) -> float:
        """No scaled value under this is that many sigmas out, at any hour."""
        own = min(usual.centre + sigmas * usual.spread for usual in (self.overall, *self.by_hour.values()))
        beyond = sigmas - _MOST_SIGMAS_FROM_THE_HOUR
        return max(own, self.overall.centre + beyond * self.overall.spread) if beyond > 0 else own


class _Cache(Struct, frozen=True):
    day: date
    baselines: dict[str, Baseline]


class _Bars(Struct, frozen=True):
    day: date
    by_metric: dict[str, float]


class _CacheDay(Struct, frozen=True):
    day: date


def today(ctx: aura.Context) -> dict[str, Baseline]:
    """Worked out once a day, and again when older readings arrive."""
    cache = ctx.load("baselines", _Cache)
    if cache is None or cache.day != ctx.now.date():
        cache = _Cache(ctx.now.date(), before(ctx.now.date(), ctx))
        ctx.save("baselines", cache)
    return cache.baselines


def bars(sigmas: float, ctx: aura.Context) -> dict[str, float]:
    """`least_at` for each of today's baselines, which are many times slower to load. Always give the same `sigmas`."""
    kept = ctx.load("bars", _Bars)
    if kept is None or kept.day != ctx.now.date():
        kept = _Bars(ctx.now.date(), {name: own.least_at(sigmas) for name, own in today(ctx).items()})
        ctx.save("bars", kept)
    return kept.by_metric


def note_readings(days: Iterable[date], ctx: aura.Context) -> None:
    cache = ctx.load("baselines", _CacheDay)
    if cache and any(0 < (cache.day - day).days <= _DAYS for day in days):
        ctx.save("baselines", None)
        ctx.save("bars", None)


def before(day: date, ctx: aura.Context, metrics: Iterable[str] = METRICS) -> dict[str, Baseline]:
    """The day itself is left out, so that an episode is never measured against its own readings."""
    days: dict[str, list[_Day]] = {metric: [] for metric in metrics}
    for node in snapshots.between(day - timedelta(days=_DAYS), day, ctx):
        if node.data["metric"] in days and (points := snapshots.points(node)):
            days[node.data["metric"]].append([(hour_of(at, ctx.tz), value) for at, value in points])
    return {metric: _baseline(metric, own) for metric, own in days.items() if sum(map(len, own)) >= _LEAST_READINGS}


def provisional(recent: Recent, time: int, ctx: aura.Context) -> dict[str, Baseline]:
    """For the first day: its half-hourly readings before `time` or, until there are enough, its first few at rest.

    A baseline that took in each new reading would follow an episode up, and make its later minutes look calm.
    """
    day, baselines = snapshots.day_of(time, ctx), {}
    nodes = snapshots.between(day - timedelta(days=1), day + timedelta(days=1), ctx)
    for name, metric in METRICS.items():
        sample = (point for node in nodes if node.data["metric"] == name for point in snapshots.points(node))
        values = [value for at, value in sample if at < time and name != SLEEP]
        if len(values) < _LEAST_READINGS:
            earlier = recent.between(name, time - KEPT, time - 1)
            at_rest = (value for at, value in earlier if not (metric.moved_by_motion and recent.in_motion(at)))
            values = list(islice(at_rest, _LEAST_READINGS))
        if len(values) >= _LEAST_READINGS:
            baselines[name] = Baseline(0, _usual(name, [values]))
    return baselines


def _baseline(metric: str, days: Sequence[_Day]) -> Baseline:
    overall = _usual(metric, [[value for _, value in day] for day in days])
    if metric == SLEEP:
        return Baseline(len(days), overall, hours_asleep=_hours_asleep(days))
    hourly = [_by_hour(day) for day in days]
    by_hour = {}
    for hour in range(24):
        for reach in _REACHES_H:
            hours = [(hour + step) % 24 for step in range(-reach, reach + 1)]
            near = [values for day in hourly if (values := [value for own in hours for value in day[own]])]
            if len(near) >= _LEAST_DAYS_AT_AN_HOUR:
                usual, count = _usual(metric, near, _LEANING), sum(map(len, near))
                # A spread from a few readings is noisy, so it leans on the whole day's.
                spread = (count * usual.spread + _LEANING * overall.spread) / (count + _LEANING)
                by_hour[hour] = msgspec.structs.replace(usual, spread=round(spread, 4))
                break
    return Baseline(len(days), overall, by_hour)


def _by_hour(day: _Day) -> list[list[float]]:
    values: list[list[float]] = [[] for _ in range(24)]
    for hour, value in day:
        values[hour].append(value)
    return values


def _hours_asleep(nights: Sequence[_Day]) -> tuple[int, ...]:
    """Those that most nights covered. A night's reading has the hour of waking, and its length in minutes."""
    slept = Counter(
        (woke - back) % 24 for night in nights for woke, minutes in night for back in range(round(minutes / 60) + 1)
    )
    return tuple(sorted(hour for hour, count in slept.items() if 2 * count > len(nights)))


def _usual(name: str, days: Sequence[Sequence[float]], borrowed: int = 0) -> Usual:
    metric = METRICS[name]
    # Each day has one vote: a bad evening measured every minute must not outweigh two weeks measured thrice a day.
    raw = sorted((value, 1 / len(day)) for day in days for value in day)
    scaled = sorted((metric.scaled(value), weight) for value, weight in raw)
    under, over, upper = _quantiles(scaled, len(days), 0.499, 0.501, 0.75)
    centre = (under + over) / 2
    (deviation,) = _quantiles(sorted((abs(value - centre), weight) for value, weight in scaled), len(days), 0.5)
    # Most metrics have a long tail on the side of load, which the upper quartile sees.
    spread = max(deviation, upper - centre) / _QUARTILE_SIGMAS
    doubt = 1 + 3 / (len(raw) + borrowed)  # a few readings understate the spread
    low, median, high = _quantiles(raw, len(days), 0.1, 0.5, 0.9)
    return Usual(round(centre, 4), round(max(spread, metric.least_spread) * doubt, 4), median, low, high)


def _quantiles(ordered: Sequence[tuple[float, float]], total: float, *shares: float) -> list[float]:
    passed = list(accumulate(weight for _, weight in ordered))
    return [ordered[bisect_left(passed, share * total - 1e-9)][0] for share in shares]
