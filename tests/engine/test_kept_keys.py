"""The key that Aura keeps: whose it is, and where it may go."""

import keyring
import pytest
from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked

import aura
from aura._engine import key_entries, keys
from support import KEY, at, copy_home, idea


@pytest.fixture(autouse=True)
def no_given_key(monkeypatch):
    monkeypatch.delenv("AURA_KEY")


def key_files():
    return sorted(key_entries.file_of("any").parent.glob("*"))


def make(home, **options):
    with aura.Engine.open(home, agents=[], **options) as engine:
        engine.offer(idea(), now=at())


def opens(home):
    with aura.Engine.open(home, agents=[]) as engine:
        return len(engine.traces()) == 1


def rotate(home):
    with aura.Engine.open(home, agents=[]) as engine:
        engine.rotate_key()


def make_as_first_release(home):
    """Its key's name has no mark of the folder."""
    make(home, key=KEY)
    key_entries.save("0123456789abcdef", KEY.hex())
    (home / "key-name").write_text("0123456789abcdef\n")


@pytest.mark.parametrize("made", [make, make_as_first_release])
@pytest.mark.parametrize("is_opened", [False, True])
@pytest.mark.parametrize("change", [aura.wipe, rotate])
def test_wiping_or_rotating_a_copy_leaves_the_originals_key(home, tmp_path, made, is_opened, change):
    made(home)
    before = key_files()
    copy_home(home, copy := tmp_path / "copy")
    assert not is_opened or opens(copy)
    change(copy)
    assert opens(home)
    assert change is aura.wipe or opens(copy)
    aura.wipe(copy)
    assert key_files() == before


def test_a_copy_in_the_originals_old_place_is_still_a_copy(home, tmp_path):
    make(home)
    copy_home(moved := home.rename(tmp_path / "moved"), home)
    aura.wipe(home)
    assert opens(moved)


@pytest.mark.parametrize("change", [aura.wipe, rotate])
def test_a_copy_that_has_been_opened_outlives_the_originals_key(home, tmp_path, change):
    make(home)
    copy_home(home, copy := tmp_path / "copy")
    assert opens(copy)
    change(home)
    assert opens(copy)


def test_a_moved_home_still_owns_its_key(home, tmp_path):
    make(home)
    aura.wipe(home.rename(tmp_path / "moved"))
    assert key_files() == []


class Ring(KeyringBackend):
    """Stands in for the system's keyring."""

    priority = 5
    viable = False  # so that the keyring package never chooses it by itself

    def __init__(self):
        self.entries, self.is_locked = {}, False

    def unlocked(self):
        if self.is_locked:
            raise KeyringLocked
        return self.entries

    def get_password(self, service, name):
        return self.unlocked().get(name)

    def set_password(self, service, name, text):
        self.unlocked()[name] = text

    def delete_password(self, service, name):
        del self.unlocked()[name]


class PlaintextKeyring(Ring):
    """Has the name and the priority of the one in keyrings.alt."""

    priority = 0.5


@pytest.fixture
def use():
    before = keyring.get_keyring()
    yield lambda ring: keyring.set_keyring(ring) or ring
    keyring.set_keyring(before)


def test_a_plaintext_keyring_gets_no_key(home, use, caplog):
    ring = use(PlaintextKeyring())
    make(home)
    assert (ring.entries, len(key_files()), "Keep that file safe" in caplog.text) == ({}, 1, True)


def test_a_key_that_is_found_in_a_plaintext_keyring_is_moved_out(home, use, caplog):
    safe = use(Ring())
    make(home)
    plain = use(PlaintextKeyring())
    plain.entries = safe.entries
    assert opens(home)
    assert (plain.entries, len(key_files()), "Keep that file safe" in caplog.text) == ({}, 1, True)
    assert opens(home)


def test_a_locked_keyring_is_named_and_no_file_takes_its_place(home, use):
    ring = use(Ring())
    ring.is_locked = True
    with pytest.raises(aura.StoreError, match="is locked"):
        make(home)
    ring.is_locked = False
    make(home)
    with aura.Engine.open(home, agents=[]) as engine:
        ring.is_locked = True
        with pytest.raises(aura.StoreError, match="is locked"):
            engine.rotate_key()
    with pytest.raises(aura.WrongKeyError, match="is locked"):
        opens(home)
    ring.is_locked = False
    assert (opens(home), key_files(), len(ring.entries)) == (True, [], 1)


def test_a_wipe_that_a_locked_keyring_cut_short_can_be_finished(home, use):
    ring = use(Ring())
    make(home)
    ring.is_locked = True
    with pytest.raises(aura.StoreError, match="is locked"):
        aura.wipe(home)
    ring.is_locked = False
    assert keys.kept_key(home)
    aura.wipe(home)
    assert (ring.entries, home.exists()) == ({}, False)
