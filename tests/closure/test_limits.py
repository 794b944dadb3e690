"""The Energy Index, and the three budgets that it and the counts are held to."""

import math
import time

import pytest

import aura
from support import at


def test_energy_is_tokens_tool_calls_and_active_seconds(session):
    turn = session.turn(now=at(10))  # the wait for a question is not active time
    turn.charge(tokens_in=900, tokens_out=100, tool_calls=3)
    turn.close(now=at(10, seconds=20))
    turn = session.turn(now=at(60))
    for cycle in turn.loop(cycles=1):
        cycle.charge(tokens_out=500, now=at(60, seconds=2))
    turn.charge(tool_calls=0.5)
    record = session.record()
    assert (record["E_session"], record["E_turn"], record["E_loop"]) == (3.5 + 0.85, 0.85, 0.6)
    assert [record[name] for name in ("tokens_in", "tokens_out", "tool_calls", "wall_time_s")] == [900, 600, 3.5, 22]


def test_the_coefficients_are_settings_and_do_not_rewrite_the_past(engine, session):
    with session.turn() as turn:
        turn.charge(tokens_in=1000)
    for name, value in {"alpha": "0.01", "beta": 2, "gamma": 1}.items():
        engine.configure(f"closure.{name}", value)
    with session.turn() as turn:
        turn.charge(tokens_in=100, tool_calls=1, now=at(seconds=4))
    assert session.record()["E_session"] == 1 + 1 + 2 + 4


def test_without_now_it_reads_the_clock(engine):
    with engine.session() as session, session.turn():
        time.sleep(0.02)
    record = session.record()
    assert record["wall_time_s"] >= 0.02
    assert record["E_session"] == pytest.approx(0.05 * record["wall_time_s"], abs=1e-8)


def test_a_clock_set_back_gives_no_energy_back(session):
    with session.turn() as turn:
        turn.charge(now=at(seconds=20))
        turn.charge(now=at(-60))
    assert session.record()["E_session"] == 1


@pytest.mark.parametrize(
    ("spending", "cycles", "level", "reason"),
    [
        ({}, 6, "loop", "loop_cycles"),
        ({"deep": False}, 12, "turn", "turn_cycles"),
        ({"tool_calls": 8}, 3, "turn", "turn_tool_calls"),
        ({"tokens": 30_000}, 3, "turn", "turn_tokens"),
    ],
)
def test_a_runaway_loop_stops_in_options_with_a_breach(session, spin, told, spending, cycles, level, reason):
    with session.turn() as turn:
        result = spin(turn, **spending)
        assert (result.cycles, result.reason, result.state, turn.state) == (cycles, reason, "OPTIONS", "OPTIONS")
    assert result.options
    assert [(breach["type"], breach["reason"]) for breach in told("BUDGET_BREACH")] == [(level, reason)]
    record = session.record()
    assert (record["budget_breach_count"], record["budget_breach_last_reason"]) == (1, reason)


def test_time_ends_a_turn_and_a_pause_stops_its_clock(session):
    with session.turn() as turn:
        session.pause(now=at(1))
        assert turn.state == "HOLD"
        session.unpause(now=at(30))
        loop = turn.loop()
        for cycle in loop:
            assert turn.state == "TEST"
            cycle.charge(now=at(30 + cycle.number))
    assert (loop.result.cycles, loop.result.reason, session.record()["wall_time_s"]) == (2, "turn_seconds", 180)


def test_a_new_question_ends_a_pause(session):
    session.pause()
    session.turn(now=at(5)).close(now=at(6))
    assert session.record()["wall_time_s"] == 60


def test_loops_share_their_turn_and_the_next_turn_starts_afresh(session, spin):
    with session.turn() as turn:
        assert [spin(turn, cycles=5).cycles for _ in range(4)] == [5, 5, 2, 0]
    with session.turn() as turn:
        assert spin(turn, cycles=50).cycles == 6


def test_work_that_ends_by_itself_at_a_limit_is_no_breach(session):
    with session.turn() as turn:
        loop = turn.loop()
        for cycle in loop:
            cycle.charge(tool_calls=4)
            if cycle.number == 6:
                break
    assert (loop.result.state, loop.result.reason, session.record()["budget_breach_count"]) == ("DECIDE", None, 0)


def test_an_overrun_outside_any_loop_is_a_breach_at_once(session, told):
    session.turn().charge(tokens_in=100_001)
    assert [(breach["cb_used"], breach["cb_limit"]) for breach in told("BUDGET_BREACH")] == [(100_001, 100_000)]


def test_the_nudge_comes_at_four_fifths_of_any_limit(engine, session):
    with session.turn() as turn:
        assert [cycle.nudge for cycle in turn.loop()] == [None] * 4 + ["loop_cycles"] * 2
        turn.charge(tokens_in=79_999)
        assert turn.nudge is None
        turn.charge(tokens_in=1)
        assert turn.nudge == "turn_tokens"
    engine.configure("closure.e_max", 100)
    with session.turn() as turn:
        assert turn.nudge == "e_max"


@pytest.mark.parametrize(("option", "state"), [(None, "EXIT"), ("Take the train", "DECIDE")])
def test_passing_e_max_forces_a_summary_and_logs_a_breach(session, told, option, state):
    for _ in range(6):
        with session.turn() as turn:
            turn.charge(tokens_in=80_000)
    with session.turn() as turn:
        loop = turn.loop()
        for cycle in loop:
            cycle.note("Flights cost double", option=option)
            cycle.charge(tokens_in=15_000)
    assert (loop.result.cycles, loop.result.state, loop.result.reason) == (2, state, "e_max")
    assert "Flights cost double" in loop.result.summary
    assert told("BUDGET_BREACH") == [
        {"type": "session", "reason": "e_max", "E_session": 510, "cb_used": 510, "cb_limit": 500}
        | {"session_id": session.id}
    ]


def test_past_e_max_a_question_gets_a_turn_but_no_deep_loop_until_a_constraint_is_adopted(engine, spin):
    with engine.session(limits={"e_max": 10}, now=at()) as session:
        with session.turn() as turn:
            turn.charge(tokens_in=11_000)
        with session.turn() as turn:
            assert (spin(turn).cycles, spin(turn, deep=False).cycles, turn.reserve(500).tokens) == (0, 1, 500)
        session.adopt_constraint()
        with session.turn() as turn:
            assert spin(turn, tokens=4000).cycles == 3
    record = session.record()
    assert (record["E_session"], record["E_allowance_used"], record["budget_breach_count"]) == (23, 12, 2)


def test_the_third_breach_escalates_once(session, spin, told):
    for escalations in (0, 0, 1, 1):
        with session.turn() as turn:
            spin(turn)
        assert (len(told("BUDGET_ESCALATION")), session.record()["escalated"]) == (escalations, bool(escalations))


def test_an_obligation_is_counted_but_never_cut(engine, session):
    session.care_override()
    with session.turn() as turn:
        engine.energy.request("stop")
        for cycle in turn.child(obligation=True).loop():
            with cycle.reserve(20_000) as grant:
                grant.settle(tokens_in=grant.tokens)
            if cycle.number == 40:
                break
        assert list(turn.loop(deep=False)) == []
    record = session.record()
    assert (record["E_session"], record["closure_budget_turn_used"], record["budget_breach_count"]) == (800, 40, 2)


def test_an_obligation_ends_at_the_hosts_own_count_with_no_breach(session, spin):
    with session.turn() as turn:
        assert spin(turn, obligation=True, cycles=9).cycles == 9
    assert session.record()["budget_breach_count"] == 0


@pytest.mark.parametrize("name", ["tokens_in", "tokens_out", "tool_calls"])
@pytest.mark.parametrize("amount", [-1, math.nan, math.inf, 10**12, 10**400, "7", None, True])
def test_a_bad_charge_is_refused_by_name_and_counts_for_nothing(session, name, amount):
    with session.turn() as turn:
        for charge in (turn.charge, turn.reserve(5).settle):
            with pytest.raises(aura.InputError, match=f"^{name} must be a (whole )?number from 0 to 1000"):
                charge(**{"tokens_in": 5, name: amount})
    assert session.record()["E_session"] == 0


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda turn: turn.charge(tokens_in=1.5), "tokens_in must be a whole number"),
        (lambda turn: turn.reserve(-1), "tokens must be a whole number"),
        (lambda turn: turn.reserve(math.nan), "`tokens` is nan"),
        (lambda turn: turn.reserve(5, at_least=6), "at_least must not be more"),
        (lambda turn: turn.loop(cycles=0), "cycles must be a whole number from 1"),
        (lambda turn: turn.child(tokens=-5), "turn_tokens must be a whole number from 1"),
        (lambda turn: turn.loop(summarise="briefly"), "`summarise` must be a function"),
    ],
)
def test_other_mistakes_are_named(session, mistake, message):
    with session.turn() as turn, pytest.raises(aura.InputError, match=message):
        mistake(turn)


def test_the_footprint_has_a_band_and_a_method(engine, session):
    engine.configure("closure.watts", 36)
    engine.configure("closure.grid", "India")
    session.turn().close(now=at(seconds=100))
    record = session.record()
    assert (record["energy_kwh_est"], record["co2_kg_est"]) == pytest.approx((0.001, 0.000708))
    assert record["energy_kwh_band"] + record["co2_ci_band"] == pytest.approx([0.0005, 0.002, 0.000354, 0.001416])
    assert ("36 W" in record["energy_method"], "0.708 kg/kWh (india" in record["co2_method"]) == (True, True)
