"""Simulated people: what their apps propose, what each thing is really worth to them, and how they answer."""

import gzip
import json
import math
import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

DAYS = 70
START = datetime.fromisoformat("2026-03-02T00:00:00+05:30")

Row = dict[str, Any]


@dataclass(frozen=True)
class Person:
    """`events` is an event file for `aura replay`. `truth` has each candidate's real value, which Aura never sees."""

    name: str
    events: list[Row]
    truth: list[Row]
    awake: range = range(24)  # hours in which a card does not wake them


@dataclass(frozen=True)
class Kind:
    name: str
    per_day: float
    worth: float
    spread: float
    overclaim: float
    life_min: float
    peak_hour: float
    hours_spread: float
    weekend_share: float = 1.0


@dataclass(frozen=True)
class Manner:
    """How often a person taps Useful on what is, and Dismiss on what is not, and how unsteadily they judge."""

    name: str
    useful: float
    dismiss: float
    noise: float = 0.08
    after_s: int = 20


MANNERS = (
    Manner("steady", 0.6, 0.6),
    Manner("eager", 0.9, 0.9),
    Manner("seldom", 0.2, 0.25),
    Manner("praises", 0.6, 0.0),
    Manner("complains", 0.0, 0.7),
    Manner("moody", 0.5, 0.5, noise=0.2),
    Manner("slow", 0.5, 0.6, after_s=3000),
    Manner("curt", 0.3, 0.8),
)
_WAKING_HOURS = ((7, 23), (5, 20), (10, 24), (8, 22), (0, 24))


def recorded() -> list[Person]:
    """Three people from another simulator, which differ in kinds, rates and hours."""

    def rows(name: str) -> list[Row]:
        with gzip.open(Path(__file__).with_name("days") / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]

    return [Person(name, rows(name), rows(f"{name}.truth")) for name in ("on-call", "quiet", "student")]


def simulate(seed: int, *, sours_on_day: int | None = None) -> Person:
    """With `sours_on_day`, the kind MAIN becomes worthless on that day and goes on claiming what it did."""
    rng = random.Random(seed)
    manner, hours = MANNERS[seed % len(MANNERS)], _WAKING_HOURS[seed % len(_WAKING_HOURS)]
    kinds = usual_kinds(rng, hours)
    events: list[Row] = []
    truth: list[Row] = []
    for day in range(DAYS):
        midnight = START + timedelta(days=day)
        busyness = rng.lognormvariate(-0.045, 0.3)
        for kind in kinds:
            rate = kind.per_day * busyness * (kind.weekend_share if midnight.weekday() >= 5 else 1)
            for _ in range(poisson(rng, rate)):
                at = midnight + timedelta(seconds=int(hour_of(rng, kind, hours) * 3600))
                worth = clip(rng.gauss(kind.worth, kind.spread))
                stated = round(clip(worth + kind.overclaim + rng.gauss(0, 0.07)), 2)
                if kind.name == "MAIN" and sours_on_day is not None and day >= sours_on_day:
                    worth = clip(rng.gauss(0.1, 0.05))
                row = {"id": f"c{len(truth)}", "ts": at.isoformat()}
                row["expires"] = (at + timedelta(minutes=kind.life_min)).isoformat()
                truth.append(row | {"true_value": round(worth, 3)})
                if action := answer(rng, manner, worth):
                    react = {"to": row["id"], "action": action, "after_s": manner.after_s}
                    events.append({"type": "react", "ts": row["ts"]} | react)
                events.append(row | {"type": "candidate", "kind": kind.name, "title": row["id"], "value": stated})
    events.append({"type": "clock", "ts": (START + timedelta(days=DAYS, seconds=-1)).isoformat()})
    return Person(f"{manner.name}-{seed}", by_time(events), by_time(truth))


def usual_kinds(rng: random.Random, hours: tuple[int, int]) -> list[Kind]:
    volume = rng.choice((0.5, 1, 1, 2))

    def kind(name: str, per_day: tuple[float, float], worth: tuple[float, float], claim: tuple[float, float]) -> Kind:
        return Kind(
            name,
            per_day=rng.uniform(*per_day) * volume,
            worth=rng.uniform(*worth),
            spread=rng.uniform(0.12, 0.18),
            overclaim=rng.uniform(*claim),
            life_min=rng.choice((30, 60, 120, 240, 480)),
            peak_hour=rng.uniform(*hours),
            hours_spread=rng.uniform(2, 6),
            weekend_share=rng.choice((1, 1, 0.3, 1.5)),
        )

    kinds = [kind("MAIN", (1.2, 2.5), (0.58, 0.7), (-0.1, 0.05))]
    kinds += [kind(f"FAIR_{n}", (1, 4), (0.38, 0.58), (-0.1, 0.1)) for n in range(rng.randint(1, 3))]
    kinds += [kind(f"PUSHY_{n}", (1.5, 5), (0.12, 0.32), (0.2, 0.5)) for n in range(rng.randint(1, 3))]
    life_min, peak_hour = rng.choice((10, 15, 20, 45)), rng.uniform(hours[0] + 4, hours[1])
    return [*kinds, Kind("VITAL", rng.uniform(0.15, 0.6), 0.95, 0.04, -0.02, life_min, peak_hour, 3)]


def answer(rng: random.Random, manner: Manner, worth: float) -> str | None:
    felt, bothers = rng.gauss(worth, manner.noise), rng.random()
    if felt > 0.5 and bothers < manner.useful:
        return "useful"
    return "dismiss" if felt < 0.4 and bothers < manner.dismiss else None


def hour_of(rng: random.Random, kind: Kind, hours: tuple[int, int]) -> float:
    while not hours[0] <= (hour := rng.gauss(kind.peak_hour, kind.hours_spread)) < hours[1]:
        pass
    return hour


def poisson(rng: random.Random, mean: float) -> int:
    count, product = 0, rng.random()
    while product > math.exp(-mean):
        count, product = count + 1, product * rng.random()
    return count


def clip(value: float) -> float:
    return min(max(value, 0.0), 1.0)


def by_time(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: row["ts"])
