"""The stores that this process has open.

SQLite's locks belong to the process, and closing any descriptor of a file drops them all. The next process to close the
store then deletes its log, and what this one commits from then on is lost. So nothing else here may open those files.
"""

import os
from contextlib import suppress
from pathlib import Path

from aura._native import STORE_FILE

_LOCKED_FILES = (STORE_FILE, f"{STORE_FILE}-shm")
_homes: list[Path] = []  # one entry for each engine


def add(home: Path) -> None:
    _homes.append(home)


def remove(home: Path) -> None:
    _homes.remove(home)


def includes(path: Path) -> bool:
    """Whether the file is one that SQLite has locked, under any name or link."""
    for home in set(_homes):
        for name in _LOCKED_FILES:
            with suppress(OSError):
                if os.path.samefile(path, f"{home}{os.sep}{name}"):  # noqa: PTH121 - an import asks of every file
                    return True
    return False
