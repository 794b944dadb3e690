"""Agents on their own scenarios, and what a faulty plugin can cost a decision."""

import time
from datetime import timedelta
from pathlib import Path

import pytest

import aura
from aura import _native
from aura.cli.commands import bench
from plugin_support import FAULTS, faulty_source, lay_out, lay_out_project
from workloads import KEY, START

EXAMPLE = Path(__file__).parent.parent / "plugins" / "aura-loans"
GRACE_MS = 100
ROUNDS = 5


@pytest.mark.parametrize("name", ["calendar", "comms", "finance", "wellness", "loans"])
def test_agent(benchmark, report, tmp_path, monkeypatch, name):
    """What `aura bench --agent NAME` runs. The example plugin is in a worker."""
    if name == "loans":
        lay_out_project(tmp_path, EXAMPLE)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.syspath_prepend(EXAMPLE)
    samples = benchmark.pedantic(bench.measure_agent, [name])
    rows = [row for row in samples.rows() if row.name == name]
    assert [row.problem for row in rows] == [None, None]
    report(max(row.p95_ms for row in rows), rows[0].target_ms["p95"], "ms", at_most=1)


@pytest.mark.parametrize("faults", [*([fault] for fault in FAULTS), list(FAULTS)], ids=[*FAULTS, "all four"])
def test_decision_despite(benchmark, report, tmp_path, monkeypatch, faults):
    """The slowest tick, with the built-in agents running too, against the deadline plus 100 ms."""
    for fault in faults:
        lay_out(tmp_path, fault, faulty_source(fault, fault))
    monkeypatch.syspath_prepend(tmp_path)
    # An hour apart, so that the circuit breaker lets each call through.
    times, ticks_s = [START + timedelta(hours=hour) for hour in range(ROUNDS)], []

    with aura.Engine.open(tmp_path / "home", key=KEY, tz="UTC") as engine:

        def prepare():
            for fault in faults:
                engine.call(f"{fault}.pid", {})  # waits for the restart, so that each round meets the fault itself
            now = times.pop(0)
            engine.ingest(aura.Proposal(ts=now, kind="OWN", title="main is red", value=0.99, surface="SILENT"), now=now)
            return [now], {}

        def decide(now):
            started = time.perf_counter()
            (card,) = engine.tick(now=now)
            ticks_s.append(time.perf_counter() - started)
            errors = {one["name"]: one["error"] for one in engine.trace(card.id)["agents"] if one["status"] != "ok"}
            assert errors.keys() == set(faults)
            assert not any(error.startswith("resting") for error in errors.values())

        benchmark.pedantic(decide, setup=prepare, rounds=ROUNDS)
    report(1000 * max(ticks_s), _native.LISTENING_LIMIT_MS + GRACE_MS, "ms", at_most=1)
