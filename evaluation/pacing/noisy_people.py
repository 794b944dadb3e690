"""Simulated people whose apps repeat themselves, run through the night, and mix junk and gold under one kind."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from evaluation.pacing.people import DAYS, MANNERS, START, Manner, Person, Row, answer, by_time, clip, poisson

_AWAKE = range(7, 23)


@dataclass(frozen=True)
class Stream:
    """One sort of thing that an app sends. It claims `claim`, or else about its worth, and says it again and again."""

    kind: str
    source: str
    per_day: float
    worth: float
    matters_min: float
    claim: float | None = None
    tag: str | None = None
    hours: range = _AWAKE
    repeats_every_min: float | None = None
    names_topic: bool = False
    resolves: bool = False


def simulate_noisy(seed: int) -> Person:
    rng = random.Random(f"noisy {seed}")
    manner, streams = MANNERS[seed % len(MANNERS)], _streams(rng)
    events: list[Row] = []
    truth: list[Row] = []
    for midnight in (START + timedelta(days=day) for day in range(DAYS)):
        for stream in streams:
            for _ in range(poisson(rng, stream.per_day)):
                at = midnight + timedelta(seconds=rng.randrange(stream.hours.start * 3600, stream.hours.stop * 3600))
                name, worth, due = f"c{len(truth)}", clip(rng.gauss(stream.worth, 0.1)), _on_waking(at)
                end = due + timedelta(minutes=stream.matters_min)
                truth.append({"id": name, "ts": due.isoformat(), "expires": end.isoformat(), "true_value": worth})
                events += _firings(rng, stream, manner, name, worth, (at, end))
    last = START + timedelta(days=DAYS, hours=12)
    events.append({"type": "clock", "ts": last.isoformat()})
    return Person(f"noisy-{manner.name}-{seed}", by_time(events), by_time(truth), _AWAKE)


def _streams(rng: random.Random) -> list[Stream]:
    def about(typical: float) -> float:
        return typical * rng.uniform(0.6, 1.4)

    claim, all_day = rng.uniform(0.55, 0.75), range(24)
    return [
        Stream(
            "ALERT",
            "monitor",
            about(1.2),
            0.68,
            240,
            hours=all_day,
            repeats_every_min=rng.choice((10, 20, 30)),
            resolves=True,
        ),
        Stream("REMINDER", "assistant", about(0.8), 0.6, 480, repeats_every_min=about(60), names_topic=True),
        Stream("BACKUP", "nas", about(2), 0.2, 240, claim=about(0.55), hours=range(6), repeats_every_min=45),
        Stream("MESSAGE", "home", about(1), 0.8, 60, claim=claim, tag="door"),
        Stream("MESSAGE", "home", about(3), 0.15, 60, claim=claim, tag="battery", hours=all_day),
        Stream("MESSAGE", "home", about(2), 0.25, 60, claim=claim, tag="update", hours=all_day),
        Stream("NEWS", "news", about(3), 0.42, 120),
        Stream("VITAL", "family", about(0.3), 0.97, 30),
    ]


def _firings(
    rng: random.Random, stream: Stream, manner: Manner, name: str, worth: float, span: tuple[datetime, datetime]
) -> Iterator[Row]:
    """Each has an id of its own, which is the thing's, a slash and a number. None states an expiry."""
    (at, end), action = span, answer(rng, manner, worth)
    claim = round(clip(rng.gauss(stream.claim or worth, 0.07)), 2)
    step = timedelta(minutes=stream.repeats_every_min) if stream.repeats_every_min else end - at
    for number in range(max(1, (end - at) // step)):
        fired = at + number * step
        row = {"ts": fired.isoformat(timespec="seconds"), "id": f"{name}/{number}"}
        if action:
            after_s = manner.after_s + (_on_waking(fired) - fired).total_seconds()  # a sleeper answers nothing
            yield {"type": "react", "ts": row["ts"], "to": row["id"], "action": action, "after_s": after_s}
        words = {"title": f"{name}, notice {number}", "topic": name} if stream.names_topic else {"title": name}
        labels = {"source": stream.source, "tags": [stream.tag] if stream.tag else []}
        yield row | words | labels | {"type": "candidate", "kind": stream.kind, "value": claim}
    if stream.resolves:
        yield {"type": "resolve", "ts": end.isoformat(timespec="seconds"), "topic": name, "source": stream.source}


def _on_waking(at: datetime) -> datetime:
    if at.hour in _AWAKE:
        return at
    return (at + timedelta(hours=24 - _AWAKE.stop)).replace(hour=_AWAKE.start, minute=0, second=0)
