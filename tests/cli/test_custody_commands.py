"""backup, restore, key and wipe."""

import os
from pathlib import Path

import pytest

from docs_support import Reader, steps_tested_elsewhere
from support import KEY, ZONE, at, idea, query

KEPT = {"AURA_KEY": None}
OTHER = "ab" * 32


@pytest.fixture(autouse=True)
def no_other_keys(monkeypatch):
    for variable in ("AURA_BACKUP_KEY", "AURA_NEW_KEY"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def copy(tmp_path):
    return tmp_path / "copy.aura"


@pytest.fixture
def offer(in_home):
    return lambda kind, **options: in_home("offer", kind, "x", "--value", 1, "--surface", "silent", "--json", **options)


@pytest.fixture
def chosen(run, home):
    return lambda home=home, **env: [t["chosen"] for t in run("traces", "--json", "--home", home, env=env).values]


def key_files():
    return list(Path(os.environ["HOME"]).rglob("*.key"))


def test_a_store_in_use_is_backed_up_and_restored_after_a_yes(in_home, engine, copy, chosen):
    engine.offer(idea("FIRST"), now=at())
    assert "AURA_KEY" in in_home("backup", copy).words
    assert "exists" in in_home("backup", copy, code=2).err
    engine.offer(idea("SECOND"), now=at(hours=2))
    assert "replaces everything" in in_home("restore", copy, code=2).err
    assert chosen() == ["FIRST", "SECOND"]
    assert "Restored" in in_home("restore", copy, input="y\n").out
    assert chosen() == ["FIRST"]
    in_home("audit", "verify")


def test_a_backup_under_its_own_key_makes_a_store_in_a_new_home(run, in_home, offer, copy, chosen, tmp_path):
    offer("FIRST")
    assert in_home("backup", copy, "--json", env={"AURA_BACKUP_KEY": OTHER}).value["key"] == "AURA_BACKUP_KEY"
    new = tmp_path / "new"
    restore = ("restore", copy, "--home", new, "--yes", "--json")
    for env in ({}, KEPT, KEPT | {"AURA_BACKUP_KEY": "cd" * 32}):
        assert "set AURA_BACKUP_KEY" in run(*restore, env=env, code=2).err
        assert (new.exists(), key_files()) == (False, [])
    assert run(*restore, env=KEPT | {"AURA_BACKUP_KEY": OTHER}).value["store"] == str(new / "memory.sqlite")
    assert chosen(new, **KEPT) == ["FIRST"]
    assert run("status", "--home", new, "--json", env=KEPT).value["tz"] == ZONE


def test_a_backup_that_was_altered_is_a_failed_check(in_home, offer, chosen, tmp_path):
    offer("FIRST")
    (tmp_path / "elsewhere").mkdir()
    in_home("backup", tmp_path / "elsewhere" / "memory.sqlite")
    query(tmp_path / "elsewhere", "DELETE FROM traces")
    assert "is missing" in in_home("restore", tmp_path / "elsewhere" / "memory.sqlite", "--yes", code=1).err
    assert chosen() == ["FIRST"]


def test_after_rotation_an_old_backup_needs_the_saved_key(in_home, offer, copy, chosen):
    offer("FIRST", env=KEPT)
    assert "unless you have saved that key" in in_home("backup", copy, env=KEPT).words
    saved = in_home("key", "show", env=KEPT).out.strip()
    assert chosen(AURA_KEY=saved) == ["FIRST"]
    rotated = in_home("key", "rotate", env=KEPT)
    new = in_home("key", "show", "--json", env=KEPT).value["key"]
    assert new not in saved + rotated.out + rotated.err
    assert chosen(AURA_KEY=new) == ["FIRST"]
    in_home("traces", env={"AURA_KEY": saved}, code=2)
    in_home("restore", copy, "--yes", env=KEPT, code=2)
    in_home("restore", copy, "--yes", env=KEPT | {"AURA_BACKUP_KEY": saved})
    assert chosen(**KEPT) == ["FIRST"]


def test_a_script_cannot_destroy_the_only_key_to_a_backup_unasked(in_home, offer, copy, home):
    offer("FIRST", env=KEPT)
    in_home("key", "show", env=KEPT)
    in_home("key", "rotate", env=KEPT)  # so the key that was shown is not the backup's
    in_home("backup", copy, env=KEPT)
    for answer in (None, "n\n"):
        assert "key show" in in_home("key", "rotate", env=KEPT, input=answer, code=2).err
    in_home("restore", copy, "--yes", env=KEPT)
    in_home("key", "rotate", env=KEPT, input="y\n")
    in_home("key", "rotate", env=KEPT)
    in_home("wipe", "--yes", env=KEPT)
    assert not home.exists()


@pytest.mark.skipif(os.name != "posix", reason="needs pseudo-terminals")
@pytest.mark.parametrize(("answer", "flags", "code"), [(b"n\n", (), 2), (b"y\n", (), 0), (b"n\n", ("--yes",), 0)])
def test_a_terminal_is_asked_before_the_backups_key_is_destroyed(
    in_home, spawn, home, offer, copy, answer, flags, code
):
    offer("FIRST", env=KEPT)
    in_home("backup", copy, env=KEPT)
    ours, theirs = os.openpty()
    env = {name: value for name, value in os.environ.items() if name != "AURA_KEY"}
    process = spawn("--home", home, "key", "rotate", *flags, stdin=theirs, stderr=theirs, env=env)
    os.write(ours, answer)
    assert process.wait(60) == code
    assert (b"no backup under it can be read" in os.read(ours, 4096)) == (not flags)
    os.close(ours)
    os.close(theirs)
    in_home("restore", copy, "--yes", env=KEPT, code=0 if code else 2)


def test_a_given_key_is_rotated_only_to_a_given_one(in_home, offer, chosen):
    offer("FIRST")
    for new, cause in ((None, "set AURA_NEW_KEY"), ("secret", "64 hex digits"), (KEY.hex(), "has now")):
        refusal = in_home("key", "rotate", env={"AURA_NEW_KEY": new}, code=2).err
        assert (cause in refusal, str(new) in refusal) == (True, False)
    assert "Set AURA_KEY" in in_home("key", "rotate", env={"AURA_NEW_KEY": OTHER}).words
    in_home("traces", code=2)
    assert chosen(AURA_KEY=OTHER) == ["FIRST"]


def test_show_prints_only_a_kept_key_and_even_a_damaged_stores(run, in_home, home, offer, tmp_path):
    assert "AURA_KEY" in in_home("key", "show", code=2).err
    offer("FIRST", env=KEPT)
    saved = in_home("key", "show", env=KEPT).out
    overridden = in_home("key", "show")
    assert (overridden.out, "another key" in overridden.err) == (saved, True)
    (home / "memory.sqlite").write_bytes(b"x" * 8192)
    assert in_home("key", "show", env=KEPT).out == saved


@pytest.mark.skipif(os.name != "posix", reason="it is for a POSIX shell")
def test_the_docs_show_and_rotate_a_kept_key(tmp_path, monkeypatch):
    monkeypatch.delenv("AURA_KEY")
    show, rotate = steps_tested_elsewhere("docs/privacy.md")
    with Reader(tmp_path) as reader:
        reader.type("aura status")
        reader.type("aura --home trial status")
        reader.type(*show)
        reader.type(*(show_trial := ("aura --home trial key show", "0" * 64)))
        reader.type(*rotate)
        reader.type(*show)
        with pytest.raises(AssertionError, match="where the page has"):  # it is another key now
            reader.type(*show_trial)


def test_a_store_in_use_is_neither_rotated_nor_wiped(in_home, engine, chosen):
    engine.offer(idea("FIRST"), now=at())
    in_home("key", "rotate", env={"AURA_NEW_KEY": OTHER}, code=2)
    in_home("wipe", "--yes", code=2)
    assert chosen() == ["FIRST"]


def test_wipe_asks_and_then_destroys_the_store_and_its_kept_key(in_home, home, offer, chosen):
    offer("FIRST", env=KEPT)
    assert str(home) in in_home("wipe", env=KEPT, code=2).err
    assert (chosen(**KEPT), len(key_files())) == (["FIRST"], 1)
    shown = in_home("wipe", input="y\n", env=KEPT)
    assert ("backups" in shown.err, "AURA_KEY" in shown.err) == (True, False)
    assert (home.exists(), key_files()) == (False, [])


def test_wipe_needs_no_key_and_leaves_other_files(in_home, home, offer):
    offer("FIRST")
    (home / "notes.txt").touch()
    shown = in_home("wipe", "--yes", "--json", env={"AURA_KEY": "lost"})
    assert (shown.value, "AURA_KEY" in shown.err) == ({"wiped": str(home / "memory.sqlite")}, True)
    assert [path.name for path in home.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(
    ("args", "env", "cause"),
    [
        (("backup", "-"), {}, "name a file"),
        (("backup", "copy"), {"AURA_BACKUP_KEY": ""}, "AURA_BACKUP_KEY must be"),
        (("backup", "no-such-folder/copy"), {}, "no-such-folder"),
        (("restore", "no-such-file"), {}, "no-such-file"),
        (("restore", __file__, "--yes"), {}, "not a backup"),
    ],
)
def test_bad_input_names_its_cause(in_home, engine, monkeypatch, tmp_path, args, env, cause):
    monkeypatch.chdir(tmp_path)
    shown = in_home(*args, env=env, code=2)
    assert (shown.out, cause in shown.err) == ("", True)
