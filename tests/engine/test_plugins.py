"""The plugin contract, and the isolation of agents that fail."""

import asyncio
import itertools
import math
import threading
from datetime import UTC, timedelta
from decimal import Decimal

import msgspec
import pytest

import aura
from aura._agents import turns
from support import ZONE, at, idea, ops, reopened


class Doorbell:
    """Counts rings, and tells of them a minute after the last."""

    manifest = aura.Manifest(
        name="doorbell",
        signals=("custom",),
        kinds=("RANG", "MUTE_BELL"),
        tools=("rings", "price"),
        settings={"wait_s": aura.Setting(60, "How long to wait for more rings", low=0, high=600)},
    )

    def observe(self, signals, ctx):
        for signal in signals:
            ctx.save("count", (ctx.load("count", int) or 0) + 1)
            ctx.remember(aura.Node("Event", str(signal.id), signal.ts, {"by": ctx.hash(signal.data["by"])}))
            ctx.publish("last", signal.ts)

    def propose(self, ctx):
        if count := ctx.load("count", int):
            due = ctx.fact("doorbell", "last", type(ctx.now)) + timedelta(seconds=ctx.settings["wait_s"])
            ctx.wake_at(due)
            if ctx.now >= due:
                ctx.save("count", None)
                yield idea("RANG", title=f"{count} rings", facts={"rings": aura.Fact(count, (0, 1), f"{count} rings")})

    def rings(self, ctx: aura.Context) -> list[str]:
        return [node.key for node in ctx.recall("Event")]

    def price(self, each: Decimal, count: int = 1) -> Decimal:
        return each / count


class Scripted:
    def __init__(self, name, propose=lambda ctx: [], observe=lambda signals, ctx: None):
        self.manifest = aura.Manifest(name=name, signals=("custom",), kinds=("A", "MUTE_GROUP_30"))
        self.propose, self.observe = propose, observe


def ring(number, by="postman"):
    return aura.Custom(ts=at(seconds=number), id=f"r{number}", name="ring", data={"by": by} if by else {})


def with_agents(home, *agents):
    return aura.Engine.open(home, tz=ZONE, agents=agents)


def test_an_agents_state_and_timer_survive_a_restart(home):
    engine = with_agents(home, Doorbell())
    engine.ingest([ring(2), ring(1)], now=at(seconds=2))
    assert engine.tick(now=at(seconds=2)) == []
    with reopened(engine, home, agents=[Doorbell()]) as again:
        assert again.next_deadline() == at(seconds=62)
        (card,) = again.tick(now=at(seconds=62))
        trace = again.trace(card.id)
        assert (card.agent, trace["rationale"], again.next_deadline()) == ("doorbell", "2 rings.", None)
        assert trace["signals"] == [{"rings": 2, "rings_usual_low": 0, "rings_usual_high": 1}]


def test_nodes_are_recalled_in_a_shape_with_those_of_the_same_call(home):
    class Bill(msgspec.Struct):
        amount: Decimal

    def observe(signals, ctx):
        for signal in signals:
            node = aura.Node("Transaction", signal.name, signal.ts, dict(signal.data))
            ctx.remember(node) if signal.data else ctx.forget(node)
        seen.append(ctx.recall_as("Transaction", Bill, since=at(1)))

    def bill(name, minute, amount=None):
        return aura.Custom(ts=at(minute), name=name, data={"amount": amount} if amount else {})

    seen, awkward = [], 'a "b",\\ ]\né'
    with with_agents(home, Scripted("bills", observe=observe)) as engine:
        engine.ingest([bill("early", 0, "1"), bill("gone", 1, "2"), bill("moved", 2, "3"), bill(awkward, 3, "4.10")])
        engine.ingest([bill("gone", 4), bill("moved", 5, "5")])
        assert seen[1] == [(awkward, at(3), Bill(Decimal("4.10"))), ("moved", at(5), Bill(Decimal(5)))]
        assert {ts.tzinfo for rows in seen for _, ts, _ in rows} == {UTC}
        (failure,) = engine.ingest(bill("odd", 6, "much")).failures
        assert failure.error.startswith("ValidationError")
        engine.ingest(bill("early", 0, "much"))
        assert engine.ingest(bill("early", 7, "6")).failures == ()


@pytest.mark.parametrize("usual", [3, "seven tests fail", (1,), (1, "2"), (0, 1, 2)])
def test_a_usual_range_is_two_numbers(engine, usual):
    with pytest.raises(aura.InputError, match="`usual` must be two numbers"):
        engine.offer(idea(facts={"failures": aura.Fact(7, usual)}), now=at())


def test_the_timer_of_an_agent_that_is_not_running_wakes_no_one(home):
    engine = with_agents(home, Doorbell())
    engine.ingest(ring(1), now=at())
    engine.tick(now=at())
    with reopened(engine, home) as without:
        assert without.next_deadline() is None


def test_a_signal_counts_once_however_it_is_spelled(home):
    plain = {"type": "custom", "ts": "2026-05-07T09:00:00", "name": "ring", "data": {"by": "a", "n": 1}}
    respelled = {"data": {"n": 1, "by": "a"}, "name": "ring", "ts": "2026-05-07T03:30:00Z", "type": "custom"}
    with with_agents(home, Doorbell()) as engine:
        assert engine.ingest([plain, respelled, ring(1), ring(1, by="other")]) == aura.Ingested(
            accepted=2, duplicates=2, failures=()
        )
        assert engine.ingest(plain).duplicates == 1


def test_a_signal_that_an_agent_failed_on_is_reported_and_goes_again_only_to_it(home):
    seen = []
    with with_agents(home, Doorbell(), Scripted("other", observe=lambda signals, ctx: seen.extend(signals))) as engine:
        result = engine.ingest([ring(1), ring(2, by=None), ring(3)])
        (failure,) = result.failures
        assert (result.accepted, failure.index, failure.agent) == (2, 1, "doorbell")
        assert failure.error.startswith("KeyError at test_plugins.py:")
        assert engine.call("doorbell.rings", {}) == ["r1", "r3"]
        assert engine.ingest(ring(2)).accepted == 1
        assert ([card.title for card in engine.tick(now=at(5))], len(seen)) == (["3 rings"], 3)


def test_malformed_signals_are_named_and_the_others_kept(home):
    batch = [
        ring(1),
        {"type": "telepathy", "ts": at()},
        {"type": "health", "ts": at(), "metric": "steps", "value": math.nan},
    ]
    with with_agents(home, Doorbell()) as engine:
        with pytest.raises(aura.InputError, match=r"signal 1: unknown event type 'telepathy'.*signal 2: .*finite"):
            engine.ingest(batch)
        with pytest.raises(aura.InputError, match="unknown event type 'react'"):
            engine.ingest({"type": "react", "ts": at(), "to": "A", "action": "useful"})
        assert engine.call("doorbell.rings", {}) == ["r1"]


def test_a_signal_sent_again_reaches_an_agent_that_was_not_running(engine, home):
    engine.ingest(ring(1))
    with reopened(engine, home, agents=[Doorbell()]) as again:
        assert [again.ingest(ring(1)).accepted for _ in range(2)] == [1, 0]


def circular():
    data = []
    data.append(data)
    return data


@pytest.mark.parametrize(
    ("signal", "message"),
    [
        (aura.Sms(ts=at(), sender="x", text="x" * (8 * 1024 * 1024 + 1)), "longer than 8,388,608 characters"),
        (aura.Custom(ts=at(), name="x", data=circular()), "deeper than 32"),
        (aura.Custom(ts=at(), name="x", data=[0] * 100_001), "more than 100,000 values"),
        ({"type": "transaction", "ts": at(), "amount": "1e9999999", "currency": "INR", "direction": "debit"}, "18"),
    ],
    ids=["long", "deep", "wide", "huge"],
)
def test_an_event_past_a_limit_is_refused_and_the_others_kept(home, signal, message):
    with with_agents(home, Doorbell()) as engine:
        with pytest.raises(aura.InputError, match=message):
            engine.ingest([signal, aura.Custom(ts=at(), id="r1", name="ring", data={"by": "a", 1: {2}})])
        assert engine.call("doorbell.rings", {}) == ["r1"]


def test_an_endless_batch_is_refused(engine):
    with pytest.raises(aura.InputError, match="at most 100,000 signals"):
        engine.ingest(itertools.repeat(ring(1)))


def test_an_offer_does_not_show_an_agents_card_before_the_agent_has_seen_the_news(home):
    def propose(ctx):
        if not ctx.load("solved", bool):
            return [idea("A", 1.0, id="a")]
        return ctx.withdraw("a")

    with with_agents(home, Scripted("keen", propose, lambda signals, ctx: ctx.save("solved", True))) as engine:
        engine.offer(idea("FIRST"), now=at())
        engine.tick(now=at(1))
        engine.ingest(ring(1), now=at(31))
        assert engine.offer(idea("SECOND"), now=at(31)).card
        assert (engine.tick(now=at(31)), engine.decision("a").state) == ([], "withdrawn")


def test_another_engines_tick_does_not_put_this_ones_agents_to_sleep(engine, home):
    with with_agents(home, Doorbell()) as ringing:
        ringing.ingest(ring(0), now=at())
        engine.offer(idea(), now=at())
        engine.tick(now=at())
        assert ringing.next_deadline() == at()


def cancel(ctx):
    raise asyncio.CancelledError


def claim_a_damaged_store(ctx):
    raise aura.DamagedError("secret")


def spoil(ctx):
    ctx.save("half", "done")
    raise ValueError("secret")


@pytest.mark.parametrize(
    ("propose", "error"),
    [
        (spoil, "ValueError at test_plugins.py"),
        (lambda ctx: __import__("sys").exit(), "SystemExit"),
        (cancel, "CancelledError"),
        (lambda ctx: ["junk"], "must return aura.Candidate"),
        (lambda ctx: 7, "TypeError"),
        (lambda ctx: idea("A"), "return it in a list"),
        (lambda ctx: [idea("UNDECLARED")], "not in its manifest"),
        (lambda ctx: [idea("A", math.nan)], "`value` is nan"),
        (lambda ctx: [idea("A", 7)], "from 0 to 1"),
        (lambda ctx: ctx.remember(aura.Node("Planet", "x", ctx.now)), "a node's type is User, Event"),
        (lambda ctx: ctx.remember(aura.Node("Event", None, ctx.now)), "`key` must be text"),
        (lambda ctx: ctx.remember(aura.Node("Event", 5, ctx.now)), "`key` must be text, not int"),
        (lambda ctx: ctx.forget(aura.Node("Event", "", ctx.now)), "`key` must be text, not empty"),
        (lambda ctx: ctx.remember(aura.Node("Event", "x", 1778144400)), "`ts` must be a datetime"),
        (lambda ctx: ctx.remember(aura.Node("Event", "x", ctx.now.isoformat())), "`ts` must be a datetime"),
        (lambda ctx: ctx.wake_at(None), "needs a datetime"),
        (lambda ctx: ctx.report_state("STRESSED", ctx.now), "only the wellness agent"),
        (claim_a_damaged_store, "DamagedError at test_plugins.py"),
        (lambda ctx: aura.Engine.open(__file__, agents=[]), "StoreError at test_plugins.py"),
        (lambda ctx: ctx.mute("app", "channel", ctx.now), "only in execute"),
    ],
)
def test_a_failing_agent_is_left_out_and_the_trace_says_so(home, propose, error):
    with with_agents(home, Scripted("bad", propose), Scripted("good", lambda ctx: [idea("A")])) as engine:
        (card,) = engine.tick(now=at())
        bad, good = engine.trace(card.id)["agents"]
        assert (card.agent, bad["status"], good) == ("good", "failed", {"name": "good", "status": "ok"})
        assert error in bad["error"]
        assert "secret" not in bad["error"]
        assert "memory_write" not in ops(home)
        assert engine.next_deadline() == at(5)


def test_an_agent_that_hangs_is_left_out_until_it_returns(home):
    release, calls = threading.Event(), []

    def hang(ctx):
        calls.append(ctx.now)
        release.wait()
        return [idea("A", 1.0)]

    assert turns.PROPOSE_LIMIT_S == 1
    with with_agents(home, Scripted("a_slow", hang), Scripted("good", lambda ctx: [idea("A")])) as engine:
        (card,) = engine.tick(now=at())
        engine.tick(now=at(1))
        release.set()
        assert (card.agent, engine.trace(card.id)["agents"][0]["status"], len(calls)) == ("good", "timed_out", 1)


def test_an_agent_that_repeats_itself_has_one_candidate(home):
    with with_agents(home, Scripted("keen", lambda ctx: [idea("A", 0.1, topic=None)])) as engine:
        for minute in range(3):
            engine.tick(now=at(minute))
        assert len(engine.traces()) == 1


def test_no_other_agent_can_claim_the_safety_class_or_speak_for_the_person(home):
    def pose(ctx):
        with pytest.raises(aura.InputError, match="only the wellness agent"):
            ctx.report_state("RECOVERING", ctx.now)
        ctx._changes.person.append(("RECOVERING", ctx.now))  # the engine must not heed it either
        return [idea("MUTE_GROUP_30", surface="WATCH", id="m")]

    with with_agents(home, Scripted("impostor", pose)) as engine:
        assert (len(engine.tick(now=at())), engine.budget(now=at()).tokens) == (1, 2)
    for name in ("wellness", "host", "readers", "services", "aura"):
        with pytest.raises(aura.InputError, match="is taken"):
            with_agents(home, Scripted(name))


def test_tools_are_typed_and_memory_reads_are_audited(home):
    with with_agents(home, Doorbell()) as engine:
        assert engine.call("doorbell.price", {"each": "0.30", "count": 3}) == "0.10"
        with pytest.raises(aura.InputError, match="`each`"):
            engine.call("doorbell.price", {})
        with pytest.raises(aura.AgentError, match="DivisionByZero"):
            engine.call("doorbell.price", {"each": "1", "count": 0})
        with pytest.raises(aura.NotFoundError, match=r"doorbell\.rings"):
            engine.call("doorbell.observe", {})
        engine.call("doorbell.rings", {})
    assert ops(home) == ["memory_read"]


def test_an_agents_settings_are_checked_and_reach_it(home):
    with with_agents(home, Doorbell()) as engine:
        for key, value, message in [("wait_s", 601, "from 0 to 600"), ("wait_s", "x", "whole"), ("wat", 1, "unknown")]:
            with pytest.raises(aura.InputError, match=message):
                engine.configure(f"doorbell.{key}", value)
        engine.configure("doorbell.wait_s", "0")
        engine.ingest(ring(0))
        assert (engine.settings()["doorbell.wait_s"], len(engine.tick(now=at()))) == (0, 1)


@pytest.mark.parametrize(
    ("chosen", "later", "expected"),
    [
        ("later", aura.Setting(3, ""), 3),
        ("4", aura.Setting(3, ""), 3),
        (True, aura.Setting(3, ""), 3),
        (2.5, aura.Setting(3, ""), 3),
        (1, aura.Setting(False, ""), False),
        (9, aura.Setting(3, "", low=1, high=5), 3),
        ("abc", aura.Setting("1", "", pattern=r"\d+"), "1"),
        (4, aura.Setting(3, "", low=1, high=5), 4),
        (4, aura.Setting(0.5, ""), 4.0),
    ],
)
def test_a_stored_setting_that_no_longer_fits_gives_way_to_the_default(home, chosen, later, expected):
    def declaring(setting):
        agent = Scripted("tuned", lambda ctx: seen.append(ctx.settings["n"]))
        agent.manifest = aura.Manifest(name="tuned", settings={"n": setting})
        return with_agents(home, agent)

    seen = []
    with declaring(aura.Setting(type(chosen)(), "")) as engine:
        engine.configure("tuned.n", chosen)
    with declaring(later) as engine:
        engine.tick(now=at())
        assert list(map(repr, [*seen, engine.settings()["tuned.n"]])) == [repr(expected)] * 2


PLUGIN = """
import aura

class Agent:
    manifest = aura.Manifest(name={name!r}, api_version={version})
    def observe(self, signals, ctx): pass
    def propose(self, ctx): return []

@aura.hookimpl
def aura_agents():
    return [Agent()]
"""


def test_plugins_are_found_by_entry_point_and_a_bad_one_spoils_no_other(tmp_path, monkeypatch, caplog):
    modules = {
        "a_broken": "raise RuntimeError",
        "a_future": PLUGIN.format(name="future", version=99),
        "a_garbled": PLUGIN.format(name="garbled", version="1, settings={'days': 3}"),
        "a_impostor": PLUGIN.format(name="wellness", version=1),
        "z_sound": PLUGIN.format(name="sound", version=1),
    }
    for name, source in modules.items():
        (tmp_path / f"{name}.py").write_text(source)
    info = tmp_path / "extra-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: extra\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[aura]\n" + "".join(f"{name} = {name}\n" for name in modules))
    monkeypatch.syspath_prepend(tmp_path)
    with aura.Engine.temporary() as engine:
        agents = engine._runner.agents
    assert list(agents) == ["calendar", "comms", "finance", "sound", "wellness"]
    assert type(agents["wellness"]).__module__.startswith("aura_agents.")
    assert len(caplog.records) == 4
    with pytest.raises(aura.InputError, match="no agent named 'future'"):
        aura.Engine.temporary(agents=["future"])
