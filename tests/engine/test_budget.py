import json
from datetime import date, datetime
from zoneinfo import ZoneInfo

import aura
from support import at, idea, ops, query, reopened, tick_daily


def spend(engine, count, start=0):
    return [engine.offer(idea(f"K{n}"), now=at(start + 31 * n)).card for n in range(count)]


def tokens_after_tick(engine, now):
    """Reading the budget moves no day, but says what a tick will find."""
    foretold = engine.budget(now=now)
    engine.tick(now=now)
    assert engine.budget(now=now) == foretold
    return foretold.tokens


def test_the_state_has_the_documented_shape(engine, home):
    spend(engine, 1)
    ((value,),) = query(home, "SELECT value FROM settings WHERE key = 'silence_budget_today'")
    assert json.loads(value) == {"tokens": 2, "ceiling": 3, "as_of": "2026-05-07"}


def test_useful_refunds_once_and_only_on_the_day(engine):
    first, second, _ = spend(engine, 3)
    taps = [engine.tap(first.id, "useful", now=at(70)) for _ in range(2)]
    assert [(tap.refunded, tap.tokens) for tap in taps] == [(True, 1), (False, 1)]
    spend(engine, 1, start=24 * 60)
    assert engine.tap(second.id, "useful", now=at(1, days=1)).tokens == 2


def test_useful_on_a_free_card_refunds_up_to_the_ceiling(engine):
    spend(engine, 1)
    silent = [engine.offer(idea(surface="SILENT"), now=at()).card for _ in range(2)]
    assert [engine.tap(card.id, "useful", now=at(1)).tokens for card in silent] == [3, 3]


def test_midnight_resets_at_the_first_call_that_decides(engine, home):
    (card,) = spend(engine, 1)
    assert engine.budget(now=at(hours=15, milliseconds=-1)).tokens == 2
    tomorrow = at(hours=15)
    engine.trace(card.id, now=tomorrow)
    engine.ack(card.id, now=tomorrow)
    engine.ingest(aura.Device(ts=tomorrow, event="lock"), now=tomorrow)
    engine.audit.verify()
    assert "silence_budget_reset" not in ops(home)
    assert engine.budget(now=tomorrow) == aura.Budget(tokens=3, ceiling=3, as_of=date(2026, 5, 8))
    assert "silence_budget_reset" not in ops(home)
    assert (tokens_after_tick(engine, tomorrow), ops(home).count("silence_budget_reset")) == (3, 1)


def test_a_restart_a_clock_set_back_and_a_flight_west_refill_nothing(engine, home):
    spend(engine, 3)
    assert tokens_after_tick(engine, at(days=-1)) == 0
    with reopened(engine, home, tz="America/Los_Angeles") as west:
        assert [tokens_after_tick(west, at(hours=hours)) for hours in (2, 5, 27, 28)] == [0, 0, 0, 3]


def test_a_day_without_a_midnight_refills_once(home):
    def santiago(day, hour):
        return datetime(2026, 9, day, hour, tzinfo=ZoneInfo("America/Santiago"))

    with aura.Engine.open(home, tz="America/Santiago", agents=[]) as engine:
        engine.configure("ceiling", 1)
        engine.offer(idea("A"), now=santiago(5, 22))
        engine.offer(idea("B", expires=santiago(6, 12)), now=santiago(5, 23))
        assert engine.next_deadline() == santiago(6, 1)
        assert (engine.tick(now=santiago(6, 1)), engine.budget(now=santiago(6, 1)).tokens) == ([], 1)
        assert len(engine.tick(now=santiago(6, 7))) == 1
        assert engine.budget(now=santiago(6, 23)).tokens == 0


def test_a_clock_that_was_far_ahead_is_rebased_and_not_refilled(engine, home):
    spend(engine, 2, start=400 * 24 * 60)
    held = engine.offer(idea(value=0.1), now=at(32, days=400))
    assert engine.budget(now=at()) == aura.Budget(tokens=1, ceiling=3, as_of=date(2026, 5, 7))
    assert "silence_budget_rebase" not in ops(home)
    assert (engine.tick(now=at()), ops(home).count("silence_budget_rebase")) == ([], 1)
    assert engine.budget(now=at()) == aura.Budget(tokens=1, ceiling=3, as_of=date(2026, 5, 7))
    assert engine.offer(idea(), now=at(30)).card
    assert engine.budget(now=at(days=1)).tokens == 3
    tick_daily(engine, 1, 6)
    assert engine.decision(held.candidate_id).state == "held"
    engine.tick(now=at(days=7))
    assert engine.decision(held.candidate_id).state == "expired"


def test_a_clock_set_back_a_week_and_put_right_refills_nothing(engine):
    spend(engine, 3)
    assert [tokens_after_tick(engine, now) for now in (at(days=-7), at(hours=3), at(days=1))] == [0, 0, 3]


def test_looking_at_the_budget_of_an_earlier_time_disturbs_nothing(engine):
    spend(engine, 1)
    engine.offer(idea("HELD"), now=at())
    for earlier in (at(hours=-1), at(days=-3), at(days=-6)):
        assert engine.budget(now=earlier).tokens == 2
    assert engine.offer(idea("K0", value=0.5), now=at(1)).reason_code == "cooldown"
    assert ([card.kinds for card in engine.tick(now=at(30))], engine.budget(now=at(30)).tokens) == ([("HELD",)], 1)


def test_changing_the_ceiling_keeps_what_was_spent(engine):
    spend(engine, 2)
    left = []
    for ceiling in (5, 1, None):
        engine.configure("ceiling", ceiling)
        left.append((engine.budget(now=at(60)).tokens, engine.settings()["daily_cap"]))
    assert left == [(3, 10), (0, 2), (1, 6)]
