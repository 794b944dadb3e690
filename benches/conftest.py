"""Holds each benchmark to its target, as a ratio to a baseline measured in the same run."""

import hashlib
import statistics
import time
from itertools import count

import pytest
import sqlcipher3

from workloads import KEY

_RESULTS = pytest.StashKey[list]()
_BASELINE_SAMPLES = 2000


@pytest.fixture
def bare_commit(tmp_path):
    """One SQLCipher transaction: a 1.5 KB trace, two audit rows and one setting."""
    db = sqlcipher3.connect(str(tmp_path / "bare.sqlite"), isolation_level=None)
    db.executescript(f"""
        PRAGMA key = "x'{KEY.hex()}'"; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
        CREATE TABLE traces (trace_id TEXT PRIMARY KEY, ts INTEGER, payload_json TEXT, outcome TEXT);
        CREATE TABLE audit_log (seq INTEGER PRIMARY KEY, ts INTEGER, op TEXT, hash_chain TEXT);
        CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT);
        INSERT INTO settings VALUES ('budget', '');
    """)
    serials, payload, chain = count(), "x" * 1500, hashlib.sha256().hexdigest()

    def commit():
        serial = next(serials)
        db.execute("BEGIN IMMEDIATE")
        db.execute("INSERT INTO traces VALUES (?, ?, ?, 'executed_auto')", (f"tr_{serial:012}", serial, payload))
        db.execute("INSERT INTO audit_log VALUES (NULL, ?1, 'trace', ?2), (NULL, ?1, 'spend', ?2)", (serial, chain))
        db.execute("UPDATE settings SET value = ? WHERE key = 'budget'", (str(serial),))
        db.execute("COMMIT")

    yield commit
    db.close()


@pytest.fixture
def show(request):
    """Adds a line to the table that ends the run."""
    return lambda line: request.config.stash.setdefault(_RESULTS, []).append(f"{request.node.name:<38} {line}")


@pytest.fixture
def report(show):
    def hold(own, base, unit, *, at_most):
        line = f"{own:7.1f} / {base:7.1f} {unit} = {own / base:.3f} (at most {at_most})"
        show(line)
        assert own / base <= at_most, line

    return hold


@pytest.fixture
def against(benchmark, report):
    """Times `subject` and `baseline` turn about, so that a disk or CPU that slows down slows both.

    One call of the subject does `units` of the work that is compared with one call of the baseline.
    """

    def compare(subject, baseline, *, at_most, rounds=_BASELINE_SAMPLES, units=1):
        baseline_s = []

        def time_baseline():
            for _ in range(_BASELINE_SAMPLES // rounds):
                started = time.perf_counter()
                baseline()
                baseline_s.append(time.perf_counter() - started)

        benchmark.pedantic(subject, setup=time_baseline, rounds=rounds)
        report(benchmark.stats.stats.median / units * 1e6, statistics.median(baseline_s) * 1e6, "us", at_most=at_most)

    return compare


def pytest_terminal_summary(terminalreporter, config):
    if lines := config.stash.get(_RESULTS, None):
        terminalreporter.section("subject / baseline")
        for line in lines:
            terminalreporter.line(line)
