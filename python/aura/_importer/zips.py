"""A zip as a folder. Nothing is unpacked to the disk, so a member's name can do no harm."""

import io
import os
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, cast

from aura._importer.files import Copy, Entry, FileFault, Folder, OnDisk, random_access
from aura._importer.spool import Spool
from aura._importer.unknown import ENCRYPTED

MOST_MEMBERS = 200_000
MOST_NESTED = 3
MOST_EXPANSION = 200
ALWAYS_ALLOWED_BYTES = 64 * 2**20

_MARKS = (b"PK\x03\x04", b"PK\x05\x06")
_FLAG_ENCRYPTED = 0x1
_FLAG_UTF8 = 0x800
_FAULTS = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, OverflowError, RuntimeError, OSError)
_SEPARATOR = re.compile(r"[/\\]")  # some Windows programs write backslashes
_MOST_FOLDERS = 100


@dataclass
class _Allowance:
    """Shared by a zip and those inside it. Sizes are taken as declared, since `zipfile` reads no further."""

    bytes: int
    members: int

    def spend(self, members: list[zipfile.ZipInfo]) -> None:
        size = sum(member.file_size for member in members)
        if len(members) > self.members:
            raise FileFault(f"the zip holds over {MOST_MEMBERS:,} files; unpack it and give the folder")
        if size > self.bytes:
            raise FileFault(
                f"the zip would expand to over {MOST_EXPANSION} times its size, which no export does; "
                "if you trust it, unpack it and give the folder"
            )
        self.bytes -= size
        self.members -= len(members)


@dataclass(frozen=True)
class _Archive:
    zip: zipfile.ZipFile
    allowance: _Allowance
    depth: int


class Member(Entry):
    def __init__(self, name: str, parent: Folder, archive: _Archive, info: zipfile.ZipInfo) -> None:
        self.meter, self.archive = parent.meter, archive
        self._name, self._parent, self._info = name, parent, info

    @property
    def name(self) -> str:
        return self._name

    @property
    def parent(self) -> Entry:
        return self._parent

    def is_dir(self) -> bool:
        return False

    def iterdir(self) -> Iterator[Entry]:
        raise FileFault("it is not a folder")

    def size(self) -> int:
        return self._info.file_size

    def stream(self) -> IO[bytes]:
        if self._info.flag_bits & _FLAG_ENCRYPTED:
            raise FileFault(ENCRYPTED)
        # `zipfile` unpacks the other methods with no bound on memory, or not at all.
        if self._info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise FileFault("the zip is packed by an unusual method; unpack it and give the folder")
        with _damage_named():
            return cast(IO[bytes], _Unpacking(self.archive.zip.open(self._info)))


def is_zip(head: bytes) -> bool:
    return head.startswith(_MARKS)


def open_zip(file: Entry, spool: Spool) -> Folder:
    outer = file.archive if isinstance(file, Member) else None
    if outer and outer.depth >= MOST_NESTED:
        raise FileFault(f"zips are nested over {MOST_NESTED} deep; unpack the outer ones")
    if isinstance(file, OnDisk | Copy):
        content = file
    else:
        with file.open() as stream:  # each step back in a member would unpack it again from its start
            content = Copy(stream, spool, file.meter)
    with _damage_named():
        opened = zipfile.ZipFile(random_access(content))
    most_bytes = max(ALWAYS_ALLOWED_BYTES, MOST_EXPANSION * file.size())
    allowance = outer.allowance if outer else _Allowance(most_bytes, MOST_MEMBERS)
    allowance.spend(opened.infolist())
    return _tree(
        Folder(file.name, file.parent, file.meter, []), _Archive(opened, allowance, outer.depth + 1 if outer else 1)
    )


def _tree(root: Folder, archive: _Archive) -> Folder:
    folders: dict[tuple[Folder, str], Folder] = {}
    for info in archive.zip.infolist():
        *above, name = _SEPARATOR.split(_name_of(info), _MOST_FOLDERS)
        parent = root
        for step in (step for step in above if step not in ("", ".")):
            if (parent, step) not in folders:
                folders[parent, step] = Folder(step, parent, root.meter, [])
                parent.entries.append(folders[parent, step])
            parent = folders[parent, step]
        if name:
            parent.entries.append(Member(name, parent, archive, info))
    return root


def _name_of(info: zipfile.ZipInfo) -> str:
    """Apple's programs write UTF-8 names and do not say so."""
    if not info.flag_bits & _FLAG_UTF8:
        with suppress(UnicodeError):
            return info.filename.encode("cp437").decode()
    return info.filename


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except FileFault:
        raise
    except _FAULTS:
        raise FileFault("the zip is damaged or cut short; copy or export it again") from None


class _Unpacking(io.IOBase):
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def read(self, count: int = -1) -> bytes:
        with _damage_named():
            return self._stream.read(count)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with _damage_named():
            return self._stream.seek(offset, whence)

    def close(self) -> None:
        self._stream.close()
        super().close()
