"""What the benchmarks run."""

from datetime import UTC, datetime, timedelta
from itertools import count

import aura

KEY = bytes(range(32))
START = datetime(2026, 5, 7, 7, tzinfo=UTC)  # after 00:05, so that a day's first call also seals the day before
# Runs the command line, and then prints its peak memory in KiB.
WITH_PEAK_MEMORY = """
import sys
from aura.cli import main
main(sys.argv[1:], standalone_mode=False)
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
"""


def candidate(value=0.9, title="main is red"):
    facts = {"branch": "main", "failures": aura.Fact(7, usual=(0, 1), phrase="7 tests fail"), "minutes": 12.5}
    return aura.Candidate(kind="BUILD_FAILED", title=title, body="Since 09:12.", value=value, facts=facts)


def each_minute(serial):
    return timedelta(minutes=serial)


def thrice_a_day(serial):
    """In waking hours, since a card at night would wait for the morning."""
    return timedelta(days=serial // 3, hours=serial % 3 * 7)


def offers(engine, pace, value, reason_code, start=START):
    """A call to time, which makes the next offer and checks that it took the intended path."""
    turns = ((candidate(value, f"build {serial} is red"), start + pace(serial)) for serial in count(1))

    def offer():
        idea, now = next(turns)
        decision = engine.offer(idea, now=now)
        assert (decision.reason_code, decision.card is None) == (reason_code, reason_code is not None)

    return offer
