"""Finds a chat's text and its name, in a text file or in the zip that a phone shares."""

import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple, TextIO

import aura
from aura.readers._chats.stamps import Frame, frame_of, visible
from aura.readers._text import HEAD_BYTES, as_text, head_text, mend, open_text

_LARGEST_CHAT = 256 * 2**20
_MOST_LINES_ABOVE = 10
_IOS_FILE = "_chat"
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeDecodeError)
_COPY = re.compile(r"(?: ?\(\d+\)| - Copy| copy)+$")
_TITLES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"WhatsApp Chat - (.+)",
        r"(?:\S+ ){0,3}?WhatsApp\S*(?: \S+){0,2}? (?:with|mit|con|com|avec|met|med|dengan|z|s|cu|\u0441|\u0437) (.+)",
        r"(.+) ile WhatsApp Sohbeti",
        r"(.+) के साथ WhatsApp चैट",
        r"[與与](.+?)的 ?WhatsApp.*",
        r"(.+?) ?(?:との|님과의) ?WhatsApp.*",
    )
]


class ChatFile(NamedTuple):
    """`title` is the chat's name if WhatsApp put it in a file's name. `stem` is the name that the file has anyway."""

    lines: list[str]
    frame: Frame
    title: str | None
    stem: str


def is_chat(path: Path, head: bytes) -> bool:
    if not _is_zip(head):
        return _frame(head) is not None
    try:
        with zipfile.ZipFile(path) as archive:
            return bool(_chats_in(archive, path))
    except _ZIP_FAULTS:
        return False


def open_chats(path: Path) -> Iterator[ChatFile]:
    with path.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
    if not _is_zip(head):
        frame = _frame(head)
        if frame is None:
            raise aura.InputError("it does not start as a WhatsApp chat does")
        _check_size(path.stat().st_size)
        title = _title(path.absolute().parent.name if path.stem == _IOS_FILE else path.stem)
        yield ChatFile(_lines(open_text(path)), frame, title, _stem(path))
        return
    try:
        with zipfile.ZipFile(path) as archive:
            chats = _chats_in(archive, path)
            _check_size(sum(member.file_size for member, _ in chats))
            for member, frame in chats:
                inner = PurePosixPath(member.filename)
                title = _title(inner.stem) or _title(inner.parent.name) or _title(path.stem)
                yield ChatFile(_lines(as_text(archive.open(member))), frame, title, _stem(path))
    except _ZIP_FAULTS:
        raise aura.InputError("the zip is damaged; export the chat again") from None


def _chats_in(archive: zipfile.ZipFile, path: Path) -> list[tuple[zipfile.ZipInfo, Frame]]:
    """An attachment can be a chat too, so the files that WhatsApp itself would have named are tried first."""
    ranks: dict[int, list[zipfile.ZipInfo]] = {}
    for member in archive.infolist():
        name = PurePosixPath(member.filename)
        if name.suffix.lower() == ".txt" and not name.name.startswith("._"):
            rank = 0 if name.stem in (_IOS_FILE, _stem(path)) else 1 if _title(name.stem) else 2
            ranks.setdefault(rank, []).append(member)
    for _, members in sorted(ranks.items()):
        chats = []
        for member in members:
            with archive.open(member) as stream:
                if frame := _frame(stream.read(HEAD_BYTES)):
                    chats.append((member, frame))
        if chats:
            return chats
    return []


def _is_zip(head: bytes) -> bool:
    return head.startswith(b"PK\x03\x04")


def _frame(head: bytes) -> Frame | None:
    return frame_of([line for line in head_text(head).split("\n") if line.strip()][: _MOST_LINES_ABOVE + 1])


def _check_size(size: int) -> None:
    if size > _LARGEST_CHAT:
        raise aura.InputError(f"the chat is over {_LARGEST_CHAT // 2**20} MiB of text; split it into smaller files")


def _lines(stream: TextIO) -> list[str]:
    with stream:
        return [mend(line.removesuffix("\n")) for line in stream]


def _stem(path: Path) -> str:
    return "" if path.stem == _IOS_FILE else _tidy(path.stem).strip("_")


def _title(stem: str) -> str | None:
    name = _tidy(stem if " " in stem else stem.replace("_", " "))
    return next((found[1].strip() for title in _TITLES if (found := title.fullmatch(name))), None)


def _tidy(stem: str) -> str:
    return _COPY.sub("", " ".join(unicodedata.normalize("NFC", visible(mend(stem))).split()))
