"""Snoozes, quiet hours by weekday, urgent cards and shadow mode."""

import pytest

import aura
from support import at, idea, reopened


def test_a_snooze_holds_interruptions_until_it_ends(engine, home):
    engine.snooze(at(45), now=at())
    with reopened(engine, home) as again:
        assert again.offer(idea(), now=at(1)).reason_code == "user_rule"
        assert again.offer(idea("NOTE", surface="SILENT"), now=at(2)).card
        assert again.next_deadline() == at(45)
        assert [card.kinds for card in again.tick(now=at(45))] == [("BUILD_FAILED",)]


def test_one_kind_can_be_snoozed_and_woken(engine):
    engine.configure("window_min", 0)
    engine.snooze(at(hours=5), kind="ci.build:failed")
    assert engine.offer(idea("ci.build:failed"), now=at()).reason_code == "user_rule"
    assert engine.offer(idea("NEWS"), now=at(1)).card
    engine.snooze(None, kind="ci.build:failed")
    assert len(engine.tick(now=at(2))) == 1


def test_quiet_hours_go_by_the_weekday(engine):
    engine.configure("quiet_hours", "mon-fri 22:00-07:00; sat,sun 00:00-11:00")
    assert engine.offer(idea(), now=at(days=1)).card  # a Friday
    assert engine.offer(idea(expires=at(days=3)), now=at(days=2)).reason_code == "dnd"
    assert engine.next_deadline() == at(days=2, hours=2)


def test_a_rule_takes_several_kinds_and_a_range_of_days(engine):
    engine.configure("rule.work", "kind=BUILD_*,REVIEW days=thu-mon")
    reasons = [engine.offer(idea(kind), now=at()).reason_code for kind in ("BUILD_SLOW", "REVIEW", "REVIEWED")]
    assert reasons == ["user_rule", "user_rule", None]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("snooze", "soon"),
        ("snooze.", "2026-05-07T10:00Z"),
        ("urgent_per_day", -1),
        ("urgent_kinds", "A,,B"),
        ("shadow", 2),
    ],
)
def test_a_bad_value_changes_nothing(engine, key, value):
    before = engine.settings()
    with pytest.raises(aura.InputError):
        engine.configure(key, value)
    assert engine.settings() == before


@pytest.fixture
def on_call(engine):
    for key, value in {"ceiling": 1, "urgent_per_day": 2, "urgent_kinds": "OUTAGE, PAGE_*"}.items():
        engine.configure(key, value)
    return engine


def test_urgent_cards_pass_budget_cap_and_window_up_to_their_own_limit(on_call):
    on_call.configure("daily_cap", 1)
    kinds = ("OUTAGE", "NEWS", "PAGE_DB", "PAGE_WEB", "PAGE_DISK")
    decisions = [on_call.offer(idea(kind), now=at(minute)) for minute, kind in enumerate(kinds)]
    assert [bool(decision.card) for decision in decisions] == [True, False, True, True, False]
    assert [on_call.trace(one.trace_id).get("urgent", False) for one in decisions] == [False, False, True, True, False]
    assert on_call.offer(idea("NEWS"), now=at(days=1)).card
    assert on_call.offer(idea("OUTAGE"), now=at(1, days=1)).card


def test_marking_a_kind_does_nothing_without_an_allowance(on_call):
    on_call.configure("urgent_per_day", None)
    on_call.offer(idea("NEWS"), now=at())
    assert on_call.offer(idea("OUTAGE"), now=at(60)).reason_code == "silence_budget_exhausted"


def test_an_urgent_card_still_heeds_quiet_hours_and_its_cooldown(on_call):
    on_call.offer(idea("OUTAGE"), now=at())
    assert on_call.offer(idea("OUTAGE"), now=at(1)).reason_code == "cooldown"
    on_call.configure("quiet_hours", "09:00-10:00")
    assert on_call.offer(idea("PAGE_DB"), now=at(2)).reason_code == "dnd"


def test_an_undelivered_urgent_card_returns_to_its_allowance_and_mints_no_token(on_call):
    on_call.configure("urgent_per_day", 1)
    on_call.offer(idea("NEWS"), now=at())
    on_call.delivery_failed(on_call.offer(idea("OUTAGE"), now=at(1)).card.id, now=at(2))
    assert on_call.budget(now=at(2)).tokens == 0
    assert on_call.offer(idea("PAGE_DB"), now=at(3)).card


def test_shadow_mode_decides_and_traces_but_shows_and_runs_nothing(engine):
    events = []
    engine.on_event(lambda event: events.append(event.name))
    engine.configure("shadow", True)
    first = engine.offer(idea(action=aura.Action("RERUN")), now=at())
    second = engine.offer(idea("NEWS", expires=at(20)), now=at(1))
    assert (first.state, first.card, second.reason_code) == ("shadowed", None, "window_cap")
    trace = engine.trace(first.trace_id)
    assert (trace["chosen"], trace["shadow"], trace["budget"]["after"]) == ("BUILD_FAILED", True, 2)
    assert engine.tick(now=at(5)) == engine.pending() == []
    assert events == ["shadow", "silence"]
    assert engine.learning.lessons() == []
    assert engine.review.days()[0].agents["host"].shadowed == 1
    assert engine.audit.verify().ok


def test_leaving_shadow_mode_gives_back_only_what_it_took(engine):
    engine.offer(idea("REAL"), now=at())
    engine.configure("shadow", "on")
    assert engine.offer(idea(), now=at(40)).state == "shadowed"
    engine.configure("shadow", "off")
    assert engine.budget(now=at(41)).tokens == 2
    assert engine.offer(idea(), now=at(41)).card
    assert engine.audit.verify().ok


def test_a_card_scheduled_before_shadow_mode_is_not_delivered_in_it(engine):
    scheduled = engine.offer(idea(deliver_at=at(60)), now=at())
    engine.configure("shadow", True)
    assert engine.tick(now=at(60)) == []
    assert engine.trace(scheduled.trace_id)["failure"] == "shadow"
    assert engine.decision(scheduled.candidate_id).state == "shadowed"


def test_an_urgent_kind_does_not_spend_a_token_on_a_trifle(on_call):
    assert on_call.offer(idea("PAGE_DISK", 0.35), now=at()).reason_code == "below_threshold"
    assert on_call.offer(idea("PAGE_DB", 0.6), now=at(1)).card
