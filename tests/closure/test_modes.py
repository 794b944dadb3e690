"""Whatever is added to the standard profile can only tighten it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import aura
from support import at

SPEC = ("cb_turn_default", "cb_turn_tool_calls", "cb_turn_tokens", "cb_turn_seconds", "cb_loop_default")


def limits(session):
    spec = session.record()["closure_budget_spec"]
    return [spec[name] for name in (*SPEC, "cb_session_default")]


@pytest.mark.parametrize(
    ("mode", "name", "expected"),
    [
        ("standard", "standard", [12, 24, 100_000, 180, 6, 500]),
        ("eco", "eco", [7, 14, 60_000, 108, 3, 300]),
        ("regulatory", "eco+regulatory", [7, 14, 60_000, 108, 3, 300]),
        ("decide_first", "decide_first", [6, 12, 50_000, 90, 3, 500]),
        (["decide_first", "eco"], "eco+decide_first", [6, 12, 50_000, 90, 3, 300]),
    ],
)
def test_a_mode_tightens_what_loops_really_get(engine, spin, mode, name, expected):
    with engine.session(mode=mode, now=at()) as session:
        assert (session.record()["closure_budget_spec"]["cb_profile"], limits(session)) == (name, expected)
        with session.turn() as turn:
            assert spin(turn, deep=False).cycles == expected[0]
        with session.turn() as turn:
            assert spin(turn).cycles == expected[4]


def test_a_switch_reaches_a_running_loop_and_switching_back_does_not_loosen_its_turn(engine, session, told):
    with session.turn() as turn:
        loop = turn.loop(deep=False)
        for cycle in loop:
            engine.configure("closure.decide_first", cycle.number == 1)
    assert loop.result.cycles == 6
    changes = [
        update["profile_change"] for update in told("CLOSURE_BUDGET_UPDATE") if update["session_id"] == session.id
    ]
    assert changes == [{"from": "standard", "to": "decide_first"}, {"from": "decide_first", "to": "standard"}]


def test_a_profile_that_would_loosen_a_limit_is_refused(engine, session):
    with pytest.raises(aura.InputError, match="loop_cycles can only be tightened: it is 3, and 5 is more"):
        engine.session(mode="eco", limits={"loop_cycles": 5})
    session.tighten(limits={"e_max": 50})
    with pytest.raises(aura.InputError, match="e_max can only be tightened"):
        session.tighten("eco", limits={"e_max": 60})
    assert limits(session) == [12, 24, 100_000, 180, 6, 50]
    for factor in ("eco", "decide_first", "hold", "load"):
        with pytest.raises(aura.InputError, match=r"must be a number from 0\.01 to 1"):
            engine.configure(f"closure.{factor}_factor", 1.01)


@pytest.mark.parametrize(
    ("key", "value"),
    [("e_max", "nan"), ("e_max", 0), ("turn_cycles", 2.5), ("alpha", -1), ("eco", "maybe"), ("grid", "mars"), ("x", 1)],
)
def test_a_bad_setting_is_named(engine, key, value):
    before = engine.settings()
    with pytest.raises(aura.InputError, match=f"closure.{key}"):
        engine.configure(f"closure.{key}", value)
    assert engine.settings() == before


def test_an_unknown_mode_or_limit_is_told_the_known_ones(engine):
    with pytest.raises(aura.InputError, match=r"`modes`.*decide_first"):
        engine.session(mode="turbo")
    with pytest.raises(aura.InputError, match="turn_tokens"):
        engine.session(limits={"tokens": 5})


def test_eco_puts_off_deep_loops_past_half_of_e_max_unless_they_are_urgent(engine, spin):
    with engine.session(mode="eco", now=at()) as session:
        for _ in range(3):
            with session.turn() as turn:
                turn.charge(tokens_in=50_000)
        with session.turn() as turn:
            assert spin(turn, tokens=1).cycles == 3
            put_off = spin(turn)
            assert (put_off.cycles, put_off.reason, spin(turn, urgent=True).cycles) == (0, "eco_deferred", 3)


def test_a_hold_cuts_only_its_own_turn_by_a_quarter(session, spin):
    with session.turn() as turn:
        assert (turn.hold(), turn.hold(), turn.state) == (True, True, "HOLD")
        assert spin(turn, deep=False).cycles == 9
    with session.turn() as turn:
        assert [turn.state for _ in turn.loop(reflect_only=True, deep=False)] == ["HOLD"] * 9
    with session.turn() as turn:
        assert spin(turn, deep=False).cycles == 12


def test_decide_first_skips_holds_and_goes_to_a_decision(engine, spin):
    with engine.session(mode="decide_first") as session, session.turn() as turn:
        skipped = spin(turn, reflect_only=True)
        assert (turn.hold(), skipped.cycles, skipped.state, spin(turn).state) == (False, 0, "DECIDE", "DECIDE")
    assert session.record()["care_mode"] == "decide_first"


def test_cognitive_load_halves_turns_while_it_lasts(session, spin):
    for is_high, cycles in ((True, 6), (False, 12)):
        session.report_load(high=is_high)
        with session.turn() as turn:
            assert (spin(turn, deep=False).cycles, session.record()["clb_throttled"]) == (cycles, is_high)


@pytest.fixture(scope="module")
def shared_engine():
    with aura.Engine.temporary(tz="UTC", agents=[], simulated=True) as engine:
        yield engine


MOVES = st.lists(
    st.one_of(
        st.tuples(st.just("mode"), st.sampled_from(["standard", "eco", "decide_first", "regulatory"])),
        st.tuples(st.just("limit"), st.integers(1, 200_000)),
        st.tuples(st.just("child"), st.none() | st.integers(1, 200_000)),
        st.tuples(st.just("load"), st.booleans()),
        st.tuples(st.just("hold"), st.none()),
    ),
    max_size=6,
)


def allowed_after(engine, moves):
    """The stated limits, and then the tokens, tool calls, deep cycles and other cycles that a host can really get."""
    with engine.session(now=at()) as session, session.turn() as scope:
        for move, value in moves:
            if move == "mode":
                session.tighten(value)
            elif move == "limit" and value <= limits(session)[2]:
                session.tighten(limits={"turn_tokens": value})
            elif move == "child":
                scope = scope.child(tokens=value, cycles=value and value % 20 + 1, tool_calls=value and value % 40 + 1)
            elif move == "load":
                session.report_load(high=value)
            elif move == "hold":
                scope.hold()
        stated = limits(session)
        with scope.reserve(summary=True) as everything:
            pass
        calls = [scope.reserve(0, tool_calls=1) for _ in range(30)]
        deep = len(list(scope.loop(cycles=50)))
        return [*stated, everything.tokens, sum(map(bool, calls)), deep, deep + len(list(scope.loop(deep=False)))]


@settings(max_examples=60)
@given(MOVES)
def test_no_mix_of_modes_holds_and_children_loosens_a_limit(shared_engine, moves):
    before = [12, 24, 100_000, 180, 6, 500, 100_000, 24, 6, 12]
    for count in range(len(moves) + 1):
        after = allowed_after(shared_engine, moves[:count])
        assert all(now <= earlier for now, earlier in zip(after, before, strict=True)), moves[:count]
        before = after
