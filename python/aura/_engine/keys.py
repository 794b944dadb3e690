"""Finds a store's key: in AURA_KEY, else in the OS keyring, else in a private file outside the home.

A file in the home holds the key's name, so that a moved home still finds its key. A key is kept before its name is
published, so that a crash or a race never leaves a name without a key. The name also marks the folder that it
was made for, so that a copy of a home never destroys the original's key.
"""

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, TypeVar

from aura._api.errors import AuraError, InputError, StoreError, WrongKeyError
from aura._client import native
from aura._client.client import Client
from aura._engine import key_entries

_T = TypeVar("_T")
_PART = 16  # hex digits in each part of a name: a random one, and the folder's two marks
_NAME_FILE = "key-name"
_NEXT_NAME_FILES = "key-name.next-*"  # each names a key that a rotation may have got as far as applying
_USE_FILE = "key-name.{}"  # names the key that was last put to that use
_USE_FILES = [_USE_FILE.format(use) for use in ("backup", "shown")]
_log = logging.getLogger("aura")


def checked(key: object) -> bytes:
    if not isinstance(key, bytes | bytearray):
        raise InputError("`key` must be 32 bytes; bytes.fromhex() converts 64 hex digits")
    return bytes(key)


def from_environment(variable: str = "AURA_KEY") -> bytes | None:
    text = os.environ.get(variable)
    return None if text is None else _from_hex(text, variable)


def open_with_kept_key(home: Path, open_with: Callable[[bytes], _T]) -> _T:
    """Makes a key only for a home that has no store yet. Finishes a rotation that was cut short."""
    with _reaching(home):
        if not (home / _NAME_FILE).exists() and not (home / native.STORE_FILE).exists():
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            _keep(os.urandom(32), home / _NAME_FILE)
        refusal = WrongKeyError(f"no key for the store in {home} was found; unlock the keyring, or set AURA_KEY")
        # The first comes again, in case another process finished a rotation in between.
        for name_file in (home / _NAME_FILE, *home.glob(_NEXT_NAME_FILES), home / _NAME_FILE):
            if key := _look_up(name_file):
                try:
                    opened = open_with(key)
                except WrongKeyError as error:
                    refusal = error
                    continue
                if name_file.name != _NAME_FILE:
                    _promote(name_file)
                _give_copy_an_entry(home, key)
                return opened
        raise refusal


def rotate_kept_key(home: Path, key: bytes, change_key: Callable[[bytes], None]) -> None:
    name_file = _next_name_file(home)
    with _reaching(home):
        _keep(key, name_file)
        try:
            change_key(key)
        except AuraError:
            # The new key may be the only one that opens the store, so it goes only if the old one still does.
            if kept_key_opens(home):
                _destroy(name_file)
            raise
        _promote(name_file)


def kept_key(home: Path) -> bytes | None:
    with _reaching(home):
        return _look_up(home / _NAME_FILE)


def kept_key_opens(home: Path) -> bool:
    try:
        Client(home, kept_key(home) or b"", None, [], deadlines=False, durable=True).close()
    except AuraError:
        return False
    return True


def note_use(home: Path, use: Literal["backup", "shown"]) -> None:
    """Records that a backup was made under the kept key, or that the key was shown for saving."""
    with suppress(OSError):
        (home / _USE_FILE.format(use)).write_text(_name_in(home / _NAME_FILE) or "", "ascii")


def is_only_key_to_a_backup(home: Path) -> bool:
    """Whether a backup was made under the kept key, which was never shown and so cannot have been saved."""
    name, backed_up, shown = (_name_in(home / file) for file in (_NAME_FILE, *_USE_FILES))
    return name is not None and backed_up == name != shown


def destroy_kept_keys(home: Path) -> None:
    with _reaching(home):
        for name_file in (home / _NAME_FILE, *home.glob(_NEXT_NAME_FILES)):
            _destroy(name_file)
        for file in _USE_FILES:
            (home / file).unlink(missing_ok=True)


@contextmanager
def _reaching(home: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"cannot reach the key for {home}: {error}; set AURA_KEY to give one") from None


def _from_hex(text: str, source: str) -> bytes:
    if not re.fullmatch(r"[0-9a-fA-F]{64}", text.strip()):
        raise InputError(f"{source} must be 64 hex digits; `openssl rand -hex 32` makes a new key")
    return bytes.fromhex(text.strip())


def _marks_of(home: Path) -> tuple[str, str]:
    """Two marks of this very folder, of which a copy has neither.

    The first outlasts a move within its disk, and the second a change of the disk's number, as after a restart.
    """
    from hashlib import sha256

    found = home.stat()
    with_disk, with_path = (os.fsencode(f"{found.st_ino} {other}") for other in (found.st_dev, home.resolve()))
    return sha256(with_disk).hexdigest()[:_PART], sha256(with_path).hexdigest()[:_PART]


def _is_own(name: str, home: Path) -> bool:
    """Whether the entry was made for this folder, and not for one that it may be a copy of."""
    with_disk, with_path = _marks_of(home)
    return name[_PART : 2 * _PART] == with_disk or name[2 * _PART :] == with_path


def _name_in(name_file: Path) -> str | None:
    try:
        name = name_file.read_text("ascii", "replace").strip()
    except FileNotFoundError:
        return None
    return name if name.isalnum() else None


def _look_up(name_file: Path) -> bytes | None:
    if (name := _name_in(name_file)) is None or (text := key_entries.load(name)) is None:
        return None
    return _from_hex(text, key_entries.place_of(name))


def _keep(key: bytes, name_file: Path) -> None:
    name = "".join((os.urandom(_PART // 2).hex(), *_marks_of(name_file.parent)))
    key_entries.save(name, key.hex())
    if not key_entries.write_once(name_file, name):
        key_entries.delete(name)


def _next_name_file(home: Path) -> Path:
    return home / _NEXT_NAME_FILES.replace("*", os.urandom(4).hex())


def _give_copy_an_entry(home: Path, key: bytes) -> None:
    """So that it no longer depends on the original's, which a wipe or a rotation there destroys."""
    name = _name_in(home / _NAME_FILE)
    if name and len(name) > _PART and not _is_own(name, home):  # a name without marks is nobody's to destroy
        with suppress(OSError, StoreError):  # the original's entry serves until the next time
            _keep(key, name_file := _next_name_file(home))
            _promote(name_file)


def _promote(name_file: Path) -> None:
    home = name_file.parent
    old = _name_in(home / _NAME_FILE)
    with suppress(FileNotFoundError):  # another process got there first
        name_file.replace(home / _NAME_FILE)
        if old and not _release(old, home):
            _log.warning("The keyring is locked, so the old key is still in %s.", key_entries.place_of(old))


def _destroy(name_file: Path) -> None:
    if (name := _name_in(name_file)) and not _release(name, name_file.parent):
        raise StoreError(
            f"the key of {name_file.parent} is in the OS keyring, which is locked; unlock it and try again"
        )
    name_file.unlink(missing_ok=True)


def _release(name: str, home: Path) -> bool:
    """Destroys an entry, unless another home may need it. False if the keyring is locked."""
    if _is_own(name, home):
        return key_entries.delete(name)
    notice = "%s may be a copy of another home, so the key in %s is left for that one. Delete it if there is none."
    _log.warning(notice, home, key_entries.place_of(name))
    return True
