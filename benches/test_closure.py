"""The cost of a charge, against the least that a durable commit must cost."""

import pytest

import aura
from workloads import KEY

CHARGES_PER_CYCLE = 200  # one for each chunk of a streamed reply


@pytest.fixture
def engine(tmp_path):
    with aura.Engine.open(tmp_path / "home", key=KEY, tz="UTC") as opened:
        opened.configure("closure.e_max", 1e9)
        yield opened


def test_charge(against, engine, bare_commit):
    """One call from Python, on the real clock, in a sub-agent's loop."""
    with engine.session() as session, session.turn() as turn:
        cycle = next(turn.child().loop())
        against(lambda: cycle.charge(tokens_in=9, tokens_out=1), bare_commit, at_most=0.02)
    assert session.record()["tokens_out"] == 2000


def test_charge_with_its_turn_stored(against, engine, bare_commit):
    """A charge's share of a whole turn: six cycles, and a commit at its start, its breach and its end."""
    with engine.session() as session:

        def whole_turn():
            with session.turn() as turn:
                for cycle in turn.loop():
                    for _ in range(CHARGES_PER_CYCLE):
                        cycle.charge(tokens_out=4)

        against(whole_turn, bare_commit, at_most=0.02, rounds=200, units=6 * CHARGES_PER_CYCLE)
        [stored, _] = engine.energy.meter()
    assert (stored["tokens_out"], stored["budget_breach_count"]) == (200 * 6 * CHARGES_PER_CYCLE * 4, 200)
