"""Backups, keys and wiping."""

import pytest

import aura
from aura._engine import key_entries, keys
from support import KEY, at, idea, reopened

OTHER_KEY = bytes(range(1, 33))


def test_a_backup_is_encrypted_and_restores_while_another_engine_is_open(engine, home, tmp_path):
    engine.offer(idea(title="PLAINMARKER"), now=at())
    engine.backup(tmp_path / "backup", now=at())
    saved = (tmp_path / "backup").read_bytes()
    with aura.Engine.open(home, agents=[]) as other:
        other.offer(idea("LATER"), now=at(30))
        engine.restore(tmp_path / "backup", now=at(31))
        assert [trace["chosen"] for trace in other.traces()] == ["BUILD_FAILED"]
        assert (other.budget(now=at(31)).tokens, other.audit.verify().ok) == (1, True)
    assert b"PLAINMARKER" not in saved
    assert (tmp_path / "backup").read_bytes() == saved
    assert not (home / "restoring").exists()


def test_a_backup_under_its_own_key_restores_into_a_new_store(engine, tmp_path):
    engine.offer(idea(), now=at())
    checkpoint = engine.audit.checkpoint()
    engine.backup(tmp_path / "backup", key=OTHER_KEY)
    with aura.Engine.open(tmp_path / "new", key=bytes(32), agents=[]) as new:
        with pytest.raises(aura.WrongKeyError, match="cannot restore"):
            new.restore(tmp_path / "backup")
        new.restore(tmp_path / "backup", key=OTHER_KEY)
    with aura.Engine.open(tmp_path / "new", key=bytes(32), agents=[]) as new:
        assert (len(new.traces()), new.audit.verify(checkpoint).ok, str(new.tz)) == (1, True, "Asia/Kolkata")


def test_restoring_runs_no_action_again_and_refunds_no_card_again(engine, tmp_path):
    ran = []
    engine.configure("window_min", 0)
    waiting, asking = (engine.offer(idea(kind, action=aura.Action("RUN")), now=at()).card for kind in "AB")
    engine.tap(waiting.id, "confirm", now=at())
    engine.backup(tmp_path / "backup", now=at())
    engine.on_action("RUN", ran.append)
    engine.tap(asking.id, "confirm", now=at())
    assert engine.tap(asking.id, "useful", now=at()).tokens == 2
    engine.restore(tmp_path / "backup", now=at())
    engine.tick(now=at())
    engine.tap(asking.id, "confirm", now=at())
    assert (len(ran), engine.tap(asking.id, "useful", now=at()).refunded) == (2, False)


def test_a_bad_backup_is_refused_and_nothing_is_lost(engine, home, tmp_path):
    engine.offer(idea(), now=at())
    engine.backup(tmp_path / "good")
    whole = (tmp_path / "good").read_bytes()
    with pytest.raises(aura.InputError, match="exists"):
        engine.backup(tmp_path / "good")
    spoiled = {
        "empty": b"",
        "cut": whole[: len(whole) // 2],
        "flipped": whole[:-200] + bytes(200),
        "text": b"hi" * 4096,
    }
    for name, content in spoiled.items():
        (tmp_path / name).write_bytes(content)
    for path in [*(tmp_path / name for name in [*spoiled, "missing"]), home / "memory.sqlite"]:
        with pytest.raises(aura.AuraError, match=path.name):
            engine.restore(path)
    assert (len(engine.traces()), engine.audit.verify().ok) == (1, True)


def test_after_rotation_only_the_new_key_opens_the_store(engine, home):
    engine.offer(idea(), now=at())
    checkpoint = engine.audit.checkpoint()
    with aura.Engine.open(home, agents=[]), pytest.raises(aura.StoreError, match="another program has it open"):
        engine.rotate_key(OTHER_KEY)
    with pytest.raises(aura.InputError, match="must be given"):
        engine.rotate_key()
    engine.rotate_key(OTHER_KEY)
    assert engine.offer(idea("B"), now=at(30)).card
    with pytest.raises(aura.WrongKeyError):
        aura.Engine.open(home, key=KEY)
    with reopened(engine, home, key=OTHER_KEY) as again:
        assert (len(again.traces()), again.audit.verify(checkpoint).ok) == (2, True)


@pytest.fixture
def key_files(monkeypatch):
    monkeypatch.delenv("AURA_KEY")
    return lambda: sorted(key_entries.file_of("any").parent.glob("*"))


@pytest.mark.parametrize("cut_short", [False, True])
def test_a_kept_key_is_replaced_even_if_rotation_is_cut_short(home, key_files, monkeypatch, cut_short):
    with aura.Engine.open(home, agents=[]) as engine, monkeypatch.context() as patch:
        engine.offer(idea(), now=at())
        before = key_files()
        if cut_short:
            patch.setattr(keys, "_promote", lambda name_file: None)
        engine.rotate_key()
    with aura.Engine.open(home, agents=[]) as engine:
        assert len(engine.traces()) == 1
    assert len(key_files()) == 1
    assert key_files() != before


def test_a_kept_key_is_replaced_when_the_same_key_was_also_given(home, key_files):
    aura.Engine.open(home, agents=[]).close()
    with aura.Engine.open(home, key=keys.kept_key(home), agents=[]) as engine:
        engine.rotate_key(OTHER_KEY)
    assert (keys.kept_key(home), len(key_files())) == (OTHER_KEY, 1)


def test_a_store_that_the_key_does_not_open_is_set_aside_by_a_restore_and_not_lost(engine, home, tmp_path):
    engine.backup(tmp_path / "backup", key=OTHER_KEY)
    engine.offer(idea(), now=at())
    engine.close()
    aura.restore(home, tmp_path / "backup", key=OTHER_KEY)
    for folder, key, traces in [(home, OTHER_KEY, 0), (home / "damaged", KEY, 1)]:
        with aura.Engine.open(folder, key=key, agents=[]) as opened:
            assert len(opened.traces()) == traces
    aura.wipe(home)
    assert list(home.rglob("memory.sqlite*")) == []


def test_a_refused_rotation_leaves_no_key_behind(home, key_files):
    with aura.Engine.open(home, agents=[]) as engine, aura.Engine.open(home, agents=[]):
        before = key_files()
        with pytest.raises(aura.StoreError, match="another program has it open"):
            engine.rotate_key()
    assert key_files() == before


def test_wiping_destroys_key_and_files_and_nothing_else(home, key_files):
    with aura.Engine.open(home, agents=[]) as engine:
        engine.offer(idea(rationale="x" * 501), now=at())
        with pytest.raises(aura.StoreError, match="another program has it open"):
            aura.wipe(home)
    (home / "notes.txt").write_text("mine")
    aura.wipe(home)
    assert ([path.name for path in home.iterdir()], key_files()) == (["notes.txt"], [])


def test_the_copy_that_a_killed_restore_left_goes_when_the_store_is_next_opened(engine, home):
    (home / "restoring").mkdir()
    engine.backup(home / "restoring" / "memory.sqlite")
    reopened(engine, home).close()
    assert not (home / "restoring").exists()


def test_a_bad_backup_makes_no_home(home, tmp_path):
    (tmp_path / "backup").write_bytes(b"hi" * 4096)
    with pytest.raises(aura.WrongKeyError, match="cannot restore"):
        aura.restore(home, tmp_path / "backup")
    assert not home.exists()


def test_erasing_destroys_the_store_that_was_set_aside_but_retention_and_a_refusal_do_not(engine, home, tmp_path):
    engine.offer(idea(), now=at())
    engine.backup(tmp_path / "backup", key=OTHER_KEY)
    engine.close()
    aura.restore(home, tmp_path / "backup", key=OTHER_KEY)
    with aura.Engine.open(home, key=OTHER_KEY, agents=[]) as restored:
        with pytest.raises(aura.NotFoundError):
            restored.memory.delete([7])
        restored.memory.purge()
        assert (home / "damaged" / "memory.sqlite").exists()
        restored.memory.delete(type="Trace")
    assert not (home / "damaged").exists()
