"""`aura.testing`."""

from datetime import datetime, timedelta

import pytest

import aura
from aura import testing
from plugin_support import faulty_source
from support import ZONE, at, flow, idea


class Broken:
    manifest = aura.Manifest(name="broken", signals=("custom",))

    def observe(self, signals, ctx):
        raise KeyError("its own message")

    def propose(self, ctx):
        return [idea("UNDECLARED")]


def test_the_clock_counts_real_time_across_a_change_of_clocks():
    clock = testing.Clock("2026-03-28T12:00", tz="Europe/Berlin")
    assert clock.advance(days=1).isoformat() == clock.now.isoformat() == "2026-03-29T13:00:00+02:00"
    with pytest.raises(aura.InputError, match="ISO 8601"):
        testing.Clock("noon")


def test_the_engine_goes_by_the_clock_unless_told_the_time():
    clock = testing.Clock(at(), tz=ZONE)
    with testing.engine([], clock, settings={"ceiling": 1}) as engine:
        assert (engine.offer(idea()).card.ts, engine.budget().tokens) == (at(), 0)
        held = engine.offer(idea("OTHER"))
        assert [row.state for row in engine.review.why_not()] == [held.state] == ["held"]
        clock.advance(days=1)
        assert (engine.budget().tokens, engine.offer(idea(), now=at(days=2)).card.ts) == (1, at(days=2))


def test_an_agents_error_is_raised_as_it_was(install):
    install("junk", faulty_source("junk", "junk"))
    with testing.engine([Broken()]) as engine:
        with pytest.raises(KeyError, match="its own message"):
            engine.ingest(aura.Custom(ts=at(), name="x", data=1))
        with pytest.raises(aura.InputError, match="not in its manifest"):
            engine.tick()
    with pytest.raises(aura.AgentError, match=r"junk\.propose\(\) failed: .*aura\.Candidate") as raised:
        testing.replay([{"type": "clock", "ts": at()}], ["junk"], in_process=False)
    assert raised.type is aura.AgentError


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: testing.engine(Broken()), "must be a list"),
        (lambda: testing.engine(None), "must be a list"),
        (lambda: testing.engine([], "2026-05-07T09:00"), "must be a Clock"),
        (lambda: testing.engine([], settings=["ceiling"]), "must be a dict"),
        (lambda: testing.replay({"type": "clock", "ts": at()}, []), "a list of events"),
        (lambda: testing.Clock(1778144400), "ISO 8601"),
        (lambda: testing.Clock().advance(days=-1), "backwards"),
        (lambda: testing.Clock().advance(days=float("nan")), "finite numbers"),
    ],
)
def test_a_wrong_argument_is_named(call, cause):
    with pytest.raises(aura.InputError, match=cause):
        call()


class Renewal:
    manifest = aura.Manifest(name="renewal", signals=("custom",), kinds=("RENEW",))

    def observe(self, signals, ctx):
        ctx.save("due", signals[0].ts + timedelta(days=45))
        ctx.remember(aura.Node(signals[0].name, "pass", ctx.now))

    def propose(self, ctx):
        if due := ctx.load("due", datetime):
            ctx.wake_at(due)
            if ctx.now >= due:
                yield idea("RENEW", id="once")


@pytest.mark.parametrize(("node_type", "cards"), [("Conversation", 0), ("Action", 0), ("Event", 1), ("Person", 1)])
def test_a_replay_lets_state_expire_as_a_live_host_would(node_type, cards):
    events = [aura.Custom(ts=at(), name=node_type, data=None), {"type": "clock", "ts": at(days=46)}]
    assert len(testing.replay(events, [Renewal()], tz=ZONE).cards) == cards


@pytest.mark.parametrize("node_type", ["Action", "Trace"])
def test_an_agents_own_records_of_decisions_expire_with_the_traces(node_type):
    clock = testing.Clock(at())
    with testing.engine([Renewal()], clock) as engine:
        engine.ingest(aura.Custom(ts=at(), name=node_type, data=None))
        kept = []
        for days in (29, 2):
            for _ in range(days):
                clock.advance(days=1)
                engine.tick()
            kept.append(len(engine.memory.nodes(type=node_type)))
    assert kept == [1, 0]


def test_a_list_of_events_replays_as_the_command_would():
    replayed = testing.replay(flow("morning-brief"), ["calendar", "comms", "wellness"], tz=ZONE)
    assert [card.kinds for card in replayed.cards] == [("SLEEP_GLANCE",), ("SHOW_BRIEF",), ("LEAVE_BY_ALERT",)]
    assert {card.trace_id for card in replayed.cards} <= {trace["trace_id"] for trace in replayed.traces}
    assert (replayed.lines[-1]["cards"], replayed.lines[-1]["tokens"]) == (3, 2)


@pytest.mark.parametrize(
    ("second", "cause"), [('{"type": "custom", "ts": "2026-05-07T09:00"}', "line 2.*`name`"), ("{", "line 2")]
)
def test_a_fault_in_a_scenario_is_named(tmp_path, second, cause):
    (path := tmp_path / "day.jsonl").write_text(f'{{"type": "clock", "ts": "2026-05-07T09:00"}}\n{second}\n')
    with pytest.raises(aura.InputError, match=rf"day\.jsonl, {cause}"):
        testing.replay(path, [])
