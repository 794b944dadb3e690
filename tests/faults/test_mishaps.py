"""What befalls an engine in ordinary use: Ctrl-C, a close from another thread, and a home that is moved."""

import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import aura
from support import at, copy_home, idea, opened

PAY = aura.Action("PAY")


class InterruptedAfter:
    """The core, with Ctrl-C arriving during the first call of one method."""

    def __init__(self, core, name):
        self._core, self._name = core, name

    def __getattr__(self, name):
        method = getattr(self._core, name)
        if name != self._name:
            return method
        self._name = None

        def interrupted(*arguments):
            method(*arguments)
            raise KeyboardInterrupt

        return interrupted


def test_an_action_whose_start_was_interrupted_is_run_by_the_next_tick(engine):
    ran = []
    engine.on_action("PAY", ran.append, idempotent=True)
    card = engine.offer(idea(action=PAY), now=at()).card
    engine._client.core = InterruptedAfter(engine._client.core, "start_action")
    with pytest.raises(KeyboardInterrupt):
        engine.tap(card.id, "confirm", now=at())
    engine.tick(now=at(1))
    assert len(ran) == 1


def test_one_thread_does_not_let_go_of_an_action_that_another_is_running(engine):
    def pay(action):
        ran.append(action)
        with ThreadPoolExecutor() as pool:
            pool.submit(engine._client.release_action, card.id).result()
        engine.tick(now=at(1))

    ran = []
    engine.on_action("PAY", pay, idempotent=True)
    card = engine.offer(idea(action=PAY), now=at()).card
    engine.tap(card.id, "confirm", now=at())
    assert len(ran) == 1


def test_an_interrupted_tick_leaves_the_agents_to_other_engines(engine, home):
    engine._client.core = InterruptedAfter(engine._client.core, "try_lock_agents")
    with pytest.raises(KeyboardInterrupt):
        engine.tick(now=at())
    with opened(home) as other:
        assert other._client.core.try_lock_agents()


def close_during(engine, start):
    """`start` is given a slow callback, and runs on another thread."""
    is_inside = threading.Event()

    def slowly(_):
        is_inside.set()
        while not engine._in_flight.is_closing:
            time.sleep(0.01)
        time.sleep(0.1)

    with ThreadPoolExecutor() as pool:
        running = pool.submit(start, slowly)
        assert is_inside.wait(60)
        engine.close()
        running.result()


def test_closing_waits_for_a_card_that_is_being_shown_and_leaves_the_rest_pending(engine, home):
    cards = [engine.offer(idea(kind, surface="SILENT")).card for kind in "ABC"]
    close_during(engine, lambda slowly: engine.run(on_card=slowly))
    with opened(home) as again:
        assert again.pending() == cards[1:]


def test_closing_waits_for_an_action_that_is_running(engine, home):
    def confirm(slowly):
        engine.on_action("PAY", slowly)
        engine.tap(card.id, "confirm", now=at())

    card = engine.offer(idea(action=PAY), now=at()).card
    close_during(engine, confirm)
    with opened(home) as again:
        again.tick(now=at(1))
        assert again.trace(card.id)["outcome"] == "confirmed"


@pytest.mark.parametrize("mishap", ["moved", "deleted", "replaced"])
def test_a_store_that_has_left_its_home_refuses_to_write(engine, home, tmp_path, mishap):
    engine.offer(idea(), now=at())
    kept = tmp_path / "kept"
    if mishap == "moved":
        home.rename(kept)
    else:
        copy_home(home, kept)
        shutil.rmtree(home)
    if mishap == "replaced":
        kept = kept.rename(home)
    for call in (lambda: engine.offer(idea("B"), now=at(30)), lambda: engine.rotate_key(bytes(32))):
        with pytest.raises(aura.StoreError, match="moved, replaced or deleted"):
            call()
    engine.close()
    with opened(kept) as found:
        assert len(found.traces()) == 1


def test_a_scrub_removes_the_copy_that_a_killed_restore_left(engine, home):
    engine.offer(idea(), now=at())
    (home / "restoring").mkdir()
    engine.backup(home / "restoring" / "memory.sqlite", now=at())
    engine.memory.delete(type="Trace", now=at(1))
    assert not (home / "restoring").exists()


@pytest.mark.parametrize("due_min", [None, 5, 60], ids=["held", "past", "still-to-come"])
def test_an_action_that_waited_in_a_backup_runs_once(engine, tmp_path, due_min):
    def confirm_all(minute):
        for card in engine.tick(now=at(minute)):
            engine.tap(card.id, "confirm", now=at(minute))

    ran = []
    engine.on_action("PAY", ran.append)
    engine.snooze(at(5) if due_min is None else None, now=at())
    engine.offer(idea(action=PAY, expires=at(600), deliver_at=due_min and at(due_min)), now=at())
    engine.backup(tmp_path / "backup", now=at(1))
    confirm_all(5)
    engine.restore(tmp_path / "backup", now=at(6))
    for minute in (7, 60, 120):
        confirm_all(minute)
    assert len(ran) == 1


def test_a_token_that_is_spent_during_a_restore_stays_spent(engine, home, tmp_path):
    def offer_after(pause_s, now):
        time.sleep(pause_s)
        return other.offer(idea(), now=now).card

    engine.backup(tmp_path / "backup", now=at())
    started = time.perf_counter()
    engine.restore(tmp_path / "backup", now=at())
    restore_s = time.perf_counter() - started
    with opened(home) as other, ThreadPoolExecutor() as pool:
        for day in range(1, 41):
            offered = pool.submit(offer_after, restore_s * day / 40, at(days=day))
            engine.restore(tmp_path / "backup", now=at(days=day))
            assert offered.result()
            assert engine.budget(now=at(days=day)).tokens == 2
