"""Finds a store's key: in AURA_KEY, else in the OS keyring, else in a private file outside the home.

A file in the home holds the key's name, so that a moved home still finds its key. A key is kept before its name is
published, so that a crash or a race never leaves a name without a key.
"""

import logging
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from aura._api.errors import AuraError, InputError, StoreError, WrongKeyError
from aura._client import native
from aura._client.client import Client

_T = TypeVar("_T")
_SERVICE = "aura-engine"
_NAME_FILE = "key-name"
_NEXT_NAME_FILES = "key-name.next-*"  # each names a key that a rotation may have got as far as applying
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
                return opened
        raise refusal


def rotate_kept_key(home: Path, key: bytes, change_key: Callable[[bytes], None]) -> None:
    name_file = home / _NEXT_NAME_FILES.replace("*", os.urandom(4).hex())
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


def destroy_kept_keys(home: Path) -> None:
    with _reaching(home):
        for name_file in (home / _NAME_FILE, *home.glob(_NEXT_NAME_FILES)):
            _destroy(name_file)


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


def _key_file(name: str) -> Path:
    import platformdirs

    # Not "aura": on macOS and Windows that folder is the default home.
    return platformdirs.user_config_path("aura-keys", appauthor=False) / f"{name}.key"


def _name_in(name_file: Path) -> str | None:
    try:
        name = name_file.read_text("ascii", "replace").strip()
    except FileNotFoundError:
        return None
    return name if name.isalnum() else None


def _look_up(name_file: Path) -> bytes | None:
    if (name := _name_in(name_file)) is None:
        return None
    if (path := _key_file(name)).exists():
        return _from_hex(path.read_text("ascii", "replace"), str(path))
    import keyring

    with suppress(Exception):  # each backend has errors of its own
        if text := keyring.get_password(_SERVICE, name):
            return _from_hex(text, "the keyring's entry")
    return None


def _keep(key: bytes, name_file: Path) -> None:
    import keyring

    name, in_keyring = os.urandom(8).hex(), False
    with suppress(Exception):
        keyring.set_password(_SERVICE, name, key.hex())
        in_keyring = keyring.get_password(_SERVICE, name) == key.hex()  # the null backend accepts and forgets
    if not in_keyring:
        _write_once(_key_file(name), key.hex())
    if not _write_once(name_file, name):
        _forget(name)
    elif not in_keyring:
        _log.warning("No OS keyring is available, so the store's key is in %s. Keep that file safe.", _key_file(name))


def _promote(name_file: Path) -> None:
    old = _name_in(name_file.with_name(_NAME_FILE))
    with suppress(FileNotFoundError):  # another process got there first
        name_file.replace(name_file.with_name(_NAME_FILE))
        if old:
            _forget(old)


def _destroy(name_file: Path) -> None:
    if name := _name_in(name_file):
        _forget(name)
    name_file.unlink(missing_ok=True)


def _forget(name: str) -> None:
    if (path := _key_file(name)).exists():
        with path.open("r+b") as file:
            file.write(bytes(path.stat().st_size))
            file.flush()
            os.fsync(file.fileno())
        path.unlink()
        return
    import keyring

    try:
        keyring.delete_password(_SERVICE, name)
    except Exception:
        _log.warning("The key %s could not be deleted from the keyring's service %s, if it is there.", name, _SERVICE)


def _write_once(path: Path, text: str) -> bool:
    """Creates a 0600 file, whole or not at all, that will outlast a power cut. False if it exists."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(handle, "w") as file:
            file.write(f"{text}\n")
            file.flush()
            os.fsync(file.fileno())
        os.link(draft, path)
    except FileExistsError:
        return False
    finally:
        Path(draft).unlink()
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    return True
