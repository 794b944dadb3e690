"""Finds a store's key: in AURA_KEY, else in the OS keyring, else in a private file outside the home."""

import logging
import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from aura import _native
from aura._errors import InputError, StoreError, WrongKeyError

_SERVICE = "aura-engine"
_KEY_NAME_FILE = "key-name"  # travels with the store, so that a moved home still finds its key
_log = logging.getLogger("aura")


def find_key(home: Path) -> bytes:
    """Makes a key only for a home that has no store yet."""
    if (text := os.environ.get("AURA_KEY")) is not None:
        return _from_hex(text, "AURA_KEY")
    try:
        if not (home / _KEY_NAME_FILE).exists() and not (home / _native.STORE_FILE).exists():
            _create(home)
        key = _look_up(home)
    except OSError as error:
        raise StoreError(f"cannot reach the key for {home}: {error}; set AURA_KEY to give one") from None
    if key is None:
        raise WrongKeyError(f"no key for the store in {home} was found; unlock the keyring, or set AURA_KEY")
    return key


def _from_hex(text: str, source: str) -> bytes:
    if not re.fullmatch(r"[0-9a-fA-F]{64}", text.strip()):
        raise InputError(f"{source} must be 64 hex digits; `openssl rand -hex 32` makes a new key")
    return bytes.fromhex(text.strip())


def _key_file(name: str) -> Path:
    import platformdirs

    # Not "aura": on macOS and Windows that folder is the default home.
    return platformdirs.user_config_path("aura-keys", appauthor=False) / f"{name}.key"


def _look_up(home: Path) -> bytes | None:
    if not (home / _KEY_NAME_FILE).exists():
        return None
    name = (home / _KEY_NAME_FILE).read_text("ascii", "replace").strip()
    if not name.isalnum():
        return None
    if (path := _key_file(name)).exists():
        return _from_hex(path.read_text("ascii", "replace"), str(path))
    import keyring

    with suppress(Exception):  # each backend has errors of its own
        if text := keyring.get_password(_SERVICE, name):
            return _from_hex(text, "the keyring's entry")
    return None


def _create(home: Path) -> None:
    """The key is kept before its name is published, so that a crash or a race never leaves a name without a key."""
    import keyring

    name, key = secrets.token_hex(8), secrets.token_hex(32)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    in_keyring = False
    with suppress(Exception):
        keyring.set_password(_SERVICE, name, key)
        in_keyring = keyring.get_password(_SERVICE, name) == key  # the null backend accepts and forgets
    if not in_keyring:
        _write_once(_key_file(name), key)
    if _write_once(home / _KEY_NAME_FILE, name) and not in_keyring:
        _log.warning("No OS keyring is available, so the store's key is in %s. Keep that file safe.", _key_file(name))


def _write_once(path: Path, text: str) -> bool:
    """Creates a 0600 file, whole or not at all. False if it exists."""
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
    return True
