"""The worth of keeping a token, and what held candidates make of it."""

from datetime import timedelta

import pytest

import aura
from support import KEY, ZONE, at, idea, reopened


def rows(engine, decision):
    return {row["kind"]: row for row in engine.trace(decision.trace_id)["candidates"]}


def bar(engine, now):
    decision = engine.offer(idea("PROBE", 0.0, expires=now), now=now)
    return rows(engine, decision)["do_nothing"]["score"]


def live(engine, hour, days=14):
    """One vital thing a day at this hour, on the days before the 7th."""
    for day in range(-days, 0):
        card = engine.offer(idea("OUTAGE", 0.97), now=at(days=day, hours=hour - 9)).card
        engine.tap(card.id, "useful", now=card.ts)


def test_the_bar_falls_through_the_day_to_its_floor(engine):
    bars = [bar(engine, at(hours=hour)) for hour in (0, 4, 8, 12, 13.9)]
    assert bars == sorted(bars, reverse=True)
    assert bars[0] > bars[2] > bars[-1] == 0.3


def test_the_same_candidate_is_held_for_one_person_and_shown_to_another(engine, tmp_path):
    with aura.Engine.open(tmp_path / "lark", key=KEY, tz=ZONE, agents=[]) as lark:
        for person, hour in ((engine, 20), (lark, 6)):
            person.configure("ceiling", 1)
            live(person, hour)
        assert engine.offer(idea("NEWS", 0.7), now=at(hours=2)).reason_code == "below_threshold"
        assert lark.offer(idea("NEWS", 0.7), now=at(hours=2)).card
    assert engine.offer(idea("OUTAGE", 0.9), now=at(hours=11)).card


def test_each_token_spent_raises_the_bar(engine):
    live(engine, 20)
    bars = []
    for step in range(3):
        bars.append(bar(engine, at(40 * step)))
        assert engine.offer(idea(f"KIND_{step}", 0.99), now=at(40 * step)).card
    assert bars[0] < bars[1] < bars[2]


def test_a_held_candidate_wakes_the_host_when_the_bar_has_fallen_below_it(engine):
    held = engine.offer(idea(value=0.4, expires=at(days=5)), now=at())
    assert held.reason_code == "below_threshold"
    wake = engine.next_deadline()
    assert at() < wake < at(hours=15)
    assert engine.tick(now=wake - timedelta(minutes=15)) == []
    [card] = engine.tick(now=wake)
    considered = {row["kind"]: row for row in engine.trace(card.id)["candidates"]}
    assert considered["BUILD_FAILED"]["components"]["age"] < 0
    assert considered["BUILD_FAILED"]["score"] > considered["do_nothing"]["score"]


def test_of_two_equal_candidates_the_fresher_wins(engine):
    engine.configure("quiet_hours", "08:00-10:00")
    engine.offer(idea("STALE", 0.7, expires=at(90)), now=at())
    engine.offer(idea("FRESH", 0.7, expires=at(140)), now=at(50))
    assert [card.kinds for card in engine.tick(now=at(60))] == [("FRESH",)]


def test_the_last_token_goes_to_what_cannot_wait(engine):
    engine.configure("ceiling", 1)
    engine.configure("daily_cap", 1)
    assert engine.offer(idea("BILL", 0.7, expires=at(hours=9)), now=at()).card is None
    assert engine.offer(idea("DOOR", 0.7, expires=at(15)), now=at(1)).card


def test_the_last_token_is_not_spent_on_a_fair_card_late_at_night(engine):
    engine.configure("ceiling", 1)
    assert engine.offer(idea(value=0.5), now=at(hours=14)).reason_code == "below_threshold"


def test_a_very_high_value_wins_however_dear_the_token(engine):
    engine.configure("ceiling", 1)
    for day in range(-10, 0):
        for hour in range(6, 14):
            if card := engine.offer(idea("OUTAGE", 1.0), now=at(days=day, hours=hour)).card:
                engine.tap(card.id, "useful", now=card.ts)
    decision = engine.offer(idea(value=0.95, surface="EARBUD_TTS", expires=at(hours=10)), now=at())
    assert decision.card
    assert rows(engine, decision)["BUILD_FAILED"]["components"]["assured"] > 0


def test_a_high_value_is_promised_only_a_new_stores_first_three_cards(engine):
    engine.configure("ceiling", 1)
    nights = [at(days=day, hours=-6) for day in range(4)]
    offered = [engine.offer(idea(value=0.8, surface="EARBUD_TTS"), now=night) for night in nights]
    assert [decision.state for decision in offered] == ["shown", "shown", "shown", "held"]


def test_every_score_is_the_sum_of_its_terms(engine):
    live(engine, 20)
    engine.offer(idea("NEWS", 0.4, expires=at(hours=5)), now=at())
    for row in rows(engine, engine.offer(idea("OUTAGE", 0.9), now=at(20))).values():
        assert row["score"] == pytest.approx(sum(row["components"].values()))


def test_a_restart_keeps_the_days_plan(engine, home):
    live(engine, 20)
    before = bar(engine, at())
    with reopened(engine, home) as again:
        assert bar(again, at(1)) == before


def test_many_held_candidates_say_what_holds_them_now(engine):
    held = [engine.offer(idea(value=0.1, expires=at(days=1)), now=at()) for _ in range(20)]
    for minute, reason in ((1, "window_cap"), (40, "below_threshold"), (41, "window_cap")):
        engine.offer(idea(f"AT_{minute}", 0.9 if reason == "window_cap" else 0.0), now=at(minute))
        assert {engine.decision(one.candidate_id).reason_code for one in held} == {reason}
