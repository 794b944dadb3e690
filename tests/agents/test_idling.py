"""Leaving out the ticks of idle agents changes nothing that a replay shows."""

import random
from collections import Counter
from datetime import datetime, timedelta

import pytest

import aura
from support import ZONE, at, flow, replay

DAYS = 3
PEOPLE = ["Asha", "Ravi", "Mira", "Kabir"]
TALK = [
    "haha that was so good",
    "on my way",
    "@Noor can you send the slides by 5 pm?",
    "Noor, are you coming tonight?",
    "who is up for dinner on Friday?",
    "there is a fire in the building, call me now",
]
KINDS = ["NEEDS_YOU", "BATCH_DIGEST", "MUTE_GROUP_30", "BREATHE_478", "SHOW_BRIEF", "LEAVE_BY_ALERT", "PARCEL"]


def life(seed):
    """The reference flows, and three seeded days of everything else over their end."""
    chance, start = random.Random(seed), at(days=-1, hours=-9)
    events = [*flow("morning-brief"), *flow("quiet-group-chat"), *flow("spend-mirror")]

    def add(type, minute, **fields):
        events.append({"type": type, "ts": (start + timedelta(seconds=round(minute * 60))).isoformat(), **fields})

    def minutes(count):
        return [chance.uniform(0, DAYS * 1440) for _ in range(count)]

    def say(minute, channel, text, **fields):
        add("notification", minute, app="chat", channel=channel, sender=chance.choice(PEOPLE), text=text, **fields)

    tense = minutes(4)
    for minute in range(-1440, DAYS * 1440, 9):
        strain = any(0 <= minute - began < 50 for began in tense)
        add("health", minute, metric="heart_rate_bpm", value=chance.gauss(70 + 28 * strain, 3))
        add("health", minute, metric="rmssd_ms", value=chance.gauss(50 - 32 * strain, 3))
    for day in range(DAYS):
        add("health", day * 1440 + chance.uniform(200, 480), metric="sleep_min", value=chance.choice([280, 300, 450]))
    for began in [*minutes(2), tense[0] + 15]:
        for serial in range(25):
            say(began + serial / 4, "Flat", chance.choice(TALK[:2] * 6 + TALK[2:5]))
    for minute in minutes(40):
        say(minute, chance.choice([None, "Flat"]), chance.choice(TALK), outgoing=chance.random() < 0.2)
    for serial, minute in enumerate(minutes(12)):
        sender = f"{chance.choice(PEOPLE)}@uni.example"
        text = "Noor, could you sign the form and send it back today?"
        add("email", minute, id=f"m{serial % 10}", sender=sender, to=["noor@uni.example"], subject="Form", text=text)
    for serial, minute in enumerate(minutes(6)):
        begins = (start + timedelta(minutes=round(minute + chance.uniform(20, 900)))).isoformat()
        add("calendar", minute, id=f"x{serial % 5}", title="Lab", start=begins, travel_min=chance.choice([None, 25]))
    for serial, minute in enumerate(minutes(6)):
        add("candidate", minute, kind="PARCEL", title=f"Parcel {serial}", value=chance.uniform(0.5, 1))
    for minute in minutes(6):
        add("transaction", minute, amount=chance.choice([90, 400, 9000]), currency="INR", direction="debit")
    for minute in minutes(14):
        add("device", minute, event=chance.choice(["unlock"] * 4 + ["dnd_on", "dnd_off", "dnd_off"]))
    for minute in minutes(12):
        action = chance.choice(["useful", "dismiss"])
        add("react", minute, to=chance.choice(KINDS), action=action, after_s=chance.choice([0, 40, 4000]))
    return events


def run(events, *, may_idle):
    """The lines, the traces' choices, and how often agents were called."""
    calls = Counter()
    with aura.Engine.temporary(tz=ZONE, simulated=True) as engine:
        engine.configure("comms.names", "Noor, noor@uni.example")
        engine._runner.idling.is_allowed = may_idle
        engine._runner.on_timing = lambda agent, _: calls.update([agent])
        lines = replay(events, engine=engine)
        traces = [(trace["ts"], trace["chosen"], trace["candidates"]) for trace in engine.traces(now=at(days=3))]
    return lines, traces, calls


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(1, 8))])
def test_a_replay_shows_what_a_tick_at_every_instant_would(seed):
    events = life(seed)
    *spared, few = run(events, may_idle=True)
    *asked, many = run(events, may_idle=False)
    assert spared == asked
    assert len({kind for line in asked[0] if line["event"] == "card" for kind in line["kinds"]}) >= 5
    assert few["finance"] < many["finance"] / 2


def live(events, *, may_idle):
    """What a host that ticks only at deadlines is told, and how often it ticked. It takes no taps."""
    told, ticks = [], 0
    signals = sorted(
        (event for event in events if event["type"] not in ("react", "clock")),
        key=lambda event: datetime.fromisoformat(event["ts"]),
    )
    with aura.Engine.temporary(tz=ZONE, simulated=True) as engine:
        engine.configure("comms.names", "Noor, noor@uni.example")
        engine._runner.idling.is_allowed = may_idle
        engine.on_event(lambda event: told.append((event.name, event.ts, event.data)))
        now = datetime.fromisoformat(signals[0]["ts"])
        for signal in signals:
            comes = datetime.fromisoformat(signal["ts"])
            while (due := min(filter(None, (engine.next_deadline(), engine._client.next_chore(), comes)))) < comes:
                now, ticks = max(now, due), ticks + 1
                for card in engine.tick(now=now):
                    engine.ack(card.id, now=now)
            engine.ingest(signal, now=(now := comes))
    return told, ticks


@pytest.mark.full
@pytest.mark.parametrize("seed", range(2))
def test_a_live_host_is_told_what_a_tick_after_every_signal_would_tell(seed):
    (spared, few), (asked, many) = (live(life(seed), may_idle=may_idle) for may_idle in (True, False))
    assert spared == asked
    assert sum(name == "card" for name, _, _ in asked) >= 5
    assert few < many
