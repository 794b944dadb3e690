"""The load score: how far the present readings stand out from the person's own, from 0 to 100."""

import math
from collections.abc import Collection, Mapping

from msgspec import Struct

from aura_agents.wellness.baseline import Usual
from aura_agents.wellness.metrics import HRV, METRICS, SLEEP
from aura_agents.wellness.readings import FRESH, MINUTE, Point, Recent

HIGH = 70
LOW = 50

_ORDINARY_LOAD = 20
_ORDINARY_SIGMAS = 1.0
_MOST_SIGMAS = 4.0
_MOTION_DISCOUNT = 0.25
_FULL_EVIDENCE = 0.9  # the weight of metrics present that gives full confidence
_SETTLED_DAYS = 7
_UNSETTLED_CONFIDENCE = 0.5
_APART = 10 * MINUTE - 30_000  # ten minutes, less the jitter of a sensor's clock
_LAST_NIGHT = 20 * 60 * MINUTE


class Driver(Struct, frozen=True):
    """One metric's part. `sigmas` is its distance from the usual, towards load, and `strain` what that adds."""

    metric: str
    value: float
    usual: tuple[float, float]
    sigmas: float
    strain: float
    in_motion: bool


class Load(Struct, frozen=True):
    """`drivers` are in order of strain."""

    score: int
    confidence: float
    baseline_days: int
    drivers: list[Driver]


def compute(values: Mapping[str, float], usual: Mapping[str, Usual], in_motion: Collection[str] = ()) -> Load | None:
    """None unless a reading other than sleep has a baseline."""
    drivers = [_driver(name, value, usual[name], name in in_motion) for name, value in values.items() if name in usual]
    drivers.sort(key=lambda driver: (-driver.strain, driver.metric))
    # RMSSD and SDNN each have their own baseline, but they are one sign and count once.
    for second in [driver for driver in drivers if driver.metric in HRV][1:]:
        drivers.remove(second)
    if all(driver.metric == SLEEP for driver in drivers):
        return None

    score = 100 - (100 - _ORDINARY_LOAD) * math.exp(-sum(driver.strain for driver in drivers))
    days = min(usual[driver.metric].days for driver in [d for d in drivers if d.strain] or drivers)
    confidence = min(1.0, sum(_weight(d.metric, d.in_motion) for d in drivers) / _FULL_EVIDENCE)
    if days < _SETTLED_DAYS:
        confidence = min(confidence, _UNSETTLED_CONFIDENCE)
    return Load(round(score), round(confidence, 2), days, drivers)


class Gauge(Struct, frozen=True):
    """The load at any recent time. `night` is the last night's waking time and minutes of sleep."""

    recent: Recent
    usual: Mapping[str, Usual]
    night: Point | None

    def at(self, time: int, *, after: int | None = None) -> Load | None:
        """From the fresh readings, or from those of them that were taken `after` a time."""
        levels = self.recent.levels(time - FRESH if after is None else max(after, time - FRESH), time)
        moving = [
            name for name, (at, _) in levels.items() if METRICS[name].moved_by_motion and self.recent.in_motion(at)
        ]
        return compute(self._values(levels, time), self.usual, moving)

    def has_fallen(self, time: int) -> bool:
        """Whether new readings brought the load down, and not old ones going stale or being discounted."""
        load = compute(self._values(self.recent.levels(time - 2 * FRESH, time), time), self.usual)
        return load is not None and load.score < LOW

    def is_sustained(self, load: Load, time: int) -> bool:
        """Whether the load was high ten minutes before its last raised reading, and is so on later readings alone."""
        levels = self.recent.levels(time - FRESH, time)
        cut = max(levels[d.metric][0] for d in load.drivers if d.strain and d.metric != SLEEP) - _APART
        return all(half and half.score >= HIGH for half in (self.at(cut), self.at(time, after=cut)))

    def _values(self, levels: Mapping[str, Point], time: int) -> dict[str, float]:
        values = {name: value for name, (_, value) in levels.items()}
        if self.night and 0 <= time - self.night[0] < _LAST_NIGHT:
            values[SLEEP] = self.night[1]
        return values


def _weight(metric: str, in_motion: bool) -> float:
    return METRICS[metric].weight * (_MOTION_DISCOUNT if in_motion else 1)


def _driver(metric: str, value: float, usual: Usual, in_motion: bool) -> Driver:
    sigmas = (METRICS[metric].scaled(value) - usual.centre) / usual.spread
    strain = _weight(metric, in_motion) * max(0.0, min(sigmas, _MOST_SIGMAS) - _ORDINARY_SIGMAS)
    return Driver(metric, value, (usual.low, usual.high), round(sigmas, 2), round(strain, 3), in_motion)
