"""Holds each benchmark to its target, as a ratio to a baseline timed in the same run."""

import statistics
import time

import pytest

_RESULTS = pytest.StashKey[list]()


@pytest.fixture
def against(benchmark, request):
    """Times `subject` and `baseline` turn about, so that a disk or CPU that slows down slows both."""

    def compare(subject, baseline, *, at_most, rounds=2000, prepare=lambda: ()):
        baseline_s = []

        def setup():
            started = time.perf_counter()
            baseline()
            baseline_s.append(time.perf_counter() - started)
            return prepare(), {}

        benchmark.pedantic(subject, setup=setup, rounds=rounds, warmup_rounds=50)
        own, base = benchmark.stats.stats.median, statistics.median(baseline_s[50:])
        benchmark.extra_info.update(baseline_median_s=base, ratio=own / base, target=at_most)
        line = (
            f"{request.node.name:<34} {own * 1e6:7.1f} us / {base * 1e6:7.1f} us = {own / base:.3f} (at most {at_most})"
        )
        request.config.stash.setdefault(_RESULTS, []).append(line)
        assert own / base <= at_most, line

    return compare


def pytest_terminal_summary(terminalreporter, config):
    if lines := config.stash.get(_RESULTS, None):
        terminalreporter.section("median against baseline")
        for line in lines:
            terminalreporter.line(line)
