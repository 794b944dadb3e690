"""`aura energy`, from a process of its own where that matters."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from aura.cli import main
from support import at


@pytest.fixture
def energy(home):
    def run(*args, code=0):
        runner = CliRunner(env={"COLUMNS": "100", "FORCE_COLOR": None}, catch_exceptions=False)
        result = runner.invoke(main, ["--home", str(home), "energy", *args])
        assert result.exit_code == code, result.stderr
        return json.loads(result.stdout) if "--json" in args else " ".join(result.output.split())

    return run


def test_move_to_options_reaches_a_loop_from_another_process(engine, home):
    command = [sys.executable, "-m", "aura", "--home", home, "--json", "energy", "move-to-options"]
    with engine.session() as session, session.turn() as turn:
        loop = turn.loop()
        for cycle in loop:
            cycle.note(option="Take the train")
            assert json.loads(subprocess.check_output(command))["sessions"] == [session.id]
    result = loop.result
    assert (result.cycles, result.state, result.reason, result.options) == (
        1,
        "OPTIONS",
        "move_to_options",
        ("Take the train",),
    )
    assert session.record()["budget_breach_count"] == 0


@pytest.mark.parametrize(
    ("asked", "nudges", "state"), [("stop", [None], "EXIT"), ("shorten", [None, "shorten"], "OPTIONS")]
)
def test_a_request_holds_for_the_running_turn_alone(session, energy, spin, asked, nudges, state):
    assert "No turn is running" in energy(asked)
    with session.turn() as turn:
        loop, seen = turn.child().loop(), []
        for cycle in loop:
            seen.append(cycle.nudge)
            assert session.id in energy(asked)
    assert (seen, loop.result.state) == (nudges, state)
    with session.turn() as turn:
        assert spin(turn).cycles == 6


def test_a_request_may_name_its_session(engine, session, energy, spin):
    with engine.session() as other, other.turn() as spared, session.turn() as turn:
        energy("stop", session.id)
        assert (spin(turn).cycles, spin(spared).cycles) == (0, 6)
    assert "no session" in energy("stop", "se_unknown", code=2)


def test_the_meter_shows_energy_cycles_mode_cooloff_and_the_controls(engine, energy, spin):
    with engine.session(mode="eco", now=at()) as session, session.turn() as turn:
        spin(turn, tokens=15_000)
        session.care_override(now=at(1))
        shown, figures = energy(), energy("--json")
    for part in ("48 of 300", "3 of 7 cycles", "3 of 3 cycles", "Mode eco", "Cool-off overwhelmed", "0.25 Wh", "CO2"):
        assert part in shown
    assert "energy move-to-options" in shown
    assert (figures["E_session"], figures["E_max"], figures["live"]) == (48, 300, True)


def test_the_meter_works_on_a_new_store(energy):
    assert "0 of 500" in energy()
    assert energy("report", "--json")["E_turn"]["p50"] is None


def test_the_switches_tighten_every_session(engine, energy, spin):
    assert "7 cycles, 14 tool calls, 60,000 LLM tokens, 108 s" in energy("mode", "eco")
    energy("mode", "decide-first")
    assert energy("mode", "eco", "off", "--json")["closure_budget_spec"]["cb_profile"] == "decide_first"
    with engine.session(mode="standard") as session, session.turn() as turn:
        assert spin(turn).cycles == 3
    assert energy("mode", "standard", "--json")["closure_budget_spec"]["cb_profile"] == "standard"


def test_regulatory_mode_shows_eco_as_on(energy):
    energy("mode", "regulatory")
    assert "eco on" in energy("mode", "eco", "off")


def test_only_regulatory_mode_hides_co2_and_never_from_the_record(engine, session, energy):
    engine.configure("closure.hide_co2", True)
    session.turn().close(now=at(1))
    assert "CO2" in energy()
    energy("mode", "regulatory")
    session.record()
    assert ("CO2" in energy(), energy("--json")["co2_kg_est"] > 0) == (False, True)


def test_the_report_gives_the_spread_of_energy_the_breaches_and_the_cooloffs(engine, energy, spin):
    for number in range(1, 11):
        with engine.session(now=at(number)) as session, session.turn() as turn:
            spin(turn, tokens=500 * number, cycles=2)
    with engine.session(id=session.id, now=at(20)) as session:
        session.care_override()
        with session.turn() as turn:
            spin(turn, deep=False)
        session.care_cleared(now=at(25))
    report = energy("report", "--json")
    assert report["E_session"] == {"count": 10, "total": 55, "p50": 5, "p90": 9, "p99": 10, "max": 10}
    assert (report["E_turn"]["count"], report["breaches_by_reason"]) == (11, {"loop_cycles": 10, "turn_cycles": 1})
    assert f"09:20 · overwhelmed · 5 min · breaches 1 · {session.id}" in energy("report")
    assert energy("report", "--from", "2026-05-07T09:10", "--json")["breaches"] == 2
