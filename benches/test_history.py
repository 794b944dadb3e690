"""What a long history costs: verifying it, and deciding on top of it."""

import subprocess
import sys
from datetime import timedelta

import pytest

import aura
from workloads import KEY, START, candidate, each_minute, offers, thrice_a_day

YEAR_OF_TRACES = 100_000
PEAK_MEMORY = """
import sys, aura
def peak_kb():
    return int(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
with aura.Engine.open(sys.argv[1], key=bytes.fromhex(sys.argv[2]), agents=[]) as engine:
    assert engine.audit.verify().ok
    print(peak_kb())
"""


def fill(home, traces):
    """A year that ends where the benchmarks start, with every trace kept."""
    with aura.Engine.open(home, key=KEY, tz="UTC", agents=[]) as engine:
        engine.configure("retention.traces", "never")
        for before in range(traces, 0, -1):
            engine.offer(candidate(title=f"job {before} is red"), now=START - timedelta(days=365) * before / traces)
    return home


@pytest.fixture(scope="module")
def heavy_home(tmp_path_factory):
    return fill(tmp_path_factory.mktemp("heavy"), YEAR_OF_TRACES)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_verifying_takes_constant_memory(report, heavy_home, tmp_path):
    homes = [heavy_home, fill(tmp_path, YEAR_OF_TRACES // 10)]
    whole, tenth = (
        int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, home, KEY.hex()])) for home in homes
    )
    report(whole / 1024, tenth / 1024, "MB", at_most=1.1)


@pytest.mark.parametrize(
    ("first_day", "pace", "value", "reason_code"),
    [(1, each_minute, 0.2, "below_threshold"), (60, thrice_a_day, 0.9, None)],
    ids=["silent", "shown"],
)
def test_offer_after_a_year(against, heavy_home, tmp_path, first_day, pace, value, reason_code):
    """The shown offers start late, since the pace that the busy year taught would hold each day's third."""
    with aura.Engine.open(heavy_home, key=KEY) as heavy, aura.Engine.open(tmp_path, key=KEY, tz="UTC") as empty:
        empty.configure("retention.traces", "never")
        start = START + timedelta(days=first_day)
        against(*(offers(engine, pace, value, reason_code, start) for engine in (heavy, empty)), at_most=1.3)
