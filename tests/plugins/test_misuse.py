"""What would silently come to nothing, or to the wrong thing, is refused when it happens."""

import asyncio
from datetime import datetime

import pytest

import aura
from aura._api.context import Changes
from aura.aio import AsyncEngine
from aura.app import upkeep
from aura.app.host import Host
from plugin_support import agent_source
from support import ZONE, at

ACTS = "def propose(self, ctx):\n    yield idea(id='a', action=aura.Action('GO'))\n"


@pytest.fixture(params=[False, True], ids=["worker", "in process"])
def running(request, install):
    def running(methods, *tools):
        install("odd", agent_source("odd", methods, tools))
        return aura.Engine.temporary(tz=ZONE, agents=["odd"], in_process=request.param)

    return running


def test_observe_may_not_return_candidates_or_ask_for_a_tick(running):
    causes = {
        "idea()": "returned a candidate",
        "[idea()]": "returned a candidate",
        "{'a': (1, [idea()])}": "returned a candidate",
        "(idea() for _ in signals)": "returned a generator",
        "ctx.wake_at(ctx.now)": "only in propose()",
    }
    with running("def observe(self, signals, ctx):\n    return eval(signals[0].data)") as engine:
        for code, cause in causes.items():
            (failure,) = engine.ingest(aura.Custom(ts=at(), name="x", data=code), now=at()).failures
            assert cause in failure.error
        for harmless in ("False", "[1, 'a']", "(loop := [], loop.append(loop))"):
            assert engine.ingest(aura.Custom(ts=at(), name="x", data=harmless), now=at()).failures == ()


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        ("False", "failed"),
        ("ctx.wake_at(ctx.now)", "failed"),
        ("ctx.mute('chat', 'news', 1778144400)", "failed"),
        ("0", "confirmed"),
    ],
)
def test_an_action_fails_if_execute_returns_false_or_misuses_its_context(running, result, outcome):
    with running(f"{ACTS}def execute(self, action, ctx):\n    return {result}") as engine:
        (card,) = engine.tick(now=at())
        assert engine.tap(card.id, "confirm", now=at()).outcome == outcome


def test_only_a_tool_that_needs_a_context_refuses_unknown_arguments(running):
    methods = """
        def clear(self, ctx, only: str | None = None): return "cleared"
        def maybe(self, text: str, ctx=None): return text
        def plain(self, text: str): return text
    """
    with running(methods, "clear", "maybe", "plain") as engine:
        with pytest.raises(aura.InputError, match="it has no `just`; it takes only"):
            engine.call("odd.clear", {"just": "a"})
        with pytest.raises(aura.InputError, match=r"odd\.clear: one is unknown; it takes only$"):
            engine.call("odd.clear", {"only": "a", "A private text": 1})
        assert [engine.call(f"odd.{tool}", {"text": "a", "row": 1}) for tool in ("maybe", "plain")] == ["a", "a"]


def test_a_tool_with_a_context_gets_times_with_a_zone(running):
    methods = """
        import dataclasses, msgspec, typing
        Time = datetime.datetime
        Record = msgspec.defstruct("Record", [("at", Time)], frozen=True)
        Data = dataclasses.make_dataclass("Data", [("at", Time)], frozen=True)
        Row = typing.NamedTuple("Row", [("at", Time)])

        def times(self, ctx, one: Time, many: dict[Time, list[Time | None]], nested: tuple[Record, Data, Row]):
            return [one, *many, *next(iter(many.values())), *(each.at for each in nested)]
    """
    naive, aware = at().replace(tzinfo=None), "2026-05-07T01:00:00Z"
    arguments = {"one": naive, "many": {naive: [naive, aware]}, "nested": [{"at": naive}, {"at": naive}, [naive]]}
    with running(methods, "times") as engine:
        times = list(map(datetime.fromisoformat, engine.call("odd.times", arguments)))
    assert times == [at()] * 3 + [datetime.fromisoformat(aware)] + [at()] * 3


def test_a_tools_own_faults_are_blamed_on_it(running):
    methods = """
        def nan(self): return {"private": float("nan")}
        def claim(self, ctx): raise aura.StoreError("private")
        def wake(self, ctx): ctx.wake_at(ctx.now)
    """
    with running(methods, "nan", "claim", "wake") as engine:
        for tool in ("odd.nan", "odd.claim"):
            with pytest.raises(aura.AgentError, match=tool) as raised:
                engine.call(tool, {})
            assert "private" not in str(raised.value)
        with pytest.raises(aura.InputError, match="only in propose"):
            engine.call("odd.wake", {})


def test_a_result_that_is_too_long_for_a_worker_is_blamed_on_the_tool(install):
    install("odd", agent_source("odd", "def long(self): return 'x' * 2**24", ["long"]))
    with aura.Engine.temporary(agents=["odd"]) as engine, pytest.raises(aura.AgentError, match=r"odd\.long.*16 MiB"):
        engine.call("odd.long", {})


def test_the_stores_own_error_is_not_blamed_on_the_agent_that_met_it(running):
    with running("def propose(self, ctx):\n    ctx.load('a', int)") as engine:
        snapshot = engine._runner.snapshot(None)
        engine._client.close()
        with pytest.raises(aura.StoreError, match="closed"):
            engine._runner._attempt("odd", "propose", None, snapshot, Changes())


def test_a_service_is_given_just_the_members_of_its_protocol(home):
    def public(shape):
        return {name for name in dir(shape) if name[0] != "_"}

    async def given():
        async def run(host, argument):
            hosts.put_nowait(host)

        hosts = asyncio.Queue()
        async with await AsyncEngine.open(home, agents=[]) as engine:
            host = Host(engine, home, aura.ReadOptions(tz=engine.sync.tz), None)
            async with upkeep.running(host, [upkeep.Job("A surface", run)]):
                return await hosts.get()

    assert public(asyncio.run(given())) == public(aura.ServiceHost)
