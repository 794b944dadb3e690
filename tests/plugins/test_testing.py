"""`aura.testing`."""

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
    with pytest.raises(aura.AgentError, match=r"aura\.Candidate"):
        testing.replay([{"type": "clock", "ts": at()}], ["junk"], in_process=False)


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
