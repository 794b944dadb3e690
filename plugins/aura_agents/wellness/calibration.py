"""Fits the metrics' weights to the person's own ratings, from 1 (at ease) to 5 (overwhelmed)."""

import math
from collections.abc import Mapping, Sequence
from datetime import timedelta

from msgspec import Struct

import aura
from aura_agents.wellness import snapshots
from aura_agents.wellness.load import HIGH, LOW, Load, strain_of
from aura_agents.wellness.metrics import METRICS
from aura_agents.wellness.readings import MINUTE, moment

_RATING = "rating"
_DAYS = 180
_MOST_RATINGS = 100
_LEAST_FACTOR, _MOST_FACTOR = 0.25, 2.0
_INERTIA = 3.0  # how firmly a weight holds to its default: a few ratings move it, and one does not
_SWEEPS = 60
# The strain at which each rating begins and ends: scores of 30, 50, 70 and 85 part them.
_EDGES = (-math.inf, *map(strain_of, (30, LOW, HIGH, 85)), math.inf)

_Example = tuple[int, Mapping[str, float]]  # a rating, and each metric's pull at the time


class Calibration(Struct, frozen=True):
    """How many ratings went into the weights, and by what each metric's default weight is multiplied."""

    ratings: int
    factors: dict[str, float]

    @property
    def weights(self) -> dict[str, float]:
        return {name: metric.weight * self.factors.get(name, 1) for name, metric in METRICS.items()}


def current(ctx: aura.Context) -> Calibration:
    return ctx.load("calibration", Calibration) or _refit(ctx)


def rate(rating: int, load: Load, at: int, ctx: aura.Context) -> None:
    """A second rating of the same minute replaces the first."""
    pulls = {driver.metric: round(driver.pull, 3) for driver in load.drivers}
    data = {"metric": _RATING, "readings": [(at, rating)], "pulls": pulls}
    ctx.remember(aura.Node("HealthSnapshot", f"{_RATING}/{at // MINUTE}", moment(at), data))
    _refit(ctx)


def reset(ctx: aura.Context) -> None:
    for node in ctx.recall("HealthSnapshot"):
        if node.data["metric"] == _RATING:
            ctx.forget(node)
    _refit(ctx)


def _refit(ctx: aura.Context) -> Calibration:
    today = ctx.now.date()
    nodes = snapshots.between(today - timedelta(days=_DAYS), today + timedelta(days=1), ctx)
    examples = [(node.data["readings"][0][1], node.data["pulls"]) for node in nodes if node.data["metric"] == _RATING]
    fitted = _fit(examples[-_MOST_RATINGS:])
    ctx.save("calibration", fitted)
    return fitted


def _fit(examples: Sequence[_Example]) -> Calibration:
    """Ridge regression towards the defaults, by coordinate descent. A score within its rating's band is no error."""
    parts = [{name: METRICS[name].weight * pull for name, pull in pulls.items()} for _, pulls in examples]
    factors = {name: 1.0 for name in METRICS if any(name in own for own in parts)}
    for _ in range(_SWEEPS):
        for name, factor in factors.items():
            slope, curvature = _INERTIA * (factor - 1), _INERTIA
            for (rating, _), own in zip(examples, parts, strict=True):
                if part := own.get(name):
                    strain = sum(factors[other] * value for other, value in own.items())
                    slope += part * (strain - min(max(strain, _EDGES[rating - 1]), _EDGES[rating]))
                    curvature += part * part
            factors[name] = min(max(factor - slope / curvature, _LEAST_FACTOR), _MOST_FACTOR)
    return Calibration(len(examples), {name: round(factor, 2) for name, factor in factors.items()})
