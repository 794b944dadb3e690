"""The adapter, against pydantic-ai itself and its offline function model."""

import asyncio

import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, ModelRetry
from pydantic_ai.capabilities import ProcessHistory
from pydantic_ai.exceptions import ModelHTTPError, UsageLimitExceeded
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from aura.adapters.pydantic_ai import ClosureBudget


def runaway(requests, calls=1, obeys=True):
    """Calls its tool for as long as it has one."""

    def respond(messages, info):
        requests.append((messages, info))
        if info.function_tools or not obeys:
            return ModelResponse(parts=[ToolCallPart("look", {}) for _ in range(calls)])
        if info.output_tools:
            return ModelResponse(parts=[ToolCallPart(info.output_tools[0].name, {"choice": "train"})])
        return ModelResponse(parts=[TextPart("Take the train.")])

    return FunctionModel(respond)


def researcher(model, capabilities, words=5, **options):
    agent = Agent(model, capabilities=capabilities, **options)

    @agent.tool_plain
    def look() -> str:
        return "fares " * words

    return agent


def planner(model, capabilities, helper):
    agent = Agent(model, capabilities=capabilities)

    @agent.tool_plain
    async def look() -> str:
        return (await helper.run("Find the fares")).output

    return agent


def ask(agent):
    return asyncio.run(agent.run("How should I travel?"))


@pytest.mark.filterwarnings("ignore:This run is about to make")
def test_without_a_budget_the_loop_ends_in_an_exception():
    with pytest.raises(UsageLimitExceeded):
        ask(planner(runaway([]), [], researcher(runaway([]), [])))


@pytest.mark.parametrize(
    ("words", "calls", "reason"), [(5, 1, "turn_cycles"), (5, 5, "turn_tool_calls"), (9000, 1, "turn_tokens")]
)
def test_a_runaway_loop_with_a_sub_agent_ends_in_an_answer_inside_the_limit(session, words, calls, reason):
    requests, budget = [], [ClosureBudget(session)]
    model = runaway(requests, calls)
    assert ask(planner(model, budget, researcher(model, budget, words))).output == "Take the train."
    record = session.record()
    assert (record["turns"], record["budget_breach_count"], record["budget_breach_last_reason"]) == (1, 1, reason)
    assert 0 < record["tokens_in"] + record["tokens_out"] <= 100_000
    assert 0 < record["tool_calls"] <= 24
    assert len([info for _, info in requests if info.function_tools]) <= 12
    assert "look gave: Take the train." in str(requests[-1][0])


def test_the_tokens_charged_are_those_that_the_model_reported(session):
    usage = ask(researcher(runaway([]), [ClosureBudget(session)])).usage
    record = session.record()
    assert (record["tokens_in"], record["tokens_out"], record["tool_calls"]) == (
        usage.input_tokens,
        usage.output_tokens,
        12,
    )


def test_the_model_is_capped_and_nudged_and_the_history_stays_whole(session):
    requests = []
    budget = [ClosureBudget(session, deep=True), ProcessHistory(lambda messages: messages)]
    result = ask(researcher(runaway(requests), budget, model_settings={"max_tokens": 300}))
    assert ["nearly spent" in str(messages) for messages, _ in requests] == [False] * 4 + [True, True, False]
    assert {info.model_settings["max_tokens"] for _, info in requests} == {300}
    parts = [part for message in result.all_messages() for part in message.parts]
    assert (sum(isinstance(part, ToolReturnPart) for part in parts), "budget" in str(parts)) == (6, False)


def test_a_model_that_will_not_stop_gives_way_to_the_plain_summary(session):
    output = ask(researcher(runaway([], obeys=False), [ClosureBudget(session)])).output
    assert output.startswith("Stopped at this turn's limit on cycles.\nKey points:\n- look: fares")


def failing(after):
    """Calls its tool some times, and is then out of service."""
    calls = iter(range(after))

    def respond(messages, info):
        if next(calls, None) is None:
            raise ModelHTTPError(503, "model")
        return ModelResponse(parts=[ToolCallPart("look", {})])

    return FunctionModel(respond)


def test_the_plain_summary_stands_in_for_a_failed_last_request_but_for_no_other(session):
    assert ask(researcher(failing(12), [ClosureBudget(session)])).output.startswith("Stopped at this turn's limit")
    with pytest.raises(ModelHTTPError):
        ask(researcher(failing(11), [ClosureBudget(session)]))


def test_a_rejected_final_answer_is_not_asked_for_again(session):
    requests = []
    agent = researcher(runaway(requests), [ClosureBudget(session)], retries=30)

    @agent.output_validator
    def no_trains(output: str) -> str:
        if "train" in output:
            raise ModelRetry("Not by train")
        return output

    assert (ask(agent).output.splitlines()[0], len(requests)) == ("Stopped at this turn's limit on cycles.", 13)


def test_after_stop_the_model_is_not_called_again(engine, session):
    requests = []
    agent = Agent(runaway(requests), capabilities=[ClosureBudget(session)])

    @agent.tool_plain
    def look() -> list[str]:
        return engine.energy.request("stop")

    assert (ask(agent).output.splitlines()[0], len(requests)) == ("Stopped, as asked.", 1)


def test_with_no_room_for_any_call_the_model_is_not_called(engine):
    requests = []
    with engine.session(limits={"turn_tokens": 100}) as session:
        output = ask(researcher(runaway(requests), [ClosureBudget(session)])).output
    assert (output.splitlines()[0], requests) == ("Stopped at this turn's limit on tokens.", [])


def test_a_structured_answer_keeps_its_type(session):
    class Plan(BaseModel):
        choice: str

    assert ask(researcher(runaway([]), [ClosureBudget(session)], output_type=Plan)).output == Plan(choice="train")


def test_a_streamed_run_is_bound_too(session):
    async def stream(messages, info):
        yield {0: DeltaToolCall(name="look", json_args="{}")} if info.function_tools else "Take the train."

    async def main():
        async with researcher(FunctionModel(stream_function=stream), [ClosureBudget(session)]).run_stream(
            "How?"
        ) as run:
            return await run.get_output()

    assert asyncio.run(main()) == "Take the train."
    assert (session.record()["closure_budget_turn_used"], session.record()["open_turns"]) == (12, 0)
