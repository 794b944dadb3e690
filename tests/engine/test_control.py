"""Snoozes, quiet hours by weekday, and shadow mode."""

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
        ("urgent.", "on"),
        ("urgent.monitor", "sometimes"),
        ("shadow", 2),
    ],
)
def test_a_bad_value_changes_nothing(engine, key, value):
    before = engine.settings()
    with pytest.raises(aura.InputError):
        engine.configure(key, value)
    assert engine.settings() == before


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
