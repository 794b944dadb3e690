"""Why-not, what-if, the checkup and each day's figures."""

import pytest

import aura
from support import KEY, ZONE, at, cards, idea, reopened, replay


def test_why_not_has_what_was_held_or_expired_with_the_score_that_it_needed(engine):
    weak = engine.offer(idea("WEAK", 0.2), now=at())
    engine.offer(idea("SHOWN"), now=at(days=1))
    engine.offer(idea("LATER"), now=at(1, days=1))
    engine.offer(idea("WAITING", 0.85, expires=at(days=2)), now=at(2, days=1))
    engine.tick(now=at(30, days=1))
    found = engine.review.why_not(now=at(31, days=1))
    assert [(row.kind, row.state, row.reason_code) for row in found] == [
        ("WEAK", "expired", "below_threshold"),
        ("WAITING", "held", "window_cap"),
    ]
    scores = {row["kind"]: row["score"] for row in engine.trace(weak.trace_id)["candidates"]}
    assert (found[0].score, found[0].needed) == (scores["WEAK"], scores["do_nothing"])
    assert [row.kind for row in engine.review.why_not(limit=1)] == ["WAITING"]
    assert [row.state for row in engine.review.why_not(since=at(days=1), now=at(days=3))] == ["expired"]


def busy_days(days=6):
    events = []
    for number in range(days * 8):
        ts, name = at(days=number // 8, minutes=number % 8 * 95).isoformat(), f"c{number}"
        kind, action = [("NEWS", "dismiss"), ("PARCEL", "useful"), ("BILL", None)][number % 3]
        events += [{"type": "react", "ts": ts, "to": name, "action": action}] if action else []
        value = 0.4 + number * 7 % 12 / 20
        events.append({"type": "candidate", "ts": ts, "id": name, "kind": kind, "title": name, "value": value})
    return events


def test_what_if_starts_from_what_really_happened_and_changes_nothing(engine):
    engine.configure("digest_at", "off")
    shown = {card["candidate_ids"][0] for card in cards(replay(busy_days(), engine=engine))}
    before = (engine.settings(), engine.traces(), engine.learning.lessons())
    result = engine.review.what_if({"rule.never": "agent=host"})
    assert (result.candidates, result.cards_before, result.cards_after) == (48, len(shown), 0)
    assert {(row.candidate_id, row.reason_code) for row in result.differences} == {(id, "user_rule") for id in shown}
    assert engine.review.what_if({"ceiling": 3}).differences == ()
    assert (engine.settings(), engine.traces(), engine.learning.lessons()) == before


def test_what_if_agrees_with_a_real_run_under_those_settings(engine, tmp_path):
    events = [event for event in busy_days() if event["type"] == "candidate"]
    replay(events, engine=engine)
    with aura.Engine.open(tmp_path / "other", key=KEY, tz=ZONE, agents=[]) as other:
        other.configure("ceiling", 1)
        other.configure("digest_at", "off")
        assert engine.review.what_if({"ceiling": "1"}).cards_after == len(cards(replay(events, engine=other))) == 6


def test_what_if_does_not_revive_what_was_withdrawn(engine):
    engine.configure("quiet_hours", "08:00-12:00")
    engine.withdraw(engine.offer(idea(), now=at()).candidate_id, now=at(10))
    assert engine.review.what_if({"quiet_hours": "08:00-09:30"}).differences == ()
    assert engine.review.what_if({"quiet_hours": "08:00-09:05"}).differences[0].shown_after == at(5)


@pytest.mark.parametrize(
    "settings", [{"ceiling": 9}, {"colour": 1}, {"finance.limit": 1}, {"shadow": True}, ["ceiling"]]
)
def test_what_if_refuses_what_it_cannot_rehearse(engine, settings):
    with pytest.raises(aura.InputError):
        engine.review.what_if(settings)


class Fragile:
    manifest = aura.Manifest(name="fragile", signals=("sms",), kinds=())
    broken = False

    def observe(self, signals, ctx):
        assert not self.broken

    def propose(self, ctx):
        assert not self.broken


def sms(day):
    return aura.Sms(ts=at(days=day), sender="VK-BANK", text="hello")


def test_a_source_that_stops_is_reported_even_after_a_restart(engine, home):
    for day in range(5):
        engine.ingest(sms(day), now=at(days=day))
    assert engine.review.checkup(now=at(days=5)).ok
    with reopened(engine, home) as again:
        [source] = again.review.checkup(now=at(days=7)).sources
    assert (source.name, source.last, source.quiet) == ("sms", at(days=4), True)


def test_a_failing_agent_is_reported_until_it_recovers(home):
    agent = Fragile()
    with aura.Engine.open(home, key=KEY, tz=ZONE, agents=[agent]) as engine:
        for minute, agent.broken in enumerate((True, True, False)):
            engine.ingest(sms(0), now=at(minute))
            engine.tick(now=at(minute))
            failing = [(one.stage, one.since) for one in engine.review.checkup(now=at(minute)).failing_agents]
            assert failing == [("observe", at()), ("propose", at())] * agent.broken


def test_a_card_that_failed_or_was_never_fetched_is_reported_for_a_week(engine):
    engine.delivery_failed(engine.offer(idea("FAILED"), now=at()).card.id, now=at(1))
    engine.ack(engine.offer(idea("FINE"), now=at(2)).card.id, now=at(2))
    engine.offer(idea("UNFETCHED"), now=at(3))
    engine.offer(idea("WEAK", 0.1), now=at(40))
    assert [card.kinds for card in engine.review.checkup(now=at(hours=5)).undelivered] == [("FAILED",), ("UNFETCHED",)]
    assert engine.review.checkup(now=at(days=8)).ok


def test_idle_days_count_and_the_figures_outlive_the_traces(engine):
    engine.tap(engine.offer(idea(), now=at()).card.id, "useful", now=at())
    engine.tap(engine.offer(idea("NEWS"), now=at(60)).card.id, "dismiss", now=at(60))
    engine.offer(idea("NOTE", surface="SILENT"), now=at(61))
    engine.offer(idea("WEAK", 0.1), now=at(days=3))
    days = engine.review.days(now=at(days=3))
    assert [day.tokens_left for day in days] == [2, 3, 3, None]
    tally = days[0].agents["host"]
    assert (tally.proposed, tally.cards, tally.useful, tally.dismissed) == (3, 2, 1, 1)
    assert days[3].silences == {"below_threshold": 1}
    assert engine.review.days(now=at(days=9))[3].tokens_left == 3

    assert engine.memory.delete(type="Trace", now=at(days=3)).traces == 4
    assert engine.review.days(now=at(days=3)) == days
    engine.memory.purge(now=at(days=400))
    assert [day.agents for day in engine.review.days(now=at(days=400))] == [{}]


def test_a_wrong_clock_or_a_long_absence_adds_no_idle_days(engine):
    for day in (0, 1, -800, 2, 200):
        engine.offer(idea(), now=at(days=day))
    left = {(day.date - at().date()).days: day.tokens_left for day in engine.review.days(now=at(days=200))}
    assert left == {-800: 2, 0: 2, 1: 2, 2: 2, 200: None}


def test_what_if_hears_you_should_have_told_me(engine):
    engine.learning.missed(engine.offer(idea(value=0.33), now=at()).candidate_id, now=at(hours=2))
    assert engine.offer(idea(value=0.33), now=at(days=1)).card
    assert engine.review.what_if({"ceiling": 3}).cards_before == 1


def test_importing_history_starts_no_source(engine):
    engine.ingest([sms(day) for day in range(5)], now=at(days=20))
    assert engine.review.checkup(now=at(days=20)).sources == ()
