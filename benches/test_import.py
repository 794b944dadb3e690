"""What `aura import` costs. The large exports take minutes, and run only with AURA_BENCH_IMPORT_MB set (to 1024)."""

import json
import os
import subprocess
import sys
import time

import pytest

from big_exports import write_apple_health, write_mbox
from workloads import KEY, WITH_PEAK_MEMORY

LARGE_MB = int(os.environ.get("AURA_BENCH_IMPORT_MB", 0))


def import_arguments(home, path):
    return ["--home", str(home), "--tz", "UTC", "--json", "import", str(path)]


def measure(write, folder, size):
    """Milliseconds for each MB of the export, and the peak memory in MB."""
    folder.mkdir()
    path = write(folder / "export", size)
    command = [sys.executable, "-c", WITH_PEAK_MEMORY, *import_arguments(folder / "home", path)]
    started = time.perf_counter()
    summary, peak_kb = subprocess.check_output(command, env=os.environ | {"AURA_KEY": KEY.hex()}).splitlines()
    elapsed_s, written = time.perf_counter() - started, path.stat().st_size
    path.unlink()
    assert written >= size
    assert json.loads(summary)["added"] > size / 20_000
    assert json.loads(summary)["failed"] == 0
    return elapsed_s * 1000 / (written / 1e6), int(peak_kb) * 1024 / 1e6


@pytest.mark.skipif(not LARGE_MB or sys.platform != "linux", reason="needs AURA_BENCH_IMPORT_MB, and reads /proc")
@pytest.mark.parametrize("write", [write_apple_health, write_mbox], ids=["apple", "mbox"])
def test_importing_a_large_export(report, tmp_path, write):
    tenth_ms, _ = measure(write, tmp_path / "tenth", LARGE_MB * 2**20 // 10)
    whole_ms, peak_mb = measure(write, tmp_path / "whole", LARGE_MB * 2**20)
    try:
        report(peak_mb, 200, "MB", at_most=1)
    finally:
        report(whole_ms, tenth_ms, "ms/MB", at_most=1.25)
