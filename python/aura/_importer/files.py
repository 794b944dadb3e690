"""What a reader gets as an `aura.File`: something on disk, or the content of a pipe. `zips` has the third kind."""

import errno
import io
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Literal

from aura._client import open_stores
from aura._importer.spool import Spool

BLOCK_BYTES = 64 * 1024
NOT_A_FILE = "not an ordinary file"
OPEN_STORE = "it is part of a store that is open, and no export"


class FileFault(OSError):
    """A file's bytes cannot be had. `strerror` gives the cause and the remedy."""

    def __init__(self, problem: str) -> None:
        super().__init__(errno.EIO, problem)


@dataclass
class Meter:
    """Hears of the bytes that readers take, which shows progress even while they yield nothing."""

    on_read: Callable[[int], None] | None = None


class Entry(ABC):
    meter: Meter

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def parent(self) -> "Entry": ...

    @abstractmethod
    def is_dir(self) -> bool: ...

    @abstractmethod
    def iterdir(self) -> Iterator["Entry"]: ...

    @abstractmethod
    def size(self) -> int:
        """Of a file, in bytes, unpacked."""

    @abstractmethod
    def stream(self) -> IO[bytes]: ...

    def open(self, mode: Literal["rb"] = "rb", /) -> IO[bytes]:
        return io.BufferedReader(_Metered(self.stream(), self.meter), BLOCK_BYTES)


@dataclass(frozen=True)
class OnDisk(Entry):
    path: Path
    meter: Meter = field(compare=False)

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def parent(self) -> "OnDisk":
        return OnDisk(self.path.parent, self.meter)

    def is_dir(self) -> bool:
        return os.path.isdir(self.path)  # noqa: PTH112 - Path.is_dir raises without permission

    def iterdir(self) -> Iterator["OnDisk"]:
        with explained():
            names = sorted(os.listdir(self.path))  # noqa: PTH208 - names sort faster than paths
        return (OnDisk(self.path / name, self.meter) for name in names)

    def size(self) -> int:
        with explained():
            return self.path.stat().st_size

    def stream(self) -> IO[bytes]:
        with explained():
            if not self.path.is_file():  # opening a pipe that nothing writes to would hang
                raise FileFault(NOT_A_FILE)
            if open_stores.includes(self.path):
                raise FileFault(OPEN_STORE)
            return self.path.open("rb", buffering=0)

    def read_at(self, offset: int, count: int) -> bytes:
        with self.stream() as stream, explained():
            stream.seek(offset)
            return stream.read(count)


class Copy(Entry):
    """All that a stream held, for what can be read only once or only forward. It has no name and no neighbours."""

    def __init__(self, stream: IO[bytes], spool: Spool, meter: Meter) -> None:
        self.meter = meter
        self._spool, self._first, self._size = spool, len(spool), 0
        pending = b""
        while more := stream.read(BLOCK_BYTES - len(pending)):
            pending += more
            self._size += len(more)
            if len(pending) == BLOCK_BYTES:
                spool.append(pending)
                pending = b""
        spool.append(pending)

    @property
    def name(self) -> str:
        return ""

    @property
    def parent(self) -> Entry:
        return Folder("", None, self.meter, [self])

    def is_dir(self) -> bool:
        return False

    def iterdir(self) -> Iterator[Entry]:
        raise FileFault("it is not a folder")

    def size(self) -> int:
        return self._size

    def stream(self) -> IO[bytes]:
        return random_access(self)

    def read_at(self, offset: int, count: int) -> bytes:
        number, start = divmod(offset, BLOCK_BYTES)
        return self._spool[self._first + number][start : start + count] if offset < self._size else b""


class Folder(Entry):
    """One that is not on disk, such as a zip or a folder in it."""

    def __init__(self, name: str, parent: Entry | None, meter: Meter, entries: list[Entry]) -> None:
        self.meter, self.entries = meter, entries
        self._name, self._parent = name, parent

    @property
    def name(self) -> str:
        return self._name

    @property
    def parent(self) -> Entry:
        return self._parent or self

    def is_dir(self) -> bool:
        return True

    def iterdir(self) -> Iterator[Entry]:
        return iter(sorted(self.entries, key=lambda entry: entry.name))

    def size(self) -> int:
        return 0

    def stream(self) -> IO[bytes]:
        raise FileFault(NOT_A_FILE)


def random_access(file: OnDisk | Copy) -> IO[bytes]:
    """A stream that holds nothing open between reads, so that a folder may have any number of zips."""
    return io.BufferedReader(_RandomAccess(file))


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except FileFault:
        raise
    except (FileNotFoundError, NotADirectoryError):
        raise FileFault("there is no such file; check the path") from None
    except OSError as error:
        cause = error.strerror or type(error).__name__
        raise FileFault(f"it cannot be read ({cause}); check the file and its permissions") from None


class _Seekable(io.RawIOBase):
    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


class _Metered(_Seekable):
    def __init__(self, stream: IO[bytes], meter: Meter) -> None:
        self._stream, self._meter = stream, meter

    def readinto(self, buffer: Any) -> int:
        with explained():
            data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        if self._meter.on_read:
            self._meter.on_read(len(data))
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def close(self) -> None:
        self._stream.close()
        super().close()


class _RandomAccess(_Seekable):
    def __init__(self, file: OnDisk | Copy) -> None:
        self._file, self._size, self._position = file, file.size(), 0

    def readinto(self, buffer: Any) -> int:
        data = self._file.read_at(self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._position = position
        return position
