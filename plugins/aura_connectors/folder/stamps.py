"""Tells which files under a watched path are worth reading, and remembers those that were read."""

import hashlib
import os
import re
import stat
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

_RECORD_FILE = "watched-files"
_UNFINISHED = (".part", ".partial", ".crdownload", ".download", ".tmp", "~")
_MAIL_FLAGS = re.compile(r"\W2,[A-Za-z]*$")
_DELIVERED = ("cur", "new")


class Record:
    """The stamps of the files that were read. It outlasts a restart, so what the person erased is not read again."""

    def __init__(self, home: Path) -> None:
        self._path = home / _RECORD_FILE
        self._path.touch(0o600)
        self._stamps = set(self._path.read_text("ascii", "replace").split())

    def __contains__(self, stamp: str) -> bool:
        return stamp in self._stamps

    def add(self, stamps: list[str]) -> None:
        with self._path.open("a") as file:
            file.write("".join(f"{stamp}\n" for stamp in stamps))
        self._stamps.update(stamps)


def stamps_under(paths: Iterable[Path], root: Path, home: Path, now: datetime) -> dict[Path, str | None]:
    """A digest for each file, which changes when the file does. Nothing in the store's `home` may be opened.

    An empty file has None, and so has whatever cannot be looked into.
    """
    stamps = {}
    for path in paths:
        folders = [above for above in path.parents if root in above.parents]
        is_wanted = home not in path.parents and not any(map(_is_passed_over, folders))
        for file, found in _files(path, root, home) if is_wanted else ():
            stamps[file] = _stamp(file, found, now) if found and found.st_size else None
    return stamps


def is_message(file: Path) -> bool:
    return file.parent.name in _DELIVERED and file.suffix.lower() != ".ics"


def _stamp(file: Path, found: os.stat_result, now: datetime) -> str:
    # A message keeps its stamp when it is marked as read. An endless series is read further each month.
    name = _MAIL_FLAGS.sub("", file.name) if file.parent.name in _DELIVERED else file
    month = f"{now:%Y-%m}" if file.suffix.lower() == ".ics" else ""
    denied = "" if os.access(file, os.R_OK) else " denied"
    facts = os.fsencode(f"{name} {found.st_size} {found.st_mtime_ns} {month}{denied}")
    return hashlib.blake2s(facts, digest_size=12).hexdigest()


def _files(top: Path, root: Path, home: Path) -> Iterator[tuple[Path, os.stat_result | None]]:
    unvisited = [top]
    while unvisited:
        path = unvisited.pop()
        try:
            found = path.lstat()  # links are not followed
            if stat.S_ISDIR(found.st_mode) and path != home and (path == root or not _is_passed_over(path)):
                unvisited += path.iterdir()
            elif stat.S_ISREG(found.st_mode) and (path == root or _is_finished(path)):
                yield path, found
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # it is another user's, or its drive does not answer
            yield path, None


def _is_passed_over(folder: Path) -> bool:
    """Hidden folders, but for a Maildir's, and the one in which a Maildir's messages are written."""
    if folder.name == "tmp":
        return (folder.parent / "cur").is_dir()
    return (folder.name.startswith(".") or folder.name.endswith(_UNFINISHED)) and not (folder / "cur").is_dir()


def _is_finished(file: Path) -> bool:
    """A mail program's indexes lie beside `cur`, and change with every message."""
    return not (file.name.startswith(".") or file.name.endswith(_UNFINISHED) or (file.parent / "cur").is_dir())
