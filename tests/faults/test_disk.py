"""A full disk and a read-only folder: a clear error, nothing lost, and a store that works once the cause is gone."""

import errno
import os
import re
import resource
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import aura
from aura._engine import keys
from faults.processes import in_child
from support import KEY, T0, ZONE, at, idea, query

NOBODY = 65534
NO_ROOM = r"disk is full|[Nn]o space|too large"
NOT_WRITABLE = r"[Pp]ermission|read-only"


@contextmanager
def filled(folder):
    def fill():
        with (folder / "ballast").open("wb", buffering=0) as ballast:
            while True:
                ballast.write(bytes(4096))

    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        fill()
    yield
    (folder / "ballast").unlink()


@contextmanager
def limited(_folder):
    """No file can be written beyond its first page."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture(params=["tmpfs", "size limit"])
def disk(request, tmp_path):
    """A folder, and a context in which it has no room. Enter that in a child only."""
    folder = tmp_path / "disk"
    folder.mkdir()
    if request.param == "size limit":
        yield folder, lambda: limited(folder)
        return
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting is not allowed here; the size limit stands in")
    yield folder, lambda: filled(folder)
    subprocess.run(["umount", folder], check=True)


def payment(number):
    return aura.Transaction(ts=at(number), amount=number + 1, currency="INR", direction="debit", payee=f"Shop {number}")


def stock(home, backup=None):
    """Makes a store with payments and one card that awaits consent. Returns the card and a checkpoint."""
    with aura.Engine.open(home, tz=ZONE) as engine:
        engine.ingest([payment(number) for number in range(5)], now=T0)
        card = engine.offer(idea(action=aura.Action("PAY")), now=T0).card
        if backup:
            engine.backup(backup, key=KEY, now=T0)
        return card, engine.audit.checkpoint()


def content(engine):
    return engine.memory.export(now=T0), engine.budget(now=T0), engine.pending()


CALLS = {
    "offer": lambda engine, card, folder: engine.offer(idea("OTHER", surface="SILENT"), now=T0),
    "ingest": lambda engine, card, folder: engine.ingest(payment(9), now=T0),
    "tick": lambda engine, card, folder: engine.tick(now=at(days=1)),
    "confirm": lambda engine, card, folder: engine.tap(card.id, "confirm", now=T0),
    "delete": lambda engine, card, folder: engine.memory.delete(type="Transaction", now=T0),
    "backup": lambda engine, card, folder: engine.backup(folder / "copy", now=T0),
    "restore": lambda engine, card, folder: engine.restore(folder / "backup", key=KEY, now=T0),
    "rotate_key": lambda engine, card, folder: engine.rotate_key(now=T0),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_on_a_full_disk_changes_nothing_and_works_once_there_is_room(disk, name, monkeypatch):
    monkeypatch.delenv("AURA_KEY")
    folder, no_room = disk
    card, checkpoint = stock(folder / "home", folder / "backup")

    def work():
        deeds = []
        with aura.Engine.open(folder / "home") as engine:
            engine.on_action("PAY", deeds.append)
            before = content(engine)
            # Or the call would fit in the room that the log keeps.
            query(folder / "home", "PRAGMA wal_checkpoint(TRUNCATE)", key=keys.kept_key(folder / "home"))
            with no_room(), pytest.raises(aura.StoreError) as refusal:
                CALLS[name](engine, card, folder)
            assert (content(engine), deeds) == (before, [])
            CALLS[name](engine, card, folder)
            assert len(deeds) == (name == "confirm")
        refusal.match(NO_ROOM)

    in_child(work)
    with aura.Engine.open(folder / "home") as engine:
        assert engine.audit.verify(checkpoint).problem is None


@pytest.mark.parametrize("is_new", [True, False])
def test_opening_on_a_full_disk_is_refused_until_there_is_room(disk, is_new):
    folder, no_room = disk
    checkpoint = None if is_new else stock(folder / "home")[1]

    def work():
        with no_room(), pytest.raises(aura.StoreError) as refusal:
            aura.Engine.open(folder / "home", tz=ZONE).offer(idea("REFUSED"), now=T0)
        return str(refusal.value)

    message = in_child(work)
    with aura.Engine.open(folder / "home", tz=ZONE) as engine:
        assert engine.offer(idea("OTHER", surface="SILENT"), now=T0).card
        assert len(engine.traces(now=T0)) == (1 if is_new else 2)
        assert engine.audit.verify(checkpoint).problem is None
    assert re.search(NO_ROOM, message), message


def test_a_disk_that_fills_up_keeps_every_acknowledged_decision(disk):
    folder, _ = disk
    _, checkpoint = stock(folder / "home")

    def work():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        if not folder.is_mount():
            resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))
        engine, acknowledged = aura.Engine.open(folder / "home", agents=[]), []
        with suppress(aura.StoreError):
            for number in range(200):
                offer = idea(f"KIND_{number}", surface="SILENT", data={"log": "x" * 100_000})
                acknowledged.append(engine.offer(offer, now=T0).trace_id)
        return acknowledged

    acknowledged = in_child(work)
    roomy = shutil.copytree(folder / "home", folder.with_name("roomy"))
    with aura.Engine.open(roomy) as engine:
        assert 1 < len(acknowledged) < 200
        assert [trace["trace_id"] for trace in engine.traces(now=T0)[1:]] == acknowledged
        assert engine.audit.verify(checkpoint).problem is None


@pytest.fixture
def reachable():
    """A folder that an unprivileged user can get to, which pytest's own are not."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def as_owner(folder, work):
    """Root ignores permissions, so it hands the folder to a user who does not."""

    def unprivileged():
        if os.geteuid() == 0:
            for path in (folder, *folder.rglob("*")):
                os.chown(path, NOBODY, NOBODY)
            os.setgid(NOBODY)
            os.setuid(NOBODY)
        work()

    in_child(unprivileged)


@contextmanager
def read_only(paths):
    modes = {path: path.stat().st_mode for path in paths}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    yield
    for path, mode in modes.items():
        path.chmod(mode)


@pytest.mark.parametrize("part", ["folder", "file", "everything"])
def test_a_read_only_store_is_refused_until_it_can_be_written(reachable, part):
    home = reachable / "home"
    card, checkpoint = stock(home)
    paths = {"folder": [home], "file": [home / "memory.sqlite"], "everything": [home, *home.rglob("*")]}[part]

    def decide():
        with aura.Engine.open(home, agents=[]) as engine:
            return engine.offer(idea("OTHER", surface="SILENT"), now=T0).card

    def work():
        with read_only(paths), pytest.raises(aura.StoreError) as refusal:
            decide()
        other = decide()
        with aura.Engine.open(home, agents=[]) as engine:
            assert engine.pending() == [card, other]
            assert engine.audit.verify(checkpoint).problem is None
        refusal.match(NOT_WRITABLE)

    as_owner(reachable, work)


@pytest.mark.parametrize("key", [KEY, None], ids=["given key", "kept key"])
def test_no_store_is_made_in_a_read_only_folder(reachable, key, monkeypatch):
    monkeypatch.delenv("AURA_KEY")
    aura.Engine.temporary(tz=ZONE, agents=[]).close()  # the child may be unable to import

    def work():
        with read_only([reachable]), pytest.raises(aura.StoreError, match=NOT_WRITABLE):
            aura.Engine.open(reachable / "home", key=key, tz=ZONE, agents=[])
        assert list(reachable.iterdir()) == []

    as_owner(reachable, work)


def test_a_backup_to_a_full_disk_names_the_backup_and_not_the_store(home, tmp_path):
    stock(home)
    room = 2 * (home / "memory.sqlite").stat().st_size // 3

    def work():
        with aura.Engine.open(home, agents=[]) as engine:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))  # enough for the store's log, but not for a copy
            with pytest.raises(aura.StoreError, match=NO_ROOM) as refusal:
                engine.backup(tmp_path / "copy", now=T0)
        assert (str(tmp_path / "copy") in str(refusal.value), str(home) in str(refusal.value)) == (True, False)

    in_child(work)
    assert not (tmp_path / "copy").exists()
