"""A wrist, a chat and an inbox of any length, as events. They are generated, or else repeat real ones."""

import csv
import gzip
import json
import random
from datetime import datetime, timedelta
from itertools import accumulate, count, cycle, islice
from typing import NamedTuple

from workloads import START

_SENDERS = [f"{first} {last}" for first in ("Asha", "Ravi", "Mira", "Tom", "Zoya") for last in ("Rao", "Lee", "Khan")]
_COMMON = "the to i a it you is and that of in for but with this have be on not if so can we do what there are my"
_ASKS = ["Can you send the slides by 5 pm?", "Noor, could you look at this today?", "Does anyone know why it fails?"]


class Life(NamedTuple):
    events: list[dict]
    names: str = ""
    tz: str = "UTC"


def wrist(days, data=None):
    """A heart rate each minute, and an HRV in about half of them."""
    if data:
        with (data / "wrist-stress.csv").open() as file:
            minutes = cycle([(row["heart_rate_bpm"], row["rmssd_ms"]) for row in csv.DictReader(file)])
    else:
        minutes = _pulse(random.Random(0))
    events = [
        {"type": "health", "ts": (START + timedelta(minutes=minute)).isoformat(), "metric": name, "value": float(value)}
        for minute, values in enumerate(islice(minutes, days * 1440))
        for name, value in zip(("heart_rate_bpm", "rmssd_ms"), values, strict=True)
        if value
    ]
    return Life(events)


def chat(messages, lives=None):
    """One busy group, with lulls and bursts."""
    if lives:
        return _repeated(lives / "chat", messages)
    chance, events, ts = random.Random(0), [], START
    say = _writer(chance)
    for serial in range(messages):
        ts += timedelta(seconds=chance.expovariate(1 / (9000 if chance.random() < 0.08 else 70)))
        message = {"app": "chat", "channel": "Studio", "sender": chance.choice(_SENDERS), "text": say(1, 3)}
        outgoing = chance.random() < 0.03
        events.append(
            {"type": "notification", "id": f"m{serial}", "ts": ts.isoformat(), "outgoing": outgoing} | message
        )
    return Life(events, "Noor")


def inbox(mails, lives=None):
    """People's mail, of which a third is the person's own."""
    if lives:
        return _repeated(lives / "mail", mails)
    chance, events = random.Random(0), []
    say = _writer(chance)
    for serial in range(mails):
        other, outgoing = f"{chance.choice(_SENDERS).replace(' ', '.')}@{serial % 9}.example", chance.random() < 0.3
        sender, to = ("noor@home.example", other) if outgoing else (other, "noor@home.example")
        mail = {"sender": sender, "to": [to], "subject": say(1, 1)[:40], "text": say(2, 24), "outgoing": outgoing}
        events.append({"type": "email", "id": f"m{serial}", "ts": (START + timedelta(hours=serial)).isoformat()} | mail)
    return Life(events, "Noor, noor@home.example")


def _pulse(chance):
    """It wanders, and is raised for half an hour every other day."""
    level = 0
    for minute in count():
        level, strain = 0.9 * level + chance.gauss(0, 2), minute % 2880 in range(600, 630)
        hrv = round(max(5, chance.gauss(48 - level - 28 * strain, 6)), 1) if chance.random() < 0.5 else None
        yield round(74 + level + 25 * strain, 1), hrv


def _writer(chance):
    """Writes sentences whose words are as unevenly common as a language's, so that no cache holds them all."""
    rare = ["".join(chance.choices("eeettaaoinshrdlucmfw", k=chance.randint(3, 9))) for _ in range(30_000)]
    words = _COMMON.split() + rare
    weights = list(accumulate(1 / rank for rank in range(3, len(words) + 3)))

    def sentence():
        if chance.random() < 0.06:
            return chance.choice(_ASKS)
        return " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(3, 16))).capitalize() + "."

    return lambda least, most: " ".join(sentence() for _ in range(chance.randint(least, most)))


def _repeated(folder, length):
    """The folder's largest life, begun again as often as it takes."""
    life = json.loads(gzip.decompress(max(folder.glob("*.json.gz"), key=lambda path: path.stat().st_size).read_bytes()))
    times = [datetime.fromisoformat(event["ts"]) for event in life["events"]]
    span = timedelta(days=(max(times) - min(times)).days + 1)
    events = (
        event | {"id": f"{lap}-{event['id']}", "ts": (ts + lap * span).isoformat()}
        for lap in count()
        for event, ts in zip(life["events"], times, strict=True)
    )
    return Life(list(islice(events, length)), life["names"], life["tz"])
