"""How answers correct a kind's stated value."""

import pytest

import aura
from support import at, idea, reopened


def correction(engine, kind="BUILD_FAILED"):
    return next((lesson.correction for lesson in engine.learning.lessons() if lesson.kind == kind), 0.0)


def answer(engine, action, now, kind="BUILD_FAILED", value=0.9):
    card = engine.offer(idea(kind, value), now=now).card
    if card and action:
        engine.tap(card.id, action, now=now)
    return card


def test_an_overclaiming_kind_loses_to_an_honest_one_after_two_dismissals(engine):
    for day in range(2):
        assert answer(engine, "dismiss", at(days=day), "SHOP_OFFER")
    engine.configure("quiet_hours", "08:00-10:00")
    engine.offer(idea("SHOP_OFFER", 0.9), now=at(30, days=2))
    engine.offer(idea("PARCEL", 0.65), now=at(30, days=2))
    [card] = engine.tick(now=at(60, days=2))
    assert card.kinds == ("PARCEL",)
    [loser] = [row for row in engine.trace(card.id)["candidates"] if row["kind"] == "SHOP_OFFER"]
    assert loser["components"]["feedback"] == correction(engine, "SHOP_OFFER") < -0.4


def test_useful_lifts_a_modest_kind(engine):
    for day in range(4):
        assert answer(engine, "useful", at(days=day, hours=12), value=0.45)
    assert correction(engine) > 0.1


def test_a_kind_that_was_only_ever_praised_is_not_doubted_for_being_chatty(engine):
    for hour in range(6):
        engine.offer(idea(value=0.1), now=at(hours=hour))
    answer(engine, "useful", at(days=1))
    assert correction(engine) > 0


def test_a_kind_that_turns_useless_is_demoted_within_days(engine):
    for day in range(30):
        assert answer(engine, "useful", at(days=day), value=0.75)
    shown = [bool(answer(engine, "dismiss", at(days=day), value=0.75)) for day in range(30, 44)]
    assert not any(shown[4:])


def test_a_kind_that_was_written_off_gets_another_chance_and_can_recover(engine):
    for day in range(7):
        answer(engine, "dismiss", at(days=day), value=0.7)
    shown = [bool(answer(engine, "useful", at(days=day), value=0.7)) for day in range(7, 45)]
    assert not any(shown[:10])
    assert all(shown[-7:])


def test_a_timeout_and_an_edit_count_for_less_than_a_dismissal(engine):
    answer(engine, "dismiss", at(), "DISMISSED", 0.8)
    engine.correct(answer(engine, None, at(days=1), "EDITED", 0.8).trace_id, "wrong", now=at(days=1))
    assert engine.offer(idea("IGNORED", 0.8, action=aura.Action("ACT")), now=at(days=2)).card
    engine.tick(now=at(2, days=2))
    assert correction(engine, "DISMISSED") < correction(engine, "EDITED") == correction(engine, "IGNORED") < 0
    assert {lesson.kind: lesson.answers for lesson in engine.learning.lessons()} == {
        "DISMISSED": {"dismissed": 1},
        "EDITED": {"edited": 1},
        "IGNORED": {"timed_out": 1},
    }


def test_no_answer_counts_against_a_kind_for_one_who_praises_and_not_for_one_who_never_taps(engine):
    for day in range(12):
        answer(engine, None, at(days=day), "NEWS", 0.8)
    assert engine.learning.lessons() == []
    for day in range(12, 32):
        answer(engine, "useful", at(days=day), "PARCEL", 0.8)
        answer(engine, None, at(days=day, hours=11), "NEWS", 0.8)
    assert correction(engine, "NEWS") < -0.25 < correction(engine, "PARCEL")


def test_you_should_have_told_me_gets_the_next_one_shown(engine):
    held = engine.offer(idea(value=0.35), now=at())
    engine.learning.missed(held.candidate_id, now=at(hours=2))
    once = correction(engine)
    engine.learning.missed(held.candidate_id, now=at(hours=3))
    assert correction(engine) == once
    assert answer(engine, None, at(days=1), value=0.35)


def test_only_an_unshown_candidate_can_have_been_missed(engine):
    with pytest.raises(aura.InputError, match="was shown"):
        engine.learning.missed(engine.offer(idea(), now=at()).candidate_id)
    with pytest.raises(aura.NotFoundError):
        engine.learning.missed("nobody")


def test_a_card_that_never_arrived_teaches_nothing(engine):
    answer(engine, "useful", at(), "OTHER")
    engine.delivery_failed(answer(engine, None, at(60)).id, now=at(61))
    engine.tick(now=at(days=1))
    assert [lesson.kind for lesson in engine.learning.lessons()] == ["OTHER"]


def test_lessons_outlive_a_restart_and_the_traces_until_they_are_reset(engine, home):
    for hour, kind in enumerate(("BUILD_FAILED", "NEWS")):
        answer(engine, "dismiss", at(hours=hour), kind)
    engine.memory.delete(type="Trace", now=at(hours=3))
    lessons = engine.learning.lessons()
    with reopened(engine, home) as again:
        assert again.learning.lessons() == lessons
        assert again.learning.reset("NEWS", agent="finance") == 0
        assert again.learning.reset("NEWS") == 1
        assert [lesson.kind for lesson in again.learning.lessons()] == ["BUILD_FAILED"]
        assert again.learning.reset() == 1
        assert answer(again, None, at(days=1), value=0.8)
        assert again.memory.export()["lessons"] == []


def test_a_clock_that_was_years_ahead_costs_no_lesson(engine):
    answer(engine, "dismiss", at())
    for day in (800, 801):
        engine.tick(now=at(days=day))
    assert answer(engine, None, at(hours=1), value=0.7) is None
    assert correction(engine) < -0.3


def test_evidence_is_kept_as_long_as_the_counters(engine):
    answer(engine, "dismiss", at())
    engine.memory.purge(now=at(days=364))
    assert engine.memory.export()["lessons"]
    engine.memory.purge(now=at(days=366))
    assert engine.memory.export()["lessons"] == []


def terms(engine, now, **fields):
    decision = engine.offer(idea(value=0.7, **fields), now=now)
    engine.withdraw(decision.candidate_id, now=now)
    return next(row for row in engine.trace(decision.trace_id)["candidates"] if row.get("id") == decision.candidate_id)[
        "components"
    ]


def test_a_tag_tells_junk_from_gold_under_one_kind(engine):
    for day, (tag, tap) in enumerate([("door", "useful"), ("battery", "dismiss"), ("door", "useful")]):
        card = engine.offer(idea(value=0.94, source="home", tags=[tag]), now=at(days=day)).card
        engine.tap(card.id, tap, now=at(days=day))
    gold, junk = (terms(engine, at(days=4), source="home", tags=[tag]) for tag in ("Door", "battery"))
    assert junk["tags"] < -0.2 < 0 < gold["tags"]


def test_a_new_kind_starts_from_what_its_source_has_earned(engine):
    engine.tap(engine.offer(idea(source="shop"), now=at()).card.id, "dismiss", now=at())
    assert terms(engine, at(days=1), kind="NEW", source="shop")["source"] < -0.1
    assert "source" not in terms(engine, at(days=2), kind="NEW", source="bank")
