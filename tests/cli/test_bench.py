import itertools

import pytest

import aura
from aura.cli import flows, timings
from aura.cli.commands import bench


@pytest.fixture(autouse=True)
def short_run(monkeypatch):
    """A few samples of each kind."""
    monkeypatch.setattr(bench, "_ROUNDS", 1)
    monkeypatch.setattr(bench, "_OFFERS", 12)
    monkeypatch.setattr(bench, "_VALIDATIONS", 20)


@pytest.fixture
def easy_targets(monkeypatch):
    targets = {name: {"p95": 1e9} for name in timings.TARGETS_MS}
    monkeypatch.setattr(timings, "TARGETS_MS", targets)
    return targets


def made_up(monkeypatch, agent_s=(0.001,), deliberation_s=(0.001,), validation_s=(0.0001,)):
    samples = timings.Samples(
        agents={("comms", "all ticks"): list(agent_s)},
        stages={("deliberation", "shown"): list(deliberation_s), ("validation", "traces"): list(validation_s)},
    )
    monkeypatch.setattr(bench, "measure", lambda home: samples)


def test_every_agent_and_stage_is_measured(run, easy_targets):
    rows = {(row["name"], row["case"]): row for row in run("bench", "--json").values}
    agents = itertools.product(("calendar", "comms", "finance", "wellness"), ("all ticks", "deciding"))
    assert list(rows) == [*agents, ("deliberation", "shown"), ("deliberation", "silent"), ("validation", "traces")]
    assert all(0 < row["p50_ms"] <= row["p95_ms"] <= row["p99_ms"] for row in rows.values())
    assert 6 <= rows["comms", "deciding"]["samples"] < rows["comms", "all ticks"]["samples"]
    assert rows["deliberation", "shown"]["samples"] == rows["deliberation", "silent"]["samples"] == 6


def test_percentiles_are_by_nearest_rank(run, monkeypatch):
    made_up(monkeypatch, agent_s=[n / 1000 for n in range(200, 0, -1)])
    row = run("bench", "--json").values[0]
    assert (row["p50_ms"], row["p95_ms"], row["p99_ms"]) == (100, 190, 198)


@pytest.mark.parametrize("columns", [80, 50])
@pytest.mark.parametrize(
    ("samples", "verdict"),
    [
        ({"agent_s": [0.299] * 90 + [0.699] * 6 + [9] * 4}, "Every target is met."),
        ({"agent_s": [0.301]}, "Missed comms: p50 is over 300 ms"),
        ({"agent_s": [0.001] * 94 + [0.701] * 6}, "Missed comms: p95 is over 700 ms"),
        ({"deliberation_s": [0.001] * 94 + [0.211] * 6}, "Missed deliberation: p95 is over 210 ms"),
        ({"deliberation_s": []}, "Missed deliberation: nothing was measured"),
        ({"validation_s": [0.0051]}, "Missed validation: p95 is over 5 ms"),
    ],
)
def test_a_miss_exits_1_and_is_named(run, monkeypatch, samples, verdict, columns):
    made_up(monkeypatch, **samples)
    shown = run("bench", code=int("Missed" in verdict), columns=columns)
    assert shown.words.endswith(verdict)
    assert max(map(len, shown.out.splitlines())) <= columns


def test_an_agent_that_fails_is_a_miss(run, install, easy_targets, monkeypatch):
    class Broken:
        manifest = aura.Manifest(name="broken")

        def observe(self, signals, ctx):
            pass

        def propose(self, ctx):
            raise KeyError

    install(Broken())
    shortest = flows.sample_flows()["Morning brief"]
    monkeypatch.setattr(flows, "sample_flows", lambda: {"": shortest})
    rows = run("bench", "--json", code=1).values
    assert {row["name"] for row in rows if not row["ok"]} == {"broken"}
    assert "KeyError" in rows[0]["problem"]
