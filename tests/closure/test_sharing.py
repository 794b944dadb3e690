"""Grants, children, threads and tasks, and the answer that a cut loop ends in."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

import aura
from support import at


def spend_all(scope, each=7000):
    spent = 0
    while grant := scope.reserve(each):
        grant.settle(tokens_in=grant.tokens)
        spent += grant.tokens
    return spent


def test_a_limit_binds_before_the_cost_is_paid_and_a_tenth_is_kept_for_the_summary(session, told):
    with session.turn() as turn:
        assert (spend_all(turn), turn.reserve(summary=True).tokens) == (90_000, 10_000)
        assert not turn.reserve(summary=True)
    assert [breach["reason"] for breach in told("BUDGET_BREACH")] == ["turn_tokens"]


def test_e_max_binds_grants_too_across_turns(engine):
    with engine.session(limits={"e_max": 20}, now=at()) as session:
        first, second = session.turn(), session.turn()
        first.reserve(5000)
        assert (spend_all(second), second.reserve(summary=True).tokens) == (13_000, 2000)


def test_the_summary_keeps_its_share_after_an_overrun(session):
    with session.turn() as turn:
        turn.charge(tokens_in=900_000)
        with turn.reserve(summary=True) as grant:
            grant.settle(tokens_out=4000)
        assert (grant.tokens, turn.reserve(summary=True).tokens) == (10_000, 6000)


def test_children_cannot_take_all_of_their_parents_summary(session):
    with session.turn() as turn:
        spend_all(turn.child())
        assert [turn.child().reserve(summary=True).tokens for _ in range(2)] == [5000, 0]
        assert turn.reserve(summary=True).tokens == 5000


def test_a_grant_is_settled_once(session):
    with session.turn() as turn, turn.reserve(1000) as grant:
        grant.settle(tokens_in=1000)
        with pytest.raises(aura.InputError, match="settled already"):
            grant.settle(tokens_in=1000)


def test_what_is_not_settled_is_freed_and_waiting_for_it_is_no_breach(session):
    with session.turn() as turn:
        with pytest.raises(TimeoutError), turn.reserve():  # noqa: PT012
            assert not turn.reserve(1)
            raise TimeoutError
        with turn.reserve(50_000) as grant:
            grant.settle(tokens_in=100)
        assert (turn.reserve().tokens, session.record()["budget_breach_count"]) == (89_900, 0)


def test_a_call_that_would_not_fit_ends_the_loop(session):
    with session.turn() as turn:
        loop = turn.loop()
        for cycle in loop:
            if grant := cycle.reserve(40_000, at_least=35_000):
                grant.settle(tokens_in=grant.tokens)
    assert (loop.result.reason, session.record()["tokens_in"]) == ("turn_tokens", 80_000)


def test_a_call_too_big_for_any_turn_does_not_use_up_the_session(session):
    assert not session.turn().reserve(at_least=600_000)
    assert session.record()["budget_breach_last_reason"] == "turn_tokens"


def test_a_childs_own_limit_cuts_only_the_child(session, spin):
    with session.turn() as turn:
        assert (spend_all(turn.child(tokens=10_000)), spin(turn.child(cycles=2)).cycles) == (9000, 2)
        assert spin(turn, deep=False).cycles == 10


def test_threads_share_one_budget_and_breach_it_once(session):
    with session.turn() as turn, ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(spend_all, [turn.child() for _ in range(8)], [37] * 8)) == 90_000
    assert (session.record()["tokens_in"], session.record()["budget_breach_count"]) == (90_000, 1)


def test_a_turn_begun_inside_another_is_its_child_also_in_a_task(engine):
    async def agent(session, depth):
        async with session.turn() as turn:
            passes = await asyncio.gather(*(agent(session, depth - 1) for _ in range(depth)))
            return sum(passes) + len([cycle async for cycle in turn.loop(deep=False)])

    async def main():
        async with engine.session() as session:
            return await asyncio.gather(agent(session, 3), agent(session, 2)), session.record()["turns"]

    assert asyncio.run(main()) == ([12, 12], 2)


def test_a_cancelled_task_still_ends_its_turn(engine, session):
    async def main():
        async with asyncio.timeout(0), session.turn() as turn:
            turn.charge(tokens_in=1000)
            await asyncio.Event().wait()

    with pytest.raises(TimeoutError):
        asyncio.run(main())
    stored = engine.energy.meter()[0]
    assert (stored["open_turns"], stored["E_session"]) == (0, 1)


def test_a_straggler_is_counted_but_gets_no_more(session):
    with session.turn() as turn:
        child = turn.child()
        loop = child.loop()
    child.charge(tokens_in=2000)
    assert (list(loop), bool(child.reserve(1)), session.record()["E_session"]) == ([], False, 2)
    with pytest.raises(aura.InputError, match="this turn has ended"):
        child.loop()


def test_the_result_holds_what_was_noted_without_a_model(session):
    with session.turn() as turn:
        turn.child().note("A sibling's finding")
        loop = turn.loop(cycles=2)
        for cycle in loop:
            cycle.note(f"Fare {cycle.number}\nis known", trade_off="Cheap is slow", option=f"Plan {cycle.number}")
        cycle.note(open_question="Which day?")
    assert (loop.result.state, loop.result.options) == ("OPTIONS", ("Plan 1", "Plan 2"))
    assert loop.result.summary == (
        "Stopped at this loop's limit on cycles.\nKey points:\n- Fare 1 is known\n- Fare 2 is known\n"
        "Trade-offs:\n- Cheap is slow\nOpen questions:\n- Which day?\nOptions:\n- Plan 1\n- Plan 2"
    )
    assert turn.summarise().key_points == ("A sibling's finding", "Fare 1 is known", "Fare 2 is known")


def test_a_blank_reply_makes_no_note_and_no_error(session):
    with session.turn() as turn:
        turn.note("", option=" \n")
    assert turn.summarise().summary == "Finished within the budget."


def test_closing_a_session_ends_its_turns_and_keeps_their_answers(session):
    loop = session.turn().loop()
    with next(loop).reserve(100):
        next(loop).note(option="Take the train")
        session.close()
    assert (loop.result.options, session.record()["open_turns"]) == (("Take the train",), 0)


def test_a_callback_can_read_the_summary_of_the_turn_that_it_is_told_of(engine, session):
    seen = []
    engine.on_event(lambda event: seen.append((event.name, turn.summarise().key_points)))
    with session.turn() as turn:
        turn.note("Fares are known")
    assert seen == [("CLOSURE_TURN_ENDED", ("Fares are known",))]


def test_eco_gives_a_leaner_summary(engine):
    with engine.session(mode="eco") as session, session.turn() as turn:
        for number in range(5):
            turn.note(f"Point {number}")
    assert turn.summarise().summary.endswith("(the last 3 of 5):\n- Point 2\n- Point 3\n- Point 4")


def test_a_model_may_write_the_summary_within_its_grant(session, spin):
    def write(outcome, grant):
        grant.settle(tokens_out=grant.tokens)
        return f"After {outcome.cycles} cycles, take the train."

    with session.turn() as turn:
        assert spin(turn, tokens=45_000, summarise=write).summary == "After 2 cycles, take the train."
    assert session.record()["E_turn"] == 100


def test_if_the_model_fails_the_plain_summary_stands(session, caplog):
    async def write(outcome, grant):
        raise ConnectionError("what Priya said")

    async def main():
        async with session.turn() as turn:
            loop = turn.loop(summarise=write)
            return len([cycle async for cycle in loop]), loop.result.summary.splitlines()[0]

    assert asyncio.run(main()) == (6, "Stopped at this loop's limit on cycles.")
    assert ("ConnectionError" in caplog.text, "Priya" in caplog.text) == (True, False)
