"""`kill -9` in the middle of calls. CRASH_KILLS and CRASH_SEED set the count and the seed, as scripts/crash does.

A seed fixes the calls and which of them is cut short. The instant within that call is the scheduler's.
"""

import os
import shutil
import tempfile
from functools import partial
from itertools import count, cycle, islice
from random import Random

import pytest

import aura
from faults.checker import Checker
from faults.host import ONCE, Host, actions_file
from faults.processes import Killer
from support import KEY, T0, ZONE, at, idea

pytestmark = pytest.mark.full

KILLS = int(os.environ.get("CRASH_KILLS", "15"))
SEED = int(os.environ.get("CRASH_SEED", "0"))
KILLS_PER_STORE = 15
KILLS_IN_BACKUP = max(6, KILLS // 4)
TARGETS = ("open", "offer", "act", "ingest", "tap", "tick", "act", "purge", "offer", "delete", "tap", "act")


def kill_hosts(checker, random, targets):
    killer, unanswered = Killer(random), None

    def live(seed, report):
        Host(checker.home, report, Random(seed), checker.now).live(unanswered)

    for target in targets:
        after = 0 if target == "open" else random.randint(1, 40)
        reports = killer.run(partial(live, random.getrandbits(64)), target, after)
        stage, name, _, arguments, *_ = [report for report in reports if report[1] != "act"][-1]
        unanswered = (name, arguments) if stage == "begin" and name in ("offer", "tap") else None
        checker.tally["calls cut short"] += stage == "begin"
        checker.hear(reports)
        checker.check()


@pytest.mark.parametrize("first", range(0, KILLS, KILLS_PER_STORE))
def test_a_killed_host_loses_nothing_and_repeats_nothing(home, first):
    checker, kills = Checker(home), min(KILLS_PER_STORE, KILLS - first)
    kill_hosts(checker, Random(f"{SEED}/{first}"), islice(cycle(TARGETS), kills))

    reports = []
    survivor = Host(home, reports.append, Random(SEED), checker.now)
    survivor.open()
    with survivor.engine:
        survivor.tick()
    checker.hear(reports)
    assert {run["state"] for run in checker.check().values()} <= {"done", "failed"}
    if kills == KILLS_PER_STORE:
        exercised = {name for name, times in checker.tally.items() if times}
        assert exercised >= {"calls cut short", "decisions", "midnights", "actions", "host cards", "agent cards"}


def test_the_checker_notices_lost_commits_and_a_repeated_action(home, tmp_path):
    checker = Checker(home)
    checker.check()
    shutil.copytree(home, tmp_path / "before")
    reports = []
    host = Host(home, reports.append, Random(0), T0)
    host.open()
    with host.engine:
        host.offer(number=1)
        card = host.engine.pending()[0]
        host.call("tap", (card.id, "confirm"))
    checker.hear(reports)
    home.rename(tmp_path / "after")

    (tmp_path / "before").rename(home)
    with pytest.raises(AssertionError, match="decision is lost"):
        checker.check()

    checker = Checker((tmp_path / "after").rename(tmp_path / "whole"))
    checker.hear(reports)
    actions_file(checker.home).write_text(f"{ONCE} {card.id}\n" * 2)
    with pytest.raises(AssertionError, match="ran 2 times"):
        checker.check()


def fill(engine, name, rows):
    """Returns the traces and a checkpoint."""
    for number in range(rows):
        engine.offer(idea(f"{name}_{number}", surface="SILENT", body="details " * 500), now=at(number))
    return engine.traces(now=at(rows)), engine.audit.checkpoint()


def test_a_store_opens_with_its_kept_key_after_a_kill_in_rotation(home, monkeypatch):
    monkeypatch.delenv("AURA_KEY")
    with aura.Engine.open(home, tz=ZONE, agents=[]) as engine:
        traces, checkpoint = fill(engine, "KEPT", 40)

    def rotate(report):
        engine = aura.Engine.open(home, agents=[])
        while True:
            report(("begin", "rotate"))
            engine.rotate_key(now=at(60))
            report(("end", "rotate"))

    killer, names = Killer(Random(SEED)), set()
    for _ in range(KILLS_IN_BACKUP):
        killer.run(rotate, "rotate", after=1)
        with aura.Engine.open(home, agents=[]) as engine:
            assert engine.audit.verify(checkpoint).problem is None
            assert engine.traces(now=at(60)) == traces
            assert len(engine.memory.export(now=at(60))["cards"]) == len(traces)
        names.add((home / "key-name").read_text())
    assert len(names) == KILLS_IN_BACKUP


def test_a_store_is_the_old_one_or_the_backup_after_a_kill_in_restore(home, tmp_path):
    backups = []
    for name, rows in (("SMALL", 10), ("LARGE", 50)):
        with aura.Engine.temporary(tz=ZONE, agents=[]) as engine:
            backups.append((tmp_path / name, *fill(engine, name, rows)))
            engine.backup(tmp_path / name, key=KEY, now=at(60))

    def restore(report):
        engine = aura.Engine.open(home, tz=ZONE, agents=[])
        for turn in count():
            report(("begin", "restore", turn % 2))
            engine.restore(backups[turn % 2][0], now=at(60))
            report(("end", "restore", turn % 2))

    random = Random(SEED)
    killer = Killer(random)
    for _ in range(KILLS_IN_BACKUP):
        stage, _, last = killer.run(restore, "restore", after=random.randint(1, 2))[-1]
        with aura.Engine.open(home, agents=[]) as engine:
            found = engine.traces(now=at(60))
            possible = backups if stage == "begin" else [backups[last]]
            (checkpoint,) = [checkpoint for _, traces, checkpoint in possible if traces == found]
            assert engine.audit.verify(checkpoint).problem is None
            assert len(engine.memory.export(now=at(60))["cards"]) == len(found)
            assert engine.offer(idea(surface="SILENT"), now=at(61)).card


def test_restoring_a_damaged_store_can_be_run_again_after_a_kill(home, tmp_path):
    with aura.Engine.temporary(tz=ZONE, agents=[]) as engine:
        traces, checkpoint = fill(engine, "KEPT", 10)
        engine.backup(tmp_path / "backup", key=KEY, now=at(60))

    (temporary := tmp_path / "temporary").mkdir()

    def recover(report):
        tempfile.tempdir = str(temporary)
        while True:
            shutil.rmtree(home, ignore_errors=True)
            home.mkdir()
            (home / "memory.sqlite").write_bytes(b"\xff" * 8192)
            report(("begin", "recover"))
            aura.restore(home, tmp_path / "backup")
            report(("end", "recover"))

    killer = Killer(Random(SEED))
    for _ in range(KILLS_IN_BACKUP):
        killer.run(recover, "recover", after=1)
        assert list(temporary.iterdir()) == []
        aura.restore(home, tmp_path / "backup")
        with aura.Engine.open(home, agents=[]) as engine:
            assert engine.audit.verify(checkpoint).problem is None
            assert engine.traces(now=at(60)) == traces
