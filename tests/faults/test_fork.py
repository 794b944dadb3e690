"""A forked child that opens a store which its parent had open."""

import subprocess
import sys
import threading
import time
from multiprocessing import get_context

import pytest

import aura
from faults.processes import PATIENCE_S, Child, in_child
from support import KEY, at, note, opened

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

_HOLD_WRITE_LOCK = """
import sys, sqlcipher3
db = sqlcipher3.connect(sys.argv[1], isolation_level=None)
db.execute(f'PRAGMA key = "x\\'{sys.argv[2]}\\'"')
db.execute("BEGIN IMMEDIATE")
print(flush=True)
sys.stdin.read()
"""


def notes_in(home):
    with opened(home) as engine:
        assert engine.audit.verify().ok
        return len(engine.traces(now=at(9)))


def fork_and_close(parent, work):
    """Runs `work(let_parent_close)` in a child. That call returns once `parent` is closed."""
    has_closed = get_context("fork").Event()

    def run(report):
        def let_parent_close():
            report("ready")
            assert has_closed.wait(PATIENCE_S)

        work(let_parent_close)

    with Child(run) as child:
        next(iter(child))
        parent.close()
        has_closed.set()
        child.finish()


@pytest.mark.parametrize("opens_first", [True, False], ids=["child-opens-first", "parent-closes-first"])
def test_the_childs_commits_outlast_the_parents_closing(engine, home, opens_first):
    def work(let_parent_close):
        early = opened(home / ".." / home.name) if opens_first else None
        let_parent_close()
        with early or opened(home) as own:
            note(own, 1)
            note(own, 2)

    note(engine, 0)
    fork_and_close(engine, work)
    assert notes_in(home) == 3


def test_a_child_knows_its_parents_store_under_a_new_name(engine, home, tmp_path):
    def work(let_parent_close):
        with opened(home) as own:
            let_parent_close()
            note(own, 1)

    link = tmp_path / "link"
    link.symlink_to(home)
    engine.close()
    with opened(link) as parent:
        link.unlink()
        fork_and_close(parent, work)
    assert notes_in(home) == 1


def test_the_parents_commits_outlast_the_childs_closing(engine, home):
    def work():
        with opened(home) as own:
            note(own, 1)

    note(engine, 0)
    in_child(work)
    note(engine, 2)
    engine.close()
    assert notes_in(home) == 3


def test_a_store_that_was_in_a_call_at_the_fork_is_refused_and_others_are_not(engine, home, tmp_path):
    def refusal():
        opened(tmp_path / "other").close()
        try:
            opened(home).close()
        except aura.StoreError as error:
            return str(error)

    command = [sys.executable, "-c", _HOLD_WRITE_LOCK, home / "memory.sqlite", KEY.hex()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        (waiting := threading.Thread(target=note, args=(engine, 0))).start()
        for _ in range(20):
            time.sleep(0.5)
            if message := in_child(refusal):
                break
    waiting.join()
    assert "another thread was using it at fork()" in message
    assert notes_in(home) == 1
