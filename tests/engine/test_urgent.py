"""Priorities, urgent cards, their allowance, and who may be urgent."""

import pytest

import aura
from support import at, idea, opened, reopened


def alarm(title="Water under the sink", source="house", kind="ALARM", **fields):
    return aura.Candidate(kind=kind, title=title, source=source, **{"priority": "urgent", **fields})


def spend_all(engine):
    engine.configure("ceiling", 1)
    assert engine.offer(idea(), now=at(-60)).card


def row_of(engine, decision):
    return next(row for row in engine.trace(decision.trace_id)["candidates"] if row.get("id") == decision.candidate_id)


class Shouter:
    manifest = aura.Manifest(name="shouter", kinds=("ALARM",))

    def observe(self, signals, ctx):
        pass

    def propose(self, ctx):
        return [alarm(id=f"{ctx.now:%H%M}", source=f"posing as {ctx.now:%H%M}", expires=ctx.now)]


@pytest.mark.parametrize(
    ("fields", "value"),
    [
        ({}, 0.55),
        ({"priority": "low"}, 0.25),
        ({"priority": "normal"}, 0.55),
        ({"priority": "high"}, 0.8),
        ({"priority": "urgent"}, 0.97),
        ({"priority": "high", "value": 0.1}, 0.1),
        ({"value": 0}, 0),
    ],
)
def test_a_priority_gives_the_value_unless_one_is_stated(engine, fields, value):
    decision = engine.offer(aura.Candidate(kind="A", title="a", **fields), now=at())
    assert row_of(engine, decision)["components"]["value"] == value


@pytest.mark.parametrize(
    "fields", [{"priority": "critical"}, {"priority": 5}, {"source": " "}, {"source": "x" * 101}, {"private_title": ""}]
)
def test_a_bad_field_is_named(engine, fields):
    with pytest.raises(aura.InputError, match=next(iter(fields))):
        engine.offer(aura.Candidate(kind="A", title="a", **fields))


def test_an_urgent_card_pays_a_token_if_it_can_whatever_its_value(engine):
    engine.offer(idea(), now=at())
    decision = engine.offer(alarm(value=0.01), now=at(1))
    assert (decision.card.urgent, decision.card.source, engine.budget(now=at(1)).tokens) == (True, "house", 1)
    assert engine.trace(decision.trace_id)["urgent"]
    assert (row_of(engine, decision)["source"], row_of(engine, decision)["priority"]) == ("house", "urgent")


def test_it_passes_every_gate_but_the_persons_own_word(engine):
    spend_all(engine)
    engine.configure("quiet_hours", "08:00-12:00")
    engine.snooze(at(hours=5))
    engine.ingest(aura.Device(ts=at(), event="dnd_on"), now=at())
    assert engine.offer(alarm(), now=at()).card
    assert engine.offer(alarm("Smoke"), now=at(2)).card
    engine.snooze(at(10), kind="ALARM")
    assert engine.offer(alarm("Gas"), now=at(4)).reason_code == "user_rule"
    assert engine.next_deadline() == at(10)
    assert [card.title for card in engine.tick(now=at(10))] == ["Gas"]
    engine.configure("rule.tests", "kind=DRILL")
    assert engine.offer(alarm(source="office", kind="DRILL"), now=at(12)).reason_code == "user_rule"


def test_a_scheduled_one_is_delivered_in_quiet_hours(engine):
    engine.configure("quiet_hours", "10:00-12:00")
    assert engine.offer(alarm(deliver_at=at(90)), now=at()).state == "scheduled"
    assert [card.urgent for card in engine.tick(now=at(90))] == [True]


def test_a_named_source_takes_half_of_the_extra_cards_and_all_take_six(engine, home):
    spend_all(engine)
    noisy = [engine.offer(alarm(f"nas-{n}", "monitor"), now=at(2 * n)) for n in range(4)]
    assert [decision.reason_code for decision in noisy] == [None, None, None, "silence_budget_exhausted"]
    with reopened(engine, home) as again:
        assert again.offer(alarm("nas-9", "monitor"), now=at(9)).state == "held"
        unnamed = [again.offer(alarm(f"leak {n}", None), now=at(10 + 2 * n)) for n in range(4)]
        assert [bool(decision.card) for decision in unnamed] == [True, True, True, False]
        assert again.review.days(now=at(30))[0].agents["host"].urgent == 6
        assert again.offer(alarm("nas-0", "monitor"), now=at(days=1)).card


def test_one_that_found_no_room_is_urgent_again_at_midnight(engine):
    spend_all(engine)
    engine.configure("urgent_per_day", 1)
    engine.snooze(at(days=2))
    engine.offer(alarm(), now=at())
    assert engine.offer(alarm("Smoke", expires=at(days=1)), now=at(hours=14)).reason_code == "user_rule"
    assert engine.next_deadline() == at(hours=15)
    assert [card.title for card in engine.tick(now=at(hours=15))] == ["Smoke"]


def test_with_no_allowance_nothing_is_urgent(engine):
    engine.configure("urgent_per_day", 0)
    engine.configure("urgent_kinds", "ALARM")
    assert not engine.offer(alarm(), now=at()).card.urgent
    assert engine.offer(alarm("Smoke"), now=at(seconds=5)).reason_code == "cooldown"


def test_a_kind_can_be_marked_urgent(engine):
    spend_all(engine)
    engine.configure("urgent_kinds", "OUTAGE, PAGE_*")
    decisions = [engine.offer(idea(kind), now=at(2 * n)) for n, kind in enumerate(("OUTAGE", "NEWS", "PAGE_DB"))]
    assert [bool(decision.card) for decision in decisions] == [True, False, True]


def test_a_silent_card_is_never_urgent(engine):
    assert not engine.offer(alarm(surface="SILENT"), now=at()).card.urgent


def test_an_undelivered_one_returns_to_its_allowance_and_mints_no_token(engine):
    spend_all(engine)
    engine.configure("urgent_per_day", 1)
    engine.delivery_failed(engine.offer(alarm(), now=at()).card.id, now=at())
    assert engine.budget(now=at()).tokens == 0
    assert engine.offer(alarm("Smoke"), now=at(seconds=5)).card


def test_leaving_shadow_mode_gives_a_sources_share_back(engine):
    spend_all(engine)
    engine.configure("urgent_per_day", 2)
    engine.configure("shadow", True)
    assert engine.offer(alarm(), now=at()).state == "shadowed"
    engine.configure("shadow", False)
    assert engine.offer(alarm("Smoke"), now=at(2)).card


def test_one_sources_candidates_within_a_minute_are_one_card(engine):
    events = []
    engine.on_event(events.append)
    card = engine.offer(alarm("nas-0", "monitor"), now=at()).card
    joined = [engine.offer(alarm(f"nas-{n}", "monitor"), now=at(seconds=5 * n)) for n in range(1, 13)]
    assert {(decision.state, decision.card) for decision in joined} == {("shown", None)}
    assert engine.trace(joined[-1].trace_id)["joined"] == card.id
    assert [event.name for event in events] == ["card"] + ["card_updated"] * 12
    [grown] = engine.pending()
    assert (
        grown.body.splitlines()
        == [*(f"nas-{n}" for n in range(1, 8)), "And 5 more."]
        == events[-1].data["body"].splitlines()
    )
    assert engine.budget(now=at(1)).tokens == 2
    assert engine.offer(alarm(), now=at(1)).card
    assert engine.offer(alarm("nas-99", "monitor"), now=at(seconds=61)).card

    engine.delivery_failed(card.id, now=at(2))
    assert {engine.decision(decision.candidate_id).reason_code for decision in joined} == {"delivery_failed"}
    assert engine.audit.verify().ok


def test_those_that_come_together_share_a_card_with_their_own_source_only(engine):
    sent = [("nas", "monitor"), ("Smoke", "house"), ("blog", "monitor")]
    engine.ingest([aura.Proposal(ts=at(), kind="A", title=t, source=s, priority="urgent") for t, s in sent], now=at())
    assert [(card.title, card.body) for card in engine.tick(now=at())] == [("nas", "blog"), ("Smoke", "")]


def test_nothing_joins_a_card_that_was_answered_or_asks_for_consent(engine):
    engine.tap(engine.offer(alarm(), now=at()).card.id, "dismiss", now=at(seconds=5))
    assert engine.offer(alarm("Shut the valve?", action=aura.Action("SHUT")), now=at(seconds=10)).card
    assert engine.offer(alarm("Smoke"), now=at(seconds=15)).card


def test_a_third_party_agent_is_urgent_only_once_allowed_and_has_one_share(home):
    with opened(home, tz="Asia/Kolkata", agents=[Shouter()]) as engine:
        engine.configure("ceiling", 1)
        [card] = engine.tick(now=at())
        assert (card.urgent, engine.trace(card.id)["candidates"][0]["components"]["value"]) == (False, 0.8)
        engine.configure("urgent.posing as 0902", True)
        assert engine.tick(now=at(2)) == []
        engine.configure("urgent.shouter", True)
        assert [len(engine.tick(now=at(minute))) for minute in (4, 6, 8, 10)] == [1, 1, 1, 0]


def test_dismissals_silence_nothing_but_suggest_taking_the_right_away(engine):
    def answer(hour, tap="dismiss"):
        engine.tap(engine.offer(alarm(f"Leak {hour}"), now=at(hours=hour)).card.id, tap, now=at(hours=hour))
        return [
            (source.name, source.dismissed) for source in engine.review.checkup(now=at(hours=hour)).unwelcome_sources
        ]

    assert [answer(0), answer(1), answer(2, "useful"), answer(3), answer(4)] == [[]] * 5
    assert answer(5) == [("house", 3)]
    assert engine.learning.lessons() == []
    engine.configure("urgent_kinds", "ALARM")
    engine.configure("urgent.house", "off")
    assert engine.review.checkup(now=at(hours=6)).unwelcome_sources == ()
    assert not engine.offer(alarm(value=0.97), now=at(days=1)).card.urgent
    assert engine.offer(alarm(source="office"), now=at(1, days=1)).card.urgent
