"""The load score: how far the present readings stand out from the person's own, from 0 to 100."""

import math
from collections.abc import Collection, Mapping
from datetime import tzinfo

from msgspec import Struct

from aura_agents.wellness.baseline import Baseline
from aura_agents.wellness.metrics import HEART_RATE, HRV, METRICS, SLEEP
from aura_agents.wellness.readings import FRESH, MINUTE, Point, Recent, hour_of, moment

HIGH = 70
LOW = 50
LEAST_SIGNS = 2  # unusual metrics, without which no load is high
NEARLY_UNUSUAL_SIGMAS = 1.49  # less does not even round to unusual

_ORDINARY_LOAD = 20
_ORDINARY_SIGMAS = 1.3  # the edge of the usual range
_LEAST_SIGMAS, _UNUSUAL_SIGMAS, _MOST_SIGMAS = -2.0, 1.5, 4.3
_ORDINARY_SLOPE = 0.25
_MOTION_DISCOUNT = 0.25
_FULL_EVIDENCE = 0.9  # the weight of metrics present that gives full confidence
_SETTLED_DAYS = 7
_UNSETTLED_CONFIDENCE, _FIRST_DAY_CONFIDENCE = 0.5, 0.25
_APART = 10 * MINUTE - 30_000  # ten minutes, less the jitter of a sensor's clock
_LAST_NIGHT = 20 * 60 * MINUTE


class Driver(Struct):
    """One metric's part. `sigmas` is its distance from the usual, towards load, and `points` its share of the score.

    `beside_pulse` marks an HRV that comes with a heart rate. Within its usual range it then adds only noise.
    """

    metric: str
    value: float
    usual: tuple[float, float]
    sigmas: float
    in_motion: bool
    points: float = 0
    beside_pulse: bool = False

    @property
    def is_unusual(self) -> bool:
        return self.sigmas >= _UNUSUAL_SIGMAS and not self.in_motion

    @property
    def pull(self) -> float:
        """Its strain for each unit of weight. Ordinary wobbles count little, and a wild reading only so much."""
        sigmas = min(max(self.sigmas, _LEAST_SIGMAS), _MOST_SIGMAS)
        ordinary = 0 if self.beside_pulse else _ORDINARY_SLOPE * min(sigmas, _ORDINARY_SIGMAS)
        pull = ordinary + max(0.0, sigmas - _ORDINARY_SIGMAS)
        return pull * (_MOTION_DISCOUNT if self.in_motion else 1)


class Load(Struct, frozen=True):
    """The score is 20 plus the points of the `drivers`, which come highest first."""

    score: int
    confidence: float
    baseline_days: int
    drivers: list[Driver]


def score_of(strain: float) -> float:
    """Smooth through the ordinary load, and never beyond 0 or 100."""
    room = 100 - _ORDINARY_LOAD
    return 100 - room * math.exp(-strain) if strain > 0 else _ORDINARY_LOAD * math.exp(strain * room / _ORDINARY_LOAD)


def strain_of(score: float) -> float:
    """The inverse of `score_of`, from the ordinary load up."""
    return math.log((100 - _ORDINARY_LOAD) / (100 - score))


class Gauge(Struct, frozen=True):
    """The load at any recent time. `night` is the last night's waking time and minutes of sleep."""

    recent: Recent
    baselines: Mapping[str, Baseline]
    weights: Mapping[str, float]
    night: Point | None
    zone: tzinfo

    def of(self, values: Mapping[str, float], time: int, in_motion: Collection[str] = ()) -> Load | None:
        """None unless a reading other than sleep has a baseline."""
        drivers = self._drivers(values, hour_of(time, self.zone), in_motion)
        if all(driver.metric == SLEEP for driver in drivers):
            return None
        strains = [self.weights[driver.metric] * driver.pull for driver in drivers]
        strain, signs = sum(strains), [driver for driver in drivers if driver.is_unusual]
        score = score_of(strain) if len(signs) >= LEAST_SIGNS else min(score_of(strain), HIGH - 1)
        rate = (score - _ORDINARY_LOAD) / strain if abs(strain) > 1e-6 else 100 - _ORDINARY_LOAD
        for driver, own in zip(drivers, strains, strict=True):
            driver.points = round(own * rate, 1) + 0.0  # never -0.0
        drivers.sort(key=lambda driver: (-driver.points, driver.metric))
        days = min(self.baselines[driver.metric].days for driver in signs or drivers)
        return Load(round(score), _confidence(drivers, days), days, drivers)

    def at(self, time: int, *, after: int | None = None) -> Load | None:
        """From the fresh readings, or from those of them that were taken `after` a time."""
        levels = self.recent.levels(time - FRESH if after is None else max(after, time - FRESH), time)
        moving = [
            name for name, (at, _) in levels.items() if METRICS[name].moved_by_motion and self.recent.in_motion(at)
        ]
        return self.of(self._values(levels, time), time, moving)

    def may_be_high(self, time: int) -> bool:
        """Whether enough metrics stand out. It is far quicker to tell than the load."""
        hour, signs = hour_of(time, self.zone), 0
        for name, value in self._values(self.recent.levels(time - FRESH, time), time).items():
            if baseline := self.baselines.get(name):
                signs += round(baseline.sigmas(METRICS[name].scaled(value), hour), 2) >= _UNUSUAL_SIGMAS
        return signs >= LEAST_SIGNS

    def steady_until(self, time: int) -> int:
        """The load stays as at `time` until the hour turns, or a reading begins to count or goes stale."""
        local = moment(time).astimezone(self.zone)
        changes = [time - time % MINUTE + (60 - local.minute) * MINUTE, self.recent.next_reading(time) or 0]
        for name in self.recent.series:
            changes += [at + FRESH for at, _ in self.recent.between(name, time - FRESH, time)[-3:]]
        if self.night:
            changes += [self.night[0], self.night[0] + _LAST_NIGHT]
        return min(change for change in changes if change > time)

    def has_fallen(self, time: int) -> bool:
        """Whether new readings brought the load down, and not old ones going stale or being discounted."""
        load = self.of(self._values(self.recent.levels(time - 2 * FRESH, time), time), time)
        return load is not None and load.score < LOW

    def is_sustained(self, load: Load, time: int) -> bool:
        """Whether a high load was so ten minutes before its last unusual reading, and is so on later readings alone."""
        levels = self.recent.levels(time - FRESH, time)
        last = max(levels[d.metric][0] for d in load.drivers if d.is_unusual and d.metric != SLEEP)
        # A reading that went stale before the last one came was of another episode.
        halves = self.at(last - _APART, after=last - FRESH - 1), self.at(time, after=last - _APART)
        return all(half and half.score >= HIGH for half in halves)

    def seems_asleep(self, time: int) -> bool:
        """At an hour usually slept through, with no step taken and no use of the phone. A fever looks like load."""
        habit = self.baselines.get(SLEEP)
        if habit is None or hour_of(time, self.zone) not in habit.hours_asleep:
            return False
        stirrings = (name for name in self.recent.series if name not in (HEART_RATE, *HRV))
        return not any(value for name in stirrings for _, value in self.recent.between(name, time - FRESH, time))

    def _values(self, levels: Mapping[str, Point], time: int) -> dict[str, float]:
        values = {name: value for name, (_, value) in levels.items()}
        if self.night and 0 <= time - self.night[0] < _LAST_NIGHT:
            values[SLEEP] = self.night[1]
        return values

    def _drivers(self, values: Mapping[str, float], hour: int, in_motion: Collection[str]) -> list[Driver]:
        drivers = []
        for name, value in values.items():
            if baseline := self.baselines.get(name):
                usual, sigmas = baseline.at(hour), baseline.sigmas(METRICS[name].scaled(value), hour)
                drivers.append(Driver(name, value, (usual.low, usual.high), round(sigmas, 2), name in in_motion))
        # RMSSD and SDNN each have their own baseline, but they are one sign and count once.
        hrv = max((driver for driver in drivers if driver.metric in HRV), key=lambda driver: driver.pull, default=None)
        if hrv:
            hrv.beside_pulse = any(driver.metric == HEART_RATE for driver in drivers)
        return [driver for driver in drivers if driver.metric not in HRV or driver is hrv]


def _confidence(drivers: list[Driver], days: int) -> float:
    evidence = sum(METRICS[d.metric].weight * (_MOTION_DISCOUNT if d.in_motion else 1) for d in drivers)
    most = 1.0 if days >= _SETTLED_DAYS else _UNSETTLED_CONFIDENCE if days else _FIRST_DAY_CONFIDENCE
    return round(min(most, evidence / _FULL_EVIDENCE), 2)
