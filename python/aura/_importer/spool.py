"""Holds more than fits in memory, in a temporary SQLite database."""

import secrets
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import starmap
from typing import Any

from aura._api.errors import InputError

IN_MEMORY_BYTES = 8 * 2**20

_NONCE_BYTES = 12
_BATCH_BYTES = 2**16


class Spool:
    """Numbered blocks of bytes, encrypted under a key that dies with the process. Further `columns` are not.

    SQLite makes a file only when its cache is full. The system removes that file however the process ends.
    """

    def __init__(self, *columns: str) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._cipher, self._count = AESGCM(secrets.token_bytes(32)), 0
        self._batch: list[tuple[object, ...]] = []
        self._batch_bytes = 0
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self.execute("PRAGMA journal_mode = OFF")
        self.execute(f"PRAGMA cache_size = -{IN_MEMORY_BYTES // 1024}")
        self.execute(f"CREATE TABLE blocks (number INTEGER PRIMARY KEY, {', '.join([*columns, 'sealed'])})")
        self._insert = f"INSERT INTO blocks VALUES (?, ?{', ?' * len(columns)})"

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, number: int) -> bytes:
        [(sealed,)] = self.execute("SELECT sealed FROM blocks WHERE number = ?", number)
        return self._unseal(number, sealed)

    def append(self, block: bytes, *columns: object) -> None:
        number, self._count = self._count, self._count + 1
        sealed = self._cipher.encrypt(number.to_bytes(_NONCE_BYTES), block, None)
        self._batch.append((number, *columns, sealed))
        self._batch_bytes += len(sealed)
        if self._batch_bytes >= _BATCH_BYTES:
            self._insert_batch()

    def select(self, query: str) -> Iterator[bytes]:
        """The blocks whose `number` and `sealed` the query gives."""
        return starmap(self._unseal, self.execute(query))

    def execute(self, statement: str, *values: object) -> Iterator[Any]:
        """Runs SQL, in which the table is `blocks`."""
        if self._batch:
            self._insert_batch()
        with _naming_a_full_folder():
            return self._database.execute(statement, values)

    def _insert_batch(self) -> None:
        with _naming_a_full_folder():
            self._database.executemany(self._insert, self._batch)
        self._batch, self._batch_bytes = [], 0

    def _unseal(self, number: int, sealed: bytes) -> bytes:
        return self._cipher.decrypt(number.to_bytes(_NONCE_BYTES), sealed, None)


@contextmanager
def _naming_a_full_folder() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        problem = f"the temporary folder cannot hold the input ({error}); free some space, or set TMPDIR"
        raise InputError(problem) from None
