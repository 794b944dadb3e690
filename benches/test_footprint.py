"""What Aura costs a host that only has it there: time to start, and memory."""

import os
import subprocess
import sys

import pytest

import aura
from workloads import KEY

SIGNALS = int(os.environ.get("AURA_BENCH_SIGNALS", 100_000))

TIMED = """
import time
started = time.perf_counter()
{}
print(time.perf_counter() - started)
"""
OPENING = "import aura; engine = aura.Engine.open({home!r}, key={key!r})"
LEAST = "import importlib.metadata, msgspec, pluggy; importlib.metadata.entry_points(group='aura')"

# A day is 1,440 signals, with a tick each hour. It prints the peak in KiB after each tenth.
LIVING = """
import random, sys
from datetime import UTC, datetime, timedelta
import aura

home, key, total = sys.argv[1], bytes.fromhex(sys.argv[2]), int(sys.argv[3])
draw, start = random.Random(0), datetime(2026, 1, 1, tzinfo=UTC)

def word():
    return "".join(draw.choices("aeioubdgklmnprst", k=draw.randint(2, 7)))

def signal(minute):
    ts, who = start + timedelta(minutes=minute), f"Friend {draw.randrange(300)}"
    if minute % 240 == 0:
        text = f"Rs.{draw.randrange(20, 900)}.00 debited from A/c XX1234 to {word().upper()} UPI Ref {minute:012}"
        return aura.Sms(ts=ts, sender="VM-ABCBNK", text=text)
    if minute % 480 == 1:
        begins = ts + timedelta(hours=draw.randint(2, 90))
        return aura.CalendarEvent(ts=ts, id=str(minute), title=word(), start=begins, end=begins + timedelta(hours=1))
    if minute % 2:
        return aura.Health(ts=ts, metric="heart_rate_bpm", value=draw.gauss(72, 6))
    text = " ".join([draw.choice(["can you send", "haha", "see you at"]), word(), word()])
    return aura.Notification(ts=ts, app="chat", channel=f"Group {draw.randrange(20)}", sender=who, text=text)

with aura.Engine.open(home, key=key, tz="UTC") as engine:
    hours = total // 600 * 10
    for hour in range(hours):
        batch = [signal(minute) for minute in range(60 * hour, 60 * hour + 60)]
        assert engine.ingest(batch, now=batch[-1].ts).accepted == 60
        for card in engine.tick(now=batch[-1].ts):
            engine.ack(card.id, now=batch[-1].ts)
        if (hour + 1) % (hours // 10) == 0:
            print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
"""


def test_starting(report, tmp_path, tmp_path_factory, monkeypatch):
    """In new interpreters, turn about, leaving out Python's own start. The store exists, and has all four agents."""
    aura.Engine.open(tmp_path, key=KEY, tz="UTC").close()
    # Both run from bytecode, as installed packages do. A checkout may have none.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.mktemp("bytecode")))
    scripts = [TIMED.format(OPENING.format(home=str(tmp_path), key=KEY)), TIMED.format(LEAST)]
    rounds = [[float(subprocess.check_output([sys.executable, "-c", each])) for each in scripts] for _ in range(21)]
    own, least = (sorted(seconds)[10] * 1000 for seconds in zip(*rounds, strict=True))
    report(own, least, "ms", at_most=2)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory(report, tmp_path):
    """Of the whole process, with four agents. AURA_BENCH_SIGNALS=1000000 is the full run."""
    printed = subprocess.check_output([sys.executable, "-c", LIVING, tmp_path, KEY.hex(), str(SIGNALS)])
    peaks_mb = [int(kib) * 1024 / 1e6 for kib in printed.split()]
    try:
        report(peaks_mb[-1], 60, "MB", at_most=1)
    finally:
        report(peaks_mb[-1], peaks_mb[4], "MB, against half way", at_most=1.05)
