"""Ways in which an alert could slip between the rules, and be neither shown nor listed."""

import pytest

import aura
from support import at, idea


def titles(cards):
    return [card.title for card in cards if card.kinds != ("HELD_DIGEST",)]


def test_a_card_that_flapped_before_any_host_acknowledged_it_is_pending_again(engine):
    down = idea(topic="nas", priority="urgent")
    card = engine.offer(down, now=at()).card
    engine.resolve("nas", now=at(1))
    assert engine.pending(now=at(1)) == []
    assert engine.offer(down, now=at(2)).state == "repeat"
    assert [again.id for again in engine.pending(now=at(2))] == [card.id]
    engine.ack(card.id, now=at(3))
    engine.resolve("nas", now=at(4))
    engine.offer(down, now=at(5))
    assert engine.pending(now=at(5)) == []


def test_a_card_is_open_again_after_a_flap_though_a_worse_alert_was_waiting(engine):
    card = engine.offer(idea(value=0.8, topic="nas", priority="normal"), now=at()).card
    assert engine.offer(idea(topic="nas", priority="high"), now=at(1)).state == "held"
    for minute in (2, 4):
        engine.resolve("nas", now=at(minute))
        assert engine.pending(now=at(minute)) == []
        assert engine.offer(idea(value=0.8, topic="nas", priority="normal"), now=at(minute + 1)).state == "repeat"
        assert [again.id for again in engine.pending(now=at(minute + 1))] == [card.id]


def test_what_joins_a_dismissed_storm_makes_no_sound_and_is_in_the_digest(engine):
    card = engine.offer(idea(title="db1 down", group="rack"), now=at()).card
    engine.tap(card.id, "dismiss", now=at(1))
    assert engine.offer(idea(title="payments down", group="rack"), now=at(25)).card is None
    (digest,) = engine.tick(now=at(hours=9))
    assert digest.body == "- payments down"


def test_a_lesser_repeat_does_not_cut_short_the_one_that_waits(engine):
    engine.offer(idea("OTHER"), now=at())
    engine.offer(idea(title="Pay", topic="pay"), now=at(1))
    engine.offer(idea(value=0.3, title="Pay", topic="pay", expires=at(5)), now=at(2))
    assert titles(engine.tick(now=at(30))) == ["Pay"]


@pytest.mark.parametrize("due", [at(hours=6), at(days=2)], ids=["scheduled", "not due"])
def test_a_reminder_outlives_a_tick_in_the_wrong_year(engine, due):
    engine.offer(idea(title="Rent", deliver_at=due), now=at())
    assert titles(engine.tick(now=at(days=365))) == []
    assert engine.tick(now=at(5)) == []
    assert titles(engine.tick(now=due)) == ["Rent"]


def test_a_reminder_that_was_withdrawn_in_the_wrong_year_stays_away(engine):
    engine.offer(idea(id="rent", deliver_at=at(hours=6)), now=at())
    engine.tick(now=at(days=365))
    engine.withdraw("rent", now=at(days=365))
    assert titles(engine.tick(now=at(5)) + engine.tick(now=at(hours=6))) == []


@pytest.mark.parametrize("by_deadlines", [False, True])
def test_what_a_long_snooze_held_is_shown_when_it_ends(engine, by_deadlines):
    engine.snooze(end := at(days=5), now=at())
    engine.offer(idea(title="Held"), now=at(60))
    while by_deadlines and (due := engine.next_deadline()) < end:
        assert titles(engine.tick(now=due)) == []
    assert titles(engine.tick(now=end)) == ["Held"]


def test_a_reminder_of_a_month_ago_does_not_ring_at_night(engine):
    engine.offer(idea(value=0.99, deliver_at=at(12, days=1, hours=14)), now=at())
    assert titles(engine.tick(now=at(12, days=30, hours=14))) == []


def test_one_reminder_that_is_sent_three_times_comes_once(engine):
    for body in ("aspirin", "aspirin", "insulin", "aspirin"):
        engine.offer(aura.Candidate(kind="PILL", title="Take it", body=body, value=0.96, deliver_at=at(60)), now=at())
    assert sorted(card.body for card in engine.tick(now=at(60))) == ["aspirin", "insulin"]
