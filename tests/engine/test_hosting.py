"""Letting the engine drive, callbacks, and the example host."""

import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path
from queue import SimpleQueue

import pytest

import aura
from support import at, idea

PATIENCE_S = 30  # only so that a fault fails the test and does not hang it


def test_the_example_host_delivers_a_held_card_runs_an_action_and_survives_a_restart(home):
    example = Path(__file__).parents[2] / "examples" / "host.py"
    printed = subprocess.run([sys.executable, example, home], capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == [
        "09:00 held: window_cap",
        "09:00 Your parcel is here (2 tokens left)",
        "09:30 Rerun main? (1 tokens left)",
        "rerunning build 412",
        "outcome: confirmed",
    ]


def test_run_delivers_what_is_pending_ingested_and_due(engine):
    now, shown = datetime.now(UTC), SimpleQueue()
    engine.offer(idea("LEFT_OVER", surface="SILENT"))
    thread = threading.Thread(target=engine.run, kwargs={"on_card": shown.put}, daemon=True)
    thread.start()
    assert shown.get(timeout=PATIENCE_S).kinds == ("LEFT_OVER",)
    engine.ingest(aura.Proposal(ts=now, kind="INGESTED", title="t", value=0.9))
    assert shown.get(timeout=PATIENCE_S).kinds == ("INGESTED",)
    due = datetime.now(UTC) + timedelta(seconds=0.2)
    engine.ingest(aura.Proposal(ts=now, kind="DUE", title="t", value=0.9, surface="SILENT", deliver_at=due))
    assert shown.get(timeout=PATIENCE_S).kinds == ("DUE",)
    engine.stop()
    thread.join(PATIENCE_S)
    assert (thread.is_alive(), engine.pending()) == (False, [])


def test_a_card_that_the_host_could_not_show_gives_its_token_back(engine):
    def show(card):
        engine.stop()
        raise OSError

    card = engine.offer(idea()).card
    engine.run(on_card=show)
    assert (engine.budget().tokens, engine.trace(card.id)["failure"]) == (3, "delivery_failed")


def test_an_async_callback_is_refused_since_it_would_never_run(engine):
    async def show(card):
        pass

    engine.offer(idea())
    with pytest.raises(aura.InputError, match="AsyncEngine"):
        engine.run(on_card=show)
    assert len(engine.pending()) == 1


async def rerun(action):
    pass


@pytest.mark.parametrize("callback", [rerun, None])
def test_a_handler_or_listener_that_would_never_run_is_refused(engine, callback):
    with pytest.raises(aura.InputError, match="`handler` must be a plain function"):
        engine.on_action("RERUN", callback)
    with pytest.raises(aura.InputError, match="`callback` must be a plain function"):
        engine.on_event(callback)


def test_an_action_whose_handler_only_makes_a_coroutine_has_failed(engine):
    engine.on_action("RERUN", lambda action: rerun(action))
    card = engine.offer(idea(action=aura.Action("RERUN")), now=at()).card
    assert engine.tap(card.id, "confirm", now=at()).outcome == "failed"


def test_stop_may_come_before_run(engine):
    engine.offer(idea())
    engine.stop()
    engine.run(on_card=print)
    assert len(engine.pending()) == 1


def test_callbacks_may_call_the_engine_and_may_fail(engine):
    seen = []
    engine.on_event(lambda event: 1 / 0)
    engine.on_event(lambda event: seen.append((event.name, engine.tick(now=at()), engine.budget(now=at()).tokens)))
    engine.ingest(aura.Proposal(ts=at(), kind="A", title="t", value=0.9))
    assert len(engine.tick(now=at())) == 1
    assert seen == [("card", [], 2)]


def test_a_tap_says_how_its_action_ended_though_another_thread_ticks_just_then(engine):
    def tick_elsewhere(event):
        if event.name == "tap":
            other = threading.Thread(target=engine.tick, kwargs={"now": at()})
            other.start()
            other.join(PATIENCE_S)
            deadlines.append(engine.next_deadline())

    deadlines = []
    engine.on_event(tick_elsewhere)
    engine.on_action("PAY", lambda action: 1 / 0)
    card = engine.offer(idea(action=aura.Action("PAY")), now=at()).card
    assert engine.tap(card.id, "confirm", now=at()).outcome == "failed"
    assert deadlines[0] > at()  # or `run` would tick without rest meanwhile


def test_a_handler_that_returns_false_has_failed(engine):
    engine.on_action("PAY", lambda action: False)
    card = engine.offer(idea(action=aura.Action("PAY")), now=at()).card
    assert engine.tap(card.id, "confirm", now=at()).outcome == "failed"


def test_a_second_run_is_refused_and_leaves_the_first_running(engine):
    def show(card):
        with pytest.raises(aura.InputError, match="running already"):
            engine.run(on_card=print)
        shown.append(card.title)
        engine.stop()

    shown = []
    engine.offer(idea())
    engine.run(on_card=show)
    assert (shown, engine.pending()) == (["main is red"], [])


def test_a_handler_that_yields_and_a_doubtful_promise_of_idempotence_are_refused(engine):
    with pytest.raises(aura.InputError, match="does not yield"):
        engine.on_action("PAY", lambda action: (yield))
    with pytest.raises(aura.InputError, match="True or False"):
        engine.on_action("PAY", print, idempotent="no")


@pytest.mark.parametrize("home", ["", None, "~no-such-user/aura"])
@pytest.mark.parametrize("use", [aura.Engine.open, aura.wipe, lambda home: aura.restore(home, "backup")])
def test_a_home_that_names_no_folder_is_refused(tmp_path, monkeypatch, use, home):
    monkeypatch.chdir(tmp_path)
    before = set(tmp_path.iterdir())
    with pytest.raises(aura.InputError, match="`home`"):
        use(home)
    assert set(tmp_path.iterdir()) == before


def test_a_hosts_default_is_not_stored_and_gives_way_to_the_person(engine, home):
    engine.set_defaults({"window_min": 5})
    with aura.Engine.open(home, agents=[]) as other:
        assert (engine.settings()["window_min"], other.settings()["window_min"]) == (5, 30)
        other.configure("window_min", 30)
    assert engine.settings()["window_min"] == 30
    engine.configure("window_min", None)
    assert engine.settings()["window_min"] == 5
    for bad in ({"window_min": "soon"}, {"nothing": 1}, {"ceiling": 2}, ["window_min"]):
        with pytest.raises(aura.InputError):
            engine.set_defaults(bad)
