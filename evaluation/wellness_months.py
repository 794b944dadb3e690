"""Simulated months of four invented people: sleep, meals, walks, workouts and busy group chats."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import aura

ZONE = "Asia/Kolkata"
START = datetime(2026, 4, 1, tzinfo=ZoneInfo(ZONE))
DAYS = 30
EPISODE_MIN = 40

_DAY = 24 * 60


@dataclass(frozen=True, kw_only=True)
class Person:
    """`workout_bpm` is the range that the effort moves in, and the `every` fields are in minutes."""

    pulse: float
    hrv_ms: float
    workout_bpm: tuple[float, float]
    workout_cadence: int
    pulse_every: int
    hrv_every: int
    steps_every: int
    has_sdnn: bool = False
    reports_sleep: bool = True
    reports_usage: bool = True
    bedtime_spread_min: float = 30


PEOPLE = {
    "runner": Person(
        pulse=62, hrv_ms=60, workout_bpm=(140, 170), workout_cadence=165,
        pulse_every=5, hrv_every=120, steps_every=10, has_sdnn=True,
    ),
    "cyclist": Person(
        pulse=70, hrv_ms=42, workout_bpm=(120, 155), workout_cadence=0,
        pulse_every=5, hrv_every=5, steps_every=5,
    ),
    "lifter": Person(
        pulse=74, hrv_ms=35, workout_bpm=(100, 145), workout_cadence=8,
        pulse_every=10, hrv_every=10, steps_every=10,
        reports_sleep=False, reports_usage=False, bedtime_spread_min=80,
    ),
    "walker": Person(
        pulse=80, hrv_ms=24, workout_bpm=(100, 118), workout_cadence=115,
        pulse_every=10, hrv_every=30, steps_every=15,
    ),
}  # fmt: skip


@dataclass(frozen=True)
class _Plan:
    """Minutes since the start."""

    nights: list[range]
    workouts: list[range]
    walks: list[range]
    meals: list[int]
    bursts: list[int]


def episodes() -> list[int]:
    """When stress is planted, if it is: every other day from the second week, at hours with no workout."""
    return [day * _DAY + (14 + day % 3) * 60 for day in range(8, DAYS, 2)]


def month(person: Person, seed: int, *, has_stress: bool = False) -> list[aura.Signal]:
    """Stress adds 20 bpm, takes 40% off HRV, and disturbs the use of the phone."""
    rng = random.Random(seed)
    plan = _plan(person, rng)
    tense = {minute for start in episodes() if has_stress for minute in range(start, start + EPISODE_MIN)}
    signals = [*_body(person, plan, tense, rng), *_chats(plan)]
    if person.reports_usage:
        signals += _usage(plan, tense, rng)
    if person.reports_sleep:
        signals += [aura.Health(ts=at(night.stop), metric="sleep_min", value=len(night) - 25) for night in plan.nights]
    return sorted(signals, key=lambda signal: signal.ts)


def at(minute: float) -> datetime:
    return START + timedelta(minutes=minute)


def _plan(person: Person, rng: random.Random) -> _Plan:
    plan = _Plan([], [], [], [], [])
    for day in range(DAYS):
        midnight, is_weekend = day * _DAY, day % 7 in (3, 4)
        bedtime = midnight - 45 + 75 * is_weekend + round(rng.gauss(0, person.bedtime_spread_min))
        plan.nights.append(range(bedtime, woke := bedtime + rng.randrange(430, 520)))
        plan.meals.extend(midnight + hour * 60 + rng.randrange(60) for hour in (8, 12, 20))
        for _ in range(3):
            plan.walks.append(range(start := rng.randrange(woke, midnight + 21 * 60), start + rng.randrange(4, 20)))
        plan.bursts.append(rng.randrange(woke, midnight + 22 * 60))
        if rng.random() < 4 / 7:
            start = rng.choice((woke + 20, midnight + 18 * 60 + rng.randrange(90)))
            plan.workouts.append(range(start, end := start + rng.randrange(30, 75)))
            plan.bursts.append(rng.randrange(start, end + 60))  # the worst time for one
    return plan


def _body(person: Person, plan: _Plan, tense: set[int], rng: random.Random) -> Iterator[aura.Signal]:
    """HRV falls as the pulse rises, so the two are never independent signs. Both settle slowly after a workout."""
    asleep, training, walking = ({m for span in own for m in span} for own in (plan.nights, plan.workouts, plan.walks))
    meals = set(plan.meals)
    raised = fatigue = digestion = drift = day_offset = effort = steps = 0.0
    for minute in range(DAYS * _DAY):
        if minute % _DAY == 0:
            day_offset = rng.gauss(0, 2.5)
        if minute % 3 == 0:
            effort = rng.uniform(*person.workout_bpm) - person.pulse
        target = effort if minute in training else 26 if minute in walking else -13 if minute in asleep else 0
        raised += (target + 20 * (minute in tense) - raised) / 2.5
        fatigue += ((0.25 * effort if minute in training else 0) - fatigue) / (20 if minute in training else 50)
        digestion = 7 if minute in meals else digestion * 0.985
        drift = 0.95 * drift + rng.gauss(0, 0.5 if minute in asleep else 1.2)
        steps += person.workout_cadence if minute in training else 105 if minute in walking else 0
        rhythm = 2.5 * math.sin(2 * math.pi * (minute % _DAY - 600) / _DAY)
        excess = raised + fatigue * (minute not in training) + digestion + drift + day_offset + rhythm
        if minute % person.pulse_every == 0:
            yield aura.Health(ts=at(minute), metric="heart_rate_bpm", value=round(person.pulse + rng.gauss(excess, 3)))
        if minute % person.hrv_every == 0:
            hrv = round(person.hrv_ms * rng.lognormvariate(-0.025 * excess, 0.18), 1)
            yield aura.Health(ts=at(minute), metric="sdnn_ms" if person.has_sdnn else "rmssd_ms", value=hrv)
        if minute % person.steps_every == 0 and steps:
            yield aura.Health(ts=at(minute), metric="steps", value=steps)
            steps = 0


def _usage(plan: _Plan, tense: set[int], rng: random.Random) -> Iterator[aura.Signal]:
    for minute in range(0, DAYS * _DAY, 10):
        if rng.random() < 0.6 and not any(minute in night for night in plan.nights):
            switches = rng.gammavariate(5, 0.8) * (2.5 if minute in tense else 1)
            entropy = rng.gauss(3.1, 0.25) + 0.8 * (minute in tense)
            yield aura.Usage(ts=at(minute), metric="app_switches_per_min", value=round(switches, 1))
            yield aura.Usage(ts=at(minute), metric="typing_entropy", value=round(entropy, 2))


def _chats(plan: _Plan) -> Iterator[aura.Signal]:
    for start in plan.bursts:
        for count in range(22):
            ts = at(start + count // 6)
            yield aura.Notification(ts=ts, id=f"{start}-{count}", app="chat", channel="Club", sender="A", text="haha")
