"""One corrupt page: never a wrong answer, always a clear error, and a backup brings the store back."""

import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest

import aura
from faults.processes import in_child
from support import KEY, ZONE, at, idea

PAGE = 4096
NOW = at(60)
DAMAGED = r"\bdamaged\b"  # as a word, since a test's name is in its folder's
READS = {
    "traces": lambda engine: engine.traces(now=NOW),
    "memory": lambda engine: engine.memory.export(now=NOW),
    "pending": lambda engine: engine.pending(),
    "budget": lambda engine: engine.budget(now=NOW),
}


class Original(NamedTuple):
    folder: Path
    answers: dict
    checkpoint: str
    pages: int


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    with aura.Engine.open(folder / "home", key=KEY, tz=ZONE, agents=["finance"]) as engine:
        for number in range(20):
            engine.offer(idea(f"KIND_{number}", body="details " * 20), now=at(number))
            paid = aura.Transaction(ts=at(number), amount=number, currency="INR", direction="debit", payee="Shop")
            engine.ingest(paid, now=at(number))
        answers, checkpoint = {name: read(engine) for name, read in READS.items()}, engine.audit.checkpoint()
        engine.backup(folder / "backup", now=NOW)
    return Original(folder, answers, checkpoint, (folder / "home" / "memory.sqlite").stat().st_size // PAGE)


@pytest.fixture(params=["start", "middle", "end"])
def page(request, original, home):
    shutil.copytree(original.folder / "home", home)
    return {"start": 0, "middle": original.pages // 2, "end": original.pages - 1}[request.param]


def flip_a_bit(path, page):
    """In a child, since closing the file in an engine's process would drop its locks. Twice undoes it."""

    def flip():
        with path.open("r+b") as file:
            file.seek(page * PAGE + 2000)
            (byte,) = file.read(1)
            file.seek(-1, 1)
            file.write(bytes([byte ^ 1]))

    in_child(flip)


def complaints(home, original):
    try:
        engine = aura.Engine.open(home, agents=[])
    except aura.StoreError as error:
        return [str(error)]
    with engine:
        return complaints_of(engine, home, original)


def complaints_of(engine, home, original):
    """Reads everything, and returns the errors. An answer that does come must be right."""
    errors = []

    @contextmanager
    def noting():
        try:
            yield
        except aura.StoreError as error:
            errors.append(str(error))

    with noting():
        errors += filter(None, [engine.audit.verify(original.checkpoint).problem])
    for name, read in READS.items():
        with noting():
            assert read(engine) == original.answers[name]
    with noting():
        engine.backup(home / "copy", now=NOW)  # reads the pages that nothing else does
        (home / "copy").unlink()
    assert not (home / "copy").exists()
    return errors


def test_a_corrupt_page_is_named_as_damage_and_spreads_no_further(home, original, page):
    flip_a_bit(home / "memory.sqlite", page)
    errors = complaints(home, original)
    flip_a_bit(home / "memory.sqlite", page)
    assert complaints(home, original) == []
    assert errors
    assert [error for error in errors if not re.search(DAMAGED, error)] == []


def assert_restores(home, original):
    aura.restore(home, original.folder / "backup")
    with aura.Engine.open(home, agents=[]) as engine:
        assert {name: read(engine) for name, read in READS.items()} == original.answers
        assert engine.offer(idea(surface="SILENT"), now=NOW).card
        assert engine.audit.verify(original.checkpoint).problem is None


def test_a_store_that_was_damaged_while_closed_is_restored_and_its_file_kept(home, original, page):
    flip_a_bit(home / "memory.sqlite", page)
    assert_restores(home, original)
    assert list((home / "damaged").rglob("memory.sqlite"))


def test_a_store_that_is_damaged_while_open_is_restored_once_it_is_closed(home, original, page):
    with aura.Engine.open(home, agents=[]) as engine:
        flip_a_bit(home / "memory.sqlite", page)
        assert complaints_of(engine, home, original)
        with pytest.raises(aura.DamagedError):
            engine.restore(original.folder / "backup", now=NOW)
    assert_restores(home, original)


def test_a_corrupt_backup_is_refused_and_the_store_stays_as_it_is(home, original, page, tmp_path):
    backup = shutil.copy(original.folder / "backup", tmp_path / "backup")
    flip_a_bit(backup, min(page, backup.stat().st_size // PAGE - 1))
    with aura.Engine.open(home, agents=[]) as engine, pytest.raises(aura.AuraError, match=DAMAGED):
        engine.restore(backup, now=NOW)
    assert complaints(home, original) == []
