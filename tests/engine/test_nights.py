"""What waits through the night, and the digest of what never came."""

import pytest

import aura
from support import at, idea, reopened

NIGHT = -6 * 60  # 03:00


def titles(engine, now):
    return [card.title for card in engine.tick(now=now)]


def unlock(engine, now):
    engine.ingest({"type": "device", "event": "unlock", "ts": now}, now=now)


def spend_the_day(engine):
    for hours in range(3):
        assert engine.offer(idea(f"K{hours}", 0.96), now=at(hours=hours)).card


@pytest.mark.parametrize("by", ["quiet_hours", "snooze", "dnd"])
def test_a_default_expiry_stands_still_while_the_person_is_not_to_be_disturbed(engine, by):
    def dnd(event, now):
        engine.ingest({"type": "device", "event": event, "ts": now}, now=now)

    if by == "dnd":
        dnd("dnd_on", at())
    else:
        engine.configure(by, "08:00-14:00" if by == "quiet_hours" else at(hours=5), now=at())
    engine.offer(idea(title="Waits"), now=at(1))
    engine.offer(idea(title="Cannot wait", expires=at(30)), now=at(1))
    assert titles(engine, at(hours=4)) == []
    if by == "dnd":
        dnd("dnd_off", at(hours=5))
    assert titles(engine, at(hours=5)) == ["Waits"]


@pytest.mark.parametrize("unlocks", [False, True])
def test_what_lacked_a_token_waits_for_the_morning_or_the_first_unlock(engine, unlocks):
    spend_the_day(engine)
    held = engine.offer(idea(value=0.96, expires=at(days=2)), now=at(hours=10))
    assert (titles(engine, at(hours=15)), engine.decision(held.candidate_id).reason_code) == ([], "night")
    if unlocks:
        unlock(engine, at(hours=20))
    assert [len(titles(engine, at(hours=hours))) for hours in (20, 22)] == ([1, 0] if unlocks else [0, 1])


def test_the_night_costs_more_unless_the_person_is_up(engine):
    spend_the_day(engine)
    held = engine.offer(idea(value=0.78), now=at(NIGHT, days=1))
    nothing = next(row for row in engine.trace(held.trace_id)["candidates"] if row["kind"] == "do_nothing")
    assert (held.reason_code, nothing["components"]["night"]) == ("below_threshold", 0.4)
    unlock(engine, at(NIGHT + 10, days=1))
    assert len(titles(engine, at(NIGHT + 10, days=1))) == 1


def test_the_digest_lists_once_what_is_unseen_and_unresolved_best_first_by_source(engine, home):
    rows = [("a", "nas", 0.1), ("b", "shop", 0.25), ("c", "nas", 0.2), ("fixed", "nas", 0.3), ("shown", "nas", 0.9)]
    for title, source, value in [*rows, rows[2]]:
        engine.offer(aura.Candidate(kind="K", title=title, source=source, value=value), now=at())
    engine.resolve("fixed", source="nas", now=at(hours=3))
    with reopened(engine, home) as engine:
        assert titles(engine, at(hours=8)) == []
        assert engine.next_deadline() == at(hours=9)
        (digest,) = engine.tick(now=at(hours=9))
        assert (digest.kinds, digest.surface, engine.budget(now=at(hours=9)).tokens) == (("HELD_DIGEST",), "SILENT", 2)
        assert digest.body.splitlines() == ["shop:", "- b", "nas:", "- c (2 times since 09:00)", "- a"]
        assert titles(engine, at(days=1, hours=9)) == []


@pytest.mark.parametrize(("times", "hours"), [("off", []), ("12:00, 21:00", [3, 12])])
def test_the_digest_comes_at_the_times_chosen(engine, times, hours):
    engine.configure("digest_at", times, now=at())
    came = []
    for hour in range(14):
        engine.offer(idea(value=0.1), now=at(hours=hour))
        came += [hour] * len(engine.tick(now=at(hours=hour)))
    assert came == hours


def test_a_digest_that_a_rule_stops_loses_nothing(engine):
    engine.configure("rule.rest", "days=thu", now=at())
    engine.offer(idea(), now=at())
    assert engine.tick(now=at(hours=9)) == []
    assert [card.body for card in engine.tick(now=at(days=1, hours=9))] == ["- main is red"]


def test_a_digest_shows_private_text_and_stores_none(engine, home):
    engine.offer(idea(title="A mail", private_title="Asha: the lease", value=0.1), now=at())
    engine.tick(now=at(hours=2))
    assert [card.body for card in engine.tick(now=at(hours=9))] == ["- Asha: the lease"]
    with reopened(engine, home) as engine:
        assert [card.body for card in engine.pending()] == ["- A mail"]


def test_erasing_a_candidate_takes_the_digest_that_quotes_it(engine):
    engine.offer(idea(value=0.1), now=at())
    assert engine.tick(now=at(hours=9))
    engine.memory.delete(since=at(-1), until=at(1), now=at(hours=10))
    assert engine.review.cards() == []
