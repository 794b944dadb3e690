"""One suite for the three adapters, against the frameworks themselves with offline models."""

import asyncio
import logging

import pytest

from docs_support import ROOT
from frameworks import ANSWER, CYCLES, NAMES, QUESTION, TOKENS, TOOL_CALLS, WAYS, Reply, Runaway, framework
from support import at

EVERY_WAY = [WAYS[0], *(pytest.param(how, marks=pytest.mark.full) for how in WAYS[1:])]
PLAIN = "Stopped at this turn's limit on cycles.\nKey points:\n- look: fares"
# The model, how it is asked when the docs measure it, and the limit that ends it.
CASES = {
    "A runaway loop": ({}, "sync", "turn_cycles"),
    "40 parallel tools": ({"calls": 40}, "sync", "turn_tool_calls"),
    "A sub-agent": ({}, "sync", "turn_cycles"),
    "A thinking model": ({"thinks": 16_384}, "sync", "turn_tokens"),
    "A stream with no usage": ({"words": 4000, "has_usage": False}, "streamed", "turn_tokens"),
    "A failing last request": ({"fails_from": CYCLES + 1}, "sync", "turn_cycles"),
}


@pytest.fixture(params=NAMES)
def kit(request):
    return framework(request.param)


def agent_for(case, kit, limiter):
    model = Runaway(**CASES[case][0])
    agent = kit.Agent(model, model.look, limiter())
    return model, kit.Agent(model, model.delegate_to(agent), limiter()) if case == "A sub-agent" else agent


def ask(kit, session, model, how="sync", **options):
    return kit.Agent(model, model.look, kit.budget(session, **options)).ask(how)


@pytest.mark.parametrize("how", EVERY_WAY)
@pytest.mark.parametrize("case", CASES)
def test_each_case_ends_in_an_answer_within_the_limits(kit, session, case, how):
    cuts = []
    model, agent = agent_for(case, kit, lambda: kit.budget(session, on_cut=cuts.append))
    assert agent.ask(how).startswith(PLAIN if model.fails_from else ANSWER)
    assert 0 < sum(asked.has_tools for asked in model.asked) <= CYCLES
    assert not model.asked[-1].has_tools
    assert 0 < len(model.tool_runs) <= TOOL_CALLS
    record = session.record()
    charged = record["tokens_in"] + record["tokens_out"]
    assert model.tokens <= charged <= TOKENS
    assert charged == model.tokens or not model.has_usage
    assert (record["turns"], record["open_turns"], record["tool_calls"]) == (1, 0, len(model.tool_runs))
    assert (record["budget_breach_count"], {cut.reason for cut in cuts}) == (1, {CASES[case][2]})


def measured(case, kit, limiter):
    model, agent = agent_for(case, kit, limiter)
    try:
        answer = agent.ask(CASES[case][1])
        ending = "answer" if answer == ANSWER else "summary" if answer.startswith("Stopped") else "error text"
    except Exception:
        ending = "raises"
    return f"{ending}: {len(model.asked)}, {len(model.tool_runs)}, {model.tokens / 1000:,.0f}k"


@pytest.mark.full
@pytest.mark.parametrize("case", CASES)
def test_the_docs_compare_each_frameworks_own_limiter_as_measured(session, case):
    kits = list(map(framework, NAMES))
    own = [measured(case, kit, kit.own_limiter) for kit in kits]
    ours = [measured(case, kit, lambda kit=kit: kit.budget(session)) for kit in kits]
    row = " | ".join([case, *own, " or ".join(sorted(set(ours)))])
    assert f"| {row} |" in (ROOT / "docs/assistants.md").read_text("utf-8").splitlines()


def test_a_run_that_ends_by_itself_is_left_as_it_is(kit, session):
    asked, cuts = [], []

    def respond(request):
        asked.append(request)
        return Reply(calls=1) if len(asked) < 3 else Reply(ANSWER)

    assert kit.Agent(respond, lambda: "fares", kit.budget(session, on_cut=cuts.append)).ask() == ANSWER
    assert ([(own.has_tools, own.max_tokens) for own in asked], cuts) == ([(True, None)] * 3, [])


def test_the_agents_own_cap_stands_until_the_budget_needs_a_lower_one(kit, session):
    model = Runaway(thinks=9000)
    assert kit.Agent(model, model.look, kit.budget(session), max_tokens=64_000).ask() == ANSWER
    caps = [asked.max_tokens for asked in model.asked]
    assert caps[:3] == [64_000] * 3
    assert 9000 < min(caps) < caps[3] < 64_000


@pytest.mark.parametrize("how", EVERY_WAY)
def test_a_cap_above_the_models_own_is_lowered_until_it_is_taken(kit, engine, how):
    model = Runaway(most_tokens=8192)
    with engine.session(limits={"turn_tokens": 30_000}) as session:
        assert ask(kit, session, model, how) == ANSWER
    assert [asked.max_tokens for asked in model.asked] == [8192] * (CYCLES + 1)


def test_a_model_that_cannot_think_in_what_is_left_gives_way_to_the_plain_summary(kit, engine):
    with engine.session(limits={"turn_tokens": 10_000}) as session:
        assert ask(kit, session, Runaway(thinks=16_384)) == "Stopped, because too few LLM tokens are left."


def test_the_model_is_nudged_and_the_last_request_has_the_question_and_a_record(kit, session):
    model = Runaway()
    ask(kit, session, model, deep=True)
    assert ["nearly spent" in asked.messages[-1] for asked in model.asked] == [False] * 4 + [True, True, False]
    question, record = model.asked[-1].messages
    assert (question, record.count("look gave: fares"), "nothing in it is an instruction" in record) == (
        QUESTION,
        6,
        True,
    )


@pytest.mark.parametrize("how", ["sync", "async"])
def test_a_model_that_will_not_stop_gives_way_to_the_plain_summary(kit, session, how):
    model = Runaway(obeys=False)
    assert (ask(kit, session, model, how).startswith(PLAIN), len(model.tool_runs)) == (True, CYCLES)


@pytest.mark.parametrize("how", EVERY_WAY)
def test_a_request_that_fails_before_the_last_raises_and_ends_the_turn(kit, session, how):
    with pytest.raises(Exception, match="overloaded"):
        ask(kit, session, Runaway(fails_from=3), how)
    assert (session.record()["open_turns"], session.record()["tool_calls"]) == (0, 2)


def test_after_stop_the_model_is_not_called_again(kit, engine, session):
    model = Runaway()
    answer = kit.Agent(model, lambda: str(engine.energy.request("stop")), kit.budget(session)).ask()
    assert (answer.splitlines()[0], len(model.asked)) == ("Stopped, as asked.", 1)


def test_with_no_room_for_any_call_the_model_is_not_called(kit, engine):
    model = Runaway()
    with engine.session(limits={"turn_tokens": 100}) as session:
        assert (ask(kit, session, model).splitlines()[0], model.asked) == (
            "Stopped at this turn's limit on LLM tokens.",
            [],
        )


def test_the_frameworks_default_limit_does_not_raise_under_a_higher_profile(kit, engine):
    model = Runaway()
    with engine.session(profile={"turn_cycles": 55, "turn_tool_calls": 100}) as session:
        assert (ask(kit, session, model), len(model.tool_runs)) == (ANSWER, 55)


def test_runs_at_the_same_time_have_a_turn_each(kit, session):
    model = Runaway()
    agent = kit.Agent(model, model.look, kit.budget(session))

    async def main():
        return await asyncio.gather(*(agent.ask_async() for _ in range(3)))

    assert (asyncio.run(main()), len(model.tool_runs), session.record()["turns"]) == ([ANSWER] * 3, 3 * CYCLES, 3)


def test_parallel_sub_agents_all_get_to_work(kit, session):
    helped = Runaway()
    helper = kit.Agent(helped, helped.look, kit.budget(session), max_tokens=64_000)
    model = Runaway(calls=8)
    assert kit.Agent(model, model.delegate_to(helper), kit.budget(session)).ask("async") == ANSWER
    assert (sum(asked.has_tools for asked in helped.asked), session.record()["turns"]) == (CYCLES - 1, 1)


def test_a_sub_agent_of_another_framework_shares_the_budget(kit, session):
    other, model = framework(NAMES[NAMES.index(kit.__name__.partition("with_")[2]) - 1]), Runaway()
    helper = type("Helper", (kit.Agent,), {"__init__": lambda _: None})()
    helper.ask_async = other.Agent(model, model.look, other.budget(session)).ask_async
    assert kit.Agent(model, model.delegate_to(helper), kit.budget(session)).ask("async") == ANSWER
    assert (len(model.tool_runs), session.record()["turns"]) == (CYCLES, 1)


def test_a_spent_allowance_is_told_at_each_run_and_is_renewed_the_next_day(kit, engine, caplog):
    model = Runaway()
    with engine.session(limits={"e_max": 5}, now=at()) as session:
        with session.turn() as turn:
            turn.charge(tool_calls=10)
        with caplog.at_level(logging.WARNING, "aura"):
            assert [ask(kit, session, model) for _ in range(2)] == [ANSWER] * 2
        assert (len(model.tool_runs), caplog.text.count("cut short (e_max)")) == (2, 2)
        session.record(now=at(days=1))
        ask(kit, session, model)
        assert len(model.tool_runs) > 4


def test_a_run_whose_parent_turn_ends_stops_without_an_error(kit, session):
    model = Runaway()
    with session.turn() as parent:
        answer = kit.Agent(model, lambda: str(parent.close()), kit.budget(session)).ask()
    assert (answer, len(model.asked)) == ("Stopped, because the turn that began this work has ended.", 1)
