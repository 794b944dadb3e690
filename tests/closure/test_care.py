"""Care overrides, and what else a host reports about the person."""

import pytest

import aura
from aura._agents import discovery
from support import KEY, ZONE, Wellness, at, idea, reopened


def one_turn(session, tokens):
    with session.turn() as turn:
        turn.charge(tokens_in=tokens)
    return session.record()["cooloff_active"]


def test_an_override_blocks_deep_loops_until_a_full_turn_has_passed_and_the_cause_has_cleared(session, spin, told):
    with session.turn() as turn:
        loop = turn.loop()
        for _ in loop:
            session.care_override("entropy_surge")
        session.care_cleared(now=at(1))
    assert (loop.result.cycles, loop.result.reason, loop.result.state) == (1, "care_cooloff", "OPTIONS")
    record = session.record()
    assert [record[f"cooloff_{name}"] for name in ("active", "reason", "elapsed_ms")] == [True, "entropy_surge", 60_000]
    assert (told("CARE_COOLOFF_STARTED")[0]["budget_spec"], told("CARE_COOLOFF_OK")) == (
        record["closure_budget_spec"],
        [],
    )

    with session.turn() as turn:
        assert (spin(turn, urgent=True).cycles, next(turn.loop(deep=False)).number) == (0, 1)
    [ok] = told("CARE_COOLOFF_OK")
    assert (ok["ri_band_ok"], ok["erg_trend_ok"], session.record()["budget_breach_count"]) == (True, True, 0)
    with session.turn() as turn:
        assert spin(turn).cycles == 6


def test_a_cooloff_lasts_while_its_cause_does(session):
    session.care_override()
    assert [one_turn(session, 100) for _ in range(3)] == [True] * 3
    session.care_cleared()
    assert not session.record()["cooloff_active"]


def test_a_cooloff_lasts_while_energy_is_rising(session):
    one_turn(session, 100)
    session.care_override()
    session.care_cleared()
    assert [one_turn(session, tokens) for tokens in (200, 201, 201)] == [True, True, False]


def test_a_second_override_begins_the_wait_again(session, told):
    session.care_override()
    one_turn(session, 0)
    session.care_override()
    session.care_cleared()
    assert (session.record()["cooloff_active"], one_turn(session, 0)) == (True, False)
    assert len(told("CARE_COOLOFF_STARTED")) == 1


def test_a_reason_cannot_be_someones_words(session):
    with pytest.raises(aura.InputError, match="a name such as overwhelmed") as raised:
        session.care_override("Priya said it is too much")
    assert "Priya" not in str(raised.value)


@pytest.fixture
def watched(home, monkeypatch):
    monkeypatch.setattr(discovery, "_installed_agents", lambda *_: {"wellness": Wellness()})
    with aura.Engine.open(home, key=KEY, tz=ZONE, agents=["wellness"]) as engine:
        yield engine


def feel(engine, state, minutes):
    engine.ingest(aura.Custom(ts=at(minutes), name=state, data={}), now=at(minutes))


def test_entering_stressed_is_an_override_for_every_session_of_the_store(watched, engine, session, spin):
    feel(watched, "STRESSED", 1)
    with session.turn() as turn, engine.session(now=at(2)) as later, later.turn() as other:
        assert (spin(turn).reason, spin(other).reason) == ("care_cooloff", "care_cooloff")
    session.care_cleared()
    assert (one_turn(session, 0), session.record()["cooloff_reason"]) == (True, "stressed")
    feel(watched, "RECOVERING", 30)
    assert not session.record()["cooloff_active"]


def test_stress_that_came_and_went_between_turns_still_costs_a_turn(watched, session, spin):
    feel(watched, "STRESSED", 1)
    feel(watched, "BASELINE", 2)
    for cycles in (0, 6):
        with session.turn() as turn:
            assert spin(turn).cycles == cycles


def test_the_engines_own_cooloff_survives_a_restart_and_ends_after_a_decision(watched, home):
    feel(watched, "STRESSED", 1)
    feel(watched, "BASELINE", 5)
    with reopened(watched, home) as engine:
        assert engine.energy.meter(now=at(6))[-1]["cooloff_elapsed_ms"] == 5 * 60_000
        engine.offer(idea(), now=at(7))
        assert not engine.energy.meter(now=at(8))[-1]["cooloff_active"]
        assert [event.name for event in engine.energy.events()] == ["CARE_COOLOFF_STARTED", "CARE_COOLOFF_OK"]


def test_the_fifth_drift_is_a_breach_that_ends_the_turns_loops(session, told):
    with session.turn() as turn:
        loop = turn.loop()
        for _ in loop:
            session.report_drift()
        assert (loop.result.cycles, loop.result.reason) == (5, "scope_adjacent_cumulative")
        assert [breach["reason"] for breach in told("BUDGET_BREACH")] == ["scope_adjacent_cumulative"]
        session.adopt_constraint()
        assert next(turn.loop()).number == 1


def test_resonance_near_e_max_blocks_memory_writes_until_the_next_summary(engine):
    with engine.session(limits={"e_max": 100}, now=at()) as session, session.turn() as turn:
        session.report_resonance()
        turn.charge(tokens_in=80_000)
        turn.summarise()
        assert session.memory_writes_allowed
        turn.charge(tokens_in=1)
        session.report_resonance(high=False)
        assert not session.memory_writes_allowed
        turn.summarise()
        assert session.memory_writes_allowed
