"""Keeps a key's text under a name: in the OS keyring, or where there is none, in a private file outside the home."""

import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from aura._api.errors import StoreError, WrongKeyError

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

_SERVICE = "aura-engine"
_RECOMMENDED_PRIORITY = 1  # the keyring package's mark of a backend that is safe to use
_log = logging.getLogger("aura")


def file_of(name: str) -> Path:
    import platformdirs

    # Not "aura": on macOS and Windows that folder is the default home.
    return platformdirs.user_config_path("aura-keys", appauthor=False) / f"{name}.key"


def place_of(name: str) -> str:
    path = file_of(name)
    return str(path) if path.exists() else f"the keyring's entry {name} of the service {_SERVICE}"


def save(name: str, text: str) -> None:
    """A keyring that is there but refuses is an error, since a file would protect the key less."""
    if not _save_in_keyring(name, text):
        write_once(file_of(name), text)
        _log.warning("No OS keyring is available, so the store's key is in %s. Keep that file safe.", file_of(name))


def load(name: str) -> str | None:
    """An entry that is found in a plaintext keyring is moved to where `save` would put it."""
    if (path := file_of(name)).exists():
        return path.read_text("ascii", "replace")
    import keyring
    from keyring.errors import KeyringLocked

    try:
        text = keyring.get_password(_SERVICE, name)
    except KeyringLocked:
        raise WrongKeyError(
            "the store's key is in the OS keyring, which is locked; unlock it, or set AURA_KEY"
        ) from None
    except Exception:  # each backend has errors of its own
        return None
    for backend in _backends():
        if text and "Plaintext" in type(backend).__name__:
            with suppress(Exception):  # the entry then stays where it is, and still opens the store
                if backend.get_password(_SERVICE, name):
                    save(name, text)
                    backend.delete_password(_SERVICE, name)
    return text


def delete(name: str) -> bool:
    """False if the entry may still be in the keyring, which is locked."""
    if (path := file_of(name)).exists():
        with path.open("r+b") as file:
            file.write(bytes(path.stat().st_size))
            file.flush()
            _flush_to_disk(file.fileno())
        path.unlink()
        return True
    import keyring
    from keyring.errors import KeyringLocked

    try:
        keyring.delete_password(_SERVICE, name)
    except KeyringLocked:
        return False
    except Exception:
        _log.warning("The key %s could not be deleted from the keyring's service %s, if it is there.", name, _SERVICE)
    return True


def _backends() -> "list[KeyringBackend]":
    """Those that the keyring package would ask, the best first."""
    import keyring

    with suppress(Exception):  # the one that is configured may not work here
        chosen = keyring.get_keyring()
        return list(getattr(chosen, "backends", [chosen]))
    return []


def _save_in_keyring(name: str, text: str) -> bool:
    import keyring
    from keyring.errors import KeyringLocked, NoKeyringError

    # Between the recommended backends and those that keep nothing lie the files of keyrings.alt.
    if not (backends := _backends()) or 0 < backends[0].priority < _RECOMMENDED_PRIORITY:
        return False
    try:
        keyring.set_password(_SERVICE, name, text)
        return keyring.get_password(_SERVICE, name) == text  # the null backend accepts and forgets
    except NoKeyringError:
        return False
    except Exception as error:
        cause = "is locked" if isinstance(error, KeyringLocked) else f"refused it ({type(error).__name__})"
        raise StoreError(
            f"cannot keep the store's key, since the OS keyring {cause}; unlock it, or set AURA_KEY, "
            "or set PYTHON_KEYRING_BACKEND=keyring.backends.null.Keyring to keep the key in a file"
        ) from None


def write_once(path: Path, text: str) -> bool:
    """Creates a 0600 file, whole or not at all, that will outlast a power cut. False if it exists."""
    import tempfile

    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(handle, "w") as file:
            file.write(f"{text}\n")
            file.flush()
            _flush_to_disk(file.fileno())
        os.link(draft, path)
    except FileExistsError:
        return False
    finally:
        Path(draft).unlink()
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            _flush_to_disk(folder)
        finally:
            os.close(folder)
    return True


def _flush_to_disk(descriptor: int) -> None:
    if sys.platform == "darwin":  # where fsync stops at the drive's cache
        import fcntl

        with suppress(OSError):  # some file systems lack it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    os.fsync(descriptor)
