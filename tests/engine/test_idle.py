"""`ctx.idle`: when an agent that has said it is left alone, and when it is asked again."""

import pytest

import aura
from aura import testing
from aura._replay.run import Replay
from support import ZONE, at, idea, opened


class Tally:
    """Counts readings, and keeps the last high one. Only that is of interest to `propose`."""

    manifest = aura.Manifest(
        name="tally", signals=("health",), kinds=("HIGH",), tools=("flag",), settings={"bar": aura.Setting(100, "Bar")}
    )

    def __init__(self, also=lambda ctx: ctx.idle()):
        self.also, self.asked, self.observed = also, [], []

    def observe(self, signals, ctx):
        self.observed.append((ctx.now, ctx.load("count", int) or 0))
        ctx.save("count", self.observed[-1][1] + len(signals))
        if signals[-1].value >= ctx.settings["bar"]:
            self.flag(ctx, signals[-1].value)

    def flag(self, ctx, value: float):
        ctx.save("high", value)

    def propose(self, ctx):
        self.asked.append(ctx.now)
        self.also(ctx)
        if high := ctx.load("high", float):
            ctx.save("high", None)
            yield aura.Candidate(kind="HIGH", title=f"{high:g}", value=0.95)


def reading(minute, value=70):
    return aura.Health(ts=at(minute), metric="heart_rate_bpm", value=value)


def asked_at(agent, minutes):
    with aura.Engine.temporary(tz=ZONE, agents=[agent], simulated=True) as engine:
        for minute in minutes:
            engine.tick(now=at(minute))
    return [(moment - at()).total_seconds() / 60 for moment in agent.asked]


@pytest.mark.parametrize(
    ("also", "expected"),
    [
        (lambda ctx: None, [0, 5, 10, 15, 899, 900]),
        (lambda ctx: ctx.idle(), [0, 900]),  # which is midnight
        (lambda ctx: ctx.idle(at(-5), None, at(12), at(2000)), [0, 15, 900]),
        (lambda ctx: ctx.idle(at(10)), [0, 10, 15, 900]),
        (lambda ctx: (ctx.idle(), ctx.wake_at(at(10))), [0, 10, 900]),
        (lambda ctx: (ctx.idle(), ctx.recall("Place")), [0, 5, 10, 15, 899, 900]),
        (lambda ctx: (ctx.idle(), ctx.fate("x")), [0, 5, 10, 15, 899, 900]),
        (lambda ctx: (ctx.idle(), ctx.save("seen", ctx.now)), [0, 5, 10, 15, 899, 900]),
    ],
)
def test_when_it_is_asked(also, expected):
    assert asked_at(Tally(also), [0, 5, 10, 15, 899, 900]) == expected


def test_a_clock_set_back_asks_again():
    assert asked_at(Tally(), [10, 5, 6]) == [10, 5]


def test_its_wish_for_a_tick_outlasts_the_calls_that_are_left_out():
    with testing.engine([Tally(lambda ctx: (ctx.idle(), ctx.wake_at(at(30))))], testing.Clock(at())) as engine:
        engine.tick(now=at(0))
        engine.tick(now=at(1))
        assert engine.next_deadline() == at(30)


def test_signals_without_news_make_no_tick_due(home):
    with opened(home, tz=ZONE, agents=[Tally()]) as engine:
        engine.tick(now=at(0))
        engine.ingest(reading(1), now=at(1))
        assert engine.next_deadline() is None
        engine.ingest(reading(2, 130), now=at(2))
        assert engine.next_deadline() == at(2)
        assert [card.title for card in engine.tick(now=at(2))] == ["130"]


def test_signals_make_a_tick_due_while_a_candidate_is_held(home):
    with opened(home, tz=ZONE, agents=[Tally()]) as engine:
        engine.offer(idea(value=0.1), now=at(0))
        engine.tick(now=at(0))
        engine.ingest(reading(1), now=at(1))
        assert engine.next_deadline() == at(1)


@pytest.mark.parametrize(
    "change",
    [
        lambda other: other.call("tally.flag", {"value": 140}, now=at(1)),
        lambda other: other.configure("tally.bar", 90, now=at(1)),
    ],
)
def test_another_engines_write_ends_it(home, change):
    agent = Tally()
    with opened(home, tz=ZONE, agents=[agent]) as engine, opened(home, agents=[Tally()]) as other:
        engine.tick(now=at(0))
        change(other)
        engine.tick(now=at(2))
    assert agent.asked == [at(0), at(2)]


def test_a_replay_observes_each_instant_at_its_time_and_shows_a_card_at_once():
    agent = Tally()
    replayed = testing.replay([reading(minute, 150 if minute == 77 else 70) for minute in range(200)], [agent], tz=ZONE)
    assert agent.observed == [(at(minute), minute) for minute in range(200)]
    assert [(card.ts, card.title) for card in replayed.cards] == [(at(77), "150")]
    assert len(agent.asked) < 10


def test_it_is_for_propose_alone():
    agent = Tally()
    agent.observe = lambda signals, ctx: ctx.idle()
    with testing.engine([agent]) as engine, pytest.raises(aura.InputError, match="only in propose"):
        engine.ingest(reading(0))


def test_asking_a_model_that_is_not_there_costs_a_replay_no_tick():
    agent, ticks = Tally(), []
    agent.observe = lambda signals, ctx: ctx.classify(["anything"])
    with aura.Engine.temporary(tz=ZONE, agents=[agent], simulated=True) as engine:
        list(Replay(engine, ticks.append).run([reading(minute) for minute in range(200)]))
    assert sum(ticks) == 200
    assert len(ticks) < 10
