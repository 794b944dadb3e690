"""The rules for the wellness agent's safety kinds, with a scripted agent in its place."""

import pytest

import aura
from aura._agents.roster import Roster
from aura._agents.runner import Runner
from aura._client.client import Client
from support import KEY, ZONE, at, idea


class Wellness:
    manifest = aura.Manifest(name="wellness", kinds=("MUTE_GROUP_30", "MUTE_GROUP_15", "BREATHE_478", "SLEEP_GLANCE"))

    def __init__(self):
        self.next = []
        self.state = None

    def observe(self, signals, ctx):
        pass

    def propose(self, ctx):
        if self.state:
            ctx.report_state(*self.state)
        proposed, self.next = self.next, []
        return proposed

    def execute(self, action, ctx):
        ctx.mute("chat", "Team", at(30))


@pytest.fixture
def wellness():
    return Wellness()


@pytest.fixture
def engine(home, wellness):
    # Built by hand, since Engine.open() refuses a stranger that bears this name.
    agents = Roster({"wellness": wellness})
    client = Client(home, KEY, ZONE, agents, deadlines=False, durable=False)
    runner = Runner(client, agents, deadlines=False)
    with aura.Engine(client, runner, home, _keeps_key=False, _throwaway=False) as opened:
        yield opened


@pytest.fixture
def propose(engine, wellness):
    def propose(kind, now, surface="WATCH", **fields):
        wellness.next = [idea(kind, id=f"{kind} {now}", surface=surface, expires=now, **fields)]
        cards = engine.tick(now=now)
        return cards[0] if cards else engine.decision(f"{kind} {now}").reason_code

    return propose


def test_safety_cards_are_free_and_pass_budget_and_cap(engine, propose):
    engine.configure("ceiling", 1)
    engine.configure("daily_cap", 1)
    assert isinstance(propose("BREATHE_478", at()), aura.Card)
    assert engine.offer(idea(), now=at(30)).card
    assert isinstance(propose("MUTE_GROUP_30", at(60)), aura.Card)
    assert propose("SLEEP_GLANCE", at(90)) == "silence_budget_exhausted"


def test_only_a_safety_card_on_the_watch_passes_dnd(engine, propose):
    engine.ingest(aura.Device(ts=at(), event="dnd_on"))
    assert propose("BREATHE_478", at(), surface="PHONE_CARD") == "dnd"
    assert isinstance(propose("BREATHE_478", at(1)), aura.Card)


def test_each_dismissal_doubles_the_familys_cooldown_for_a_day(engine, propose):
    engine.tap(propose("MUTE_GROUP_30", at()).id, "dismiss", now=at())
    assert propose("MUTE_GROUP_15", at(59)) == "cooldown"
    engine.tap(propose("MUTE_GROUP_15", at(60)).id, "dismiss", now=at(60))
    assert isinstance(propose("BREATHE_478", at(90)), aura.Card)
    assert propose("MUTE_GROUP_30", at(179)) == "cooldown"
    for minutes in (180, 25 * 60, 25 * 60 + 30):
        assert isinstance(propose("MUTE_GROUP_30", at(minutes)), aura.Card)


def test_nothing_interrupts_in_the_first_hour_of_recovery(engine, wellness, propose):
    wellness.state = ("RECOVERING", at())
    assert propose("BREATHE_478", at()) == "recovering"
    assert engine.offer(idea(expires=at(90)), now=at(1)).reason_code == "recovering"
    assert engine.next_deadline() == at(60)
    assert len(engine.tick(now=at(60))) == 1


def test_half_an_emoji_in_a_channels_name_is_no_error(engine):
    assert not engine.is_muted("chat", "Team \ud83d")


def test_a_mute_outlasts_a_slow_clock_and_does_not_hold_on_it(engine, propose):
    card = propose("MUTE_GROUP_30", at(), action=aura.Action("MUTE"))
    engine.tap(card.id, "confirm", now=at())
    engine.tick(now=at(days=-3))
    assert [engine.is_muted("chat", "Team", now=now) for now in (at(days=-3), at(5))] == [False, True]


def test_a_confirmed_mute_holds_for_its_channel_until_its_end(engine, propose):
    card = propose("MUTE_GROUP_30", at(), action=aura.Action("MUTE"))
    assert not engine.is_muted("chat", "Team", now=at())
    engine.tap(card.id, "confirm", now=at())
    asked = [("Team", 29), ("Family", 29), (None, 29), ("Team", 30)]
    assert [engine.is_muted("chat", channel, now=at(minutes)) for channel, minutes in asked] == [
        True,
        False,
        False,
        False,
    ]
