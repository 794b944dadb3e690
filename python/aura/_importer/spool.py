"""Room for more than memory holds. What reaches the disk is encrypted under a key that dies with the process."""

import secrets
import tempfile
import weakref
from array import array
from typing import IO

from aura._api.errors import InputError

IN_MEMORY_BYTES = 4 * 2**20
BLOCK_BYTES = 64 * 1024

_NONCE_BYTES = 12


class Spool:
    """Numbered blocks of bytes. The first few stay in memory, so a small job never makes a file."""

    def __init__(self) -> None:
        self._held: list[bytes] = []
        self._held_bytes = 0
        self._sealed: _SealedFile | None = None

    def __len__(self) -> int:
        return len(self._held) + (self._sealed.count if self._sealed else 0)

    def __getitem__(self, number: int) -> bytes:
        if self._sealed and number >= len(self._held):
            return self._sealed.read(number - len(self._held))
        return self._held[number]

    def append(self, block: bytes) -> None:
        if self._held_bytes < IN_MEMORY_BYTES:
            self._held.append(block)
            self._held_bytes += len(block)
            return
        try:
            self._sealed = self._sealed or _SealedFile()
            self._sealed.append(block)
        except OSError as error:
            raise InputError(
                f"the temporary folder cannot hold the input ({error.strerror}); free some space, or set TMPDIR"
            ) from None


class _SealedFile:
    """A temporary file with no name, which the system removes however the process ends."""

    def __init__(self) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._cipher = AESGCM(secrets.token_bytes(32))
        self._file: IO[bytes] = tempfile.TemporaryFile(prefix="aura-")  # noqa: SIM115 - it lasts as long as this object
        self._edges = array("Q", [0])
        weakref.finalize(self, self._file.close)

    @property
    def count(self) -> int:
        return len(self._edges) - 1

    def append(self, block: bytes) -> None:
        self._file.seek(self._edges[-1])
        self._file.write(self._cipher.encrypt(self.count.to_bytes(_NONCE_BYTES), block, None))
        self._file.flush()
        self._edges.append(self._file.tell())

    def read(self, number: int) -> bytes:
        self._file.seek(self._edges[number])
        sealed = self._file.read(self._edges[number + 1] - self._edges[number])
        return self._cipher.decrypt(number.to_bytes(_NONCE_BYTES), sealed, None)
