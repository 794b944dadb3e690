"""The outbox, taps and confirmed actions."""

import subprocess
import sys

import pytest

import aura
from support import at, idea, ops, query, reopened

RERUN = aura.Action("RERUN", {"build": 412})


def outcome(engine, card):
    return engine.trace(card.trace_id)["outcome"]


def test_a_card_stays_pending_across_restarts_until_acknowledged(engine, home):
    card = engine.offer(idea(), now=at()).card
    with reopened(engine, home) as again:
        assert (again.tick(now=at(45)), again.pending(), again.budget(now=at(45)).tokens) == ([], [card], 2)
        again.ack(card.id)
        again.ack(card.id)
        assert again.pending() == []


def test_a_card_leaves_the_outbox_when_tapped_or_expired(engine):
    tapped, ignored = (engine.offer(idea(kind), now=at(30 * n)).card for n, kind in enumerate("AB"))
    engine.tap(tapped.id, "dismiss", now=at(31))
    assert (engine.pending(), engine.pending(now=at(91))) == ([ignored], [])
    engine.tick(now=at(91))
    assert (engine.pending(), outcome(engine, tapped), outcome(engine, ignored)) == ([], "dismissed", "executed_auto")


def test_a_failed_delivery_returns_the_token_once_and_closes_no_window(engine):
    engine.offer(idea("A"), now=at())
    card = engine.offer(idea("B", id="b"), now=at(30)).card
    engine.delivery_failed(card.id)
    engine.delivery_failed(card.id)
    assert engine.tap(card.id, "useful", now=at(31)).tokens == 2
    assert (outcome(engine, card), engine.decision("b").reason_code) == ("failed", "delivery_failed")
    assert engine.offer(idea("B"), now=at(31)).card


def test_a_confirmed_action_runs_once_after_its_intent_is_committed(engine, home):
    ran = []
    engine.on_action("RERUN", lambda action: ran.append((action, ops(home)[-1])))
    card = engine.offer(idea(action=RERUN), now=at()).card
    assert (card.confirm_required, outcome(engine, card)) == (True, "pending")
    engine.tap(card.id, "useful", now=at(seconds=8.42))
    assert ran == []
    assert [engine.tap(card.id, "confirm", now=at(seconds=9)).outcome for _ in range(2)] == ["confirmed"] * 2
    assert ran == [(aura.Action("RERUN", {"build": 412}, key=ran[0][0].key), "action_started")]
    assert ran[0][0].key.startswith(f"{card.id}-")
    assert [op for op in ops(home) if op.startswith("action")] == ["action_intent", "action_started", "action_done"]
    assert engine.trace(card.id)["tap_lat_ms"] == 8420
    assert sorted(query(home, "SELECT kind FROM edges")) == [("confirmed_by_user",), ("triggered_by",)]


@pytest.mark.parametrize(("first", "seconds", "expected"), [(None, 60, "timed_out"), ("dismiss", 5, "dismissed")])
def test_without_consent_in_time_nothing_runs(engine, first, seconds, expected):
    ran = []
    engine.on_action("RERUN", ran.append)
    card = engine.offer(idea(action=RERUN), now=at()).card
    assert engine.next_deadline() == at(1)
    if first:
        engine.tap(card.id, first, now=at(seconds=1))
    assert engine.tap(card.id, "confirm", now=at(seconds=seconds)).outcome == outcome(engine, card) == expected
    assert ran == []


def test_the_host_cannot_borrow_a_built_in_kinds_trust(engine):
    assert engine.offer(idea("SHOW_BRIEF", action=RERUN), now=at()).card.confirm_required


def test_an_unanswered_card_does_not_block_the_next(engine):
    engine.configure("confirm_timeout_s", 3600)
    asking = engine.offer(idea(action=RERUN), now=at()).card
    assert engine.offer(idea("OTHER"), now=at(30)).card
    assert engine.tap(asking.id, "confirm", now=at(45)).outcome == "confirmed"


def test_a_handler_that_raises_fails_the_action_and_its_message_is_not_kept(engine, home):
    engine.on_action("RERUN", lambda action: int("secret"), idempotent=True)
    card = engine.offer(idea(action=RERUN), now=at()).card
    assert engine.tap(card.id, "confirm", now=at()).outcome == outcome(engine, card) == "failed"
    ((record,),) = query(home, "SELECT payload_json FROM actions")
    assert "ValueError" in record
    assert "secret" not in record


def test_an_action_waits_an_hour_for_a_handler(engine, home):
    ran = []
    early, late = (
        engine.offer(idea(kind, action=aura.Action(kind)), now=at(30 * n)).card for n, kind in enumerate("AB")
    )
    engine.configure("confirm_timeout_s", 3600)
    engine.tap(late.id, "confirm", now=at(30))
    with reopened(engine, home) as host:
        host.on_action("B", ran.append)
        assert host.next_deadline() <= at(30)
        host.tick(now=at(31))
        unhandled = host.offer(idea(action=RERUN), now=at(60)).card
        host.tap(unhandled.id, "confirm", now=at(60))
        host.tick(now=at(120))
        assert [outcome(host, card) for card in (early, late, unhandled)] == ["timed_out", "confirmed", "failed"]
    assert [action.key.partition("-")[0] for action in ran] == [late.id]


def test_an_actions_key_is_the_same_on_a_retry_and_differs_between_stores(tmp_path):
    def interrupted_once(action):
        keys.append(action.key)
        if len(keys) % 2:
            raise KeyboardInterrupt

    keys, cards = [], []
    for name in "ab":
        with aura.Engine.open(tmp_path / name, agents=[]) as engine:
            engine.on_action("RERUN", interrupted_once, idempotent=True)
            cards.append(engine.offer(idea(action=RERUN), now=at()).card.id)
            with pytest.raises(KeyboardInterrupt):
                engine.tap(cards[-1], "confirm", now=at())
            engine.tick(now=at(1))
    assert cards[0] == cards[1]
    assert keys[0] == keys[1] != keys[2] == keys[3]
    with pytest.raises(aura.InputError, match="engine sets an action's `key`"):
        idea(action=aura.Action("RERUN", key="mine"))


CRASHING_HOST = """
import os, sys, aura
from datetime import datetime
home, card, now, idempotent = sys.argv[1:]
engine = aura.Engine.open(home, agents=[])
engine.on_action("RERUN", lambda action: os._exit(9), idempotent=idempotent == "True")
engine.tap(card, "confirm", now=datetime.fromisoformat(now))
"""


@pytest.mark.parametrize(("idempotent", "runs", "expected"), [(True, 1, "confirmed"), (False, 0, "failed")])
def test_after_a_crash_only_an_idempotent_action_is_retried(engine, home, idempotent, runs, expected):
    card = engine.offer(idea(action=RERUN), now=at()).card
    crash = subprocess.run([sys.executable, "-c", CRASHING_HOST, home, card.id, at().isoformat(), str(idempotent)])
    assert crash.returncode == 9
    ran = []
    engine.on_action("RERUN", ran.append, idempotent=idempotent)
    for seconds in (1, 2):
        engine.tick(now=at(seconds=seconds))
    assert ([action.key.partition("-")[0] for action in ran], outcome(engine, card)) == ([card.id] * runs, expected)


def test_an_action_that_is_still_running_is_left_alone(engine, home):
    ran = []
    with aura.Engine.open(home, agents=[]) as other:
        other.on_action("RERUN", ran.append, idempotent=True)
        engine.on_action("RERUN", lambda action: (other.tick(now=at()), engine.tick(now=at())), idempotent=True)
        card = engine.offer(idea(action=RERUN), now=at()).card
        assert engine.tap(card.id, "confirm", now=at()).outcome == "confirmed"
    assert ran == []


def test_a_correction_is_kept(engine, home):
    card = engine.offer(idea(), now=at()).card
    engine.correct(card.id, "It was the flaky test")
    assert query(home, "SELECT trace_id, note FROM user_correction") == [(card.trace_id, "It was the flaky test")]


def test_unknown_ids_and_taps_are_named(engine):
    for call in (engine.ack, engine.delivery_failed, engine.trace, engine.decision):
        for unknown in ("cd_000000000001", "nonsense"):
            with pytest.raises(aura.NotFoundError, match=unknown):
                call(unknown)
    with pytest.raises(aura.InputError, match="useful, confirm or dismiss"):
        engine.tap(engine.offer(idea(), now=at()).card.id, "like", now=at())
