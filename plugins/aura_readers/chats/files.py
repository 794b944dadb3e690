"""Finds a chat's text and its name, in a text file or among the files that a phone shares with it."""

import io
import re
import unicodedata
from collections.abc import Iterator, Sequence

import aura
from aura.readers import head_of, head_text, open_text
from aura_readers.chats.stamps import Frame, frame_of, visible
from aura_readers.records import well_formed

LONGEST_MESSAGE = 2**20  # WhatsApp allows 65,536 characters
TOO_LONG = f"the message is longer than {LONGEST_MESSAGE:,} characters"

_BLOCK = 2**16
_MOST_LINES_ABOVE = 10
_MOST_CANDIDATES = 8
_IOS_NAME = "_chat"
_EXTENSION = re.compile(r"\.(?:txt|zip)$", re.IGNORECASE)
_CLUTTER = re.compile(r"\.|__MACOSX$")
_ATTACHMENT = re.compile(r"0\d{3,7}-|[A-Z]{3,5}-\d{8}-WA\d")
_MENTIONS = ("{} (", "{}>", "{} <")
_COPY = re.compile(r"(?: ?\(\d\d?\)| - Copy| copy)+$")
_TITLES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"WhatsApp Chat - (.+)",
        r"(?:\S+ ){0,3}?WhatsApp\S*(?: \S+){0,2}? (?:with|mit|con|com|avec|met|med|dengan|z|s|cu|với|\u0441|\u0437)"
        r"(?: контактом| uživatelem)? (.+)",
        r"(.+) ile WhatsApp Sohbeti",
        r"(.+) के साथ WhatsApp चैट",
        r"[與与](.+?)的 ?WhatsApp.*",
        r"(.+?) ?(?:との|님과의) ?WhatsApp.*",
    )
]


def frame_in(head: bytes) -> Frame | None:
    lines = [line for line in head_text(head).split("\n", 1000) if line.strip()]
    return frame_of(lines[: _MOST_LINES_ABOVE + 1])


def chat_in(folder: aura.File) -> aura.File | None:
    """The chat, if this folder or zip is the export of one. All else in it is attached, even another chat."""
    entries = [entry for entry in folder.iterdir() if not _CLUTTER.match(entry.name)]
    texts = [entry for entry in entries if entry.name.lower().endswith(".txt") and not entry.is_dir()]
    own = [text for text in texts if _stem(text) == _IOS_NAME]
    own = own or [text for text in texts if _stem(text) == _stem(folder) and "whatsapp" in text.name.lower()]
    own = own or [text for text in texts if _title(_stem(text))]
    if len(own) == 1 and _title(_stem(folder)):
        return own[0] if frame_in(head_of(own[0])) else None
    # It may be a folder of the person's own, with other exports in it.
    candidates = own or (texts if len(entries) > 1 else [])
    chats = (text for text in candidates if len(candidates) <= _MOST_CANDIDATES and frame_in(head_of(text)))
    return next((chat for chat in chats if _attaches(chat, entries)), None)


def _attaches(chat: aura.File, entries: Sequence[aura.File]) -> bool:
    others = {entry.name for entry in entries if entry is not chat and not _ATTACHMENT.match(entry.name)}
    for line in lines_of(chat) if others else ():
        if "(" in line or "<" in line:
            others = {name for name in others if not any(mark.format(name) in line for mark in _MENTIONS)}
    return not others


def lines_of(file: aura.File) -> Iterator[str]:
    """With their line ends. A line that is too long comes in pieces."""
    with open_text(file, newline="") as stream:
        while block := stream.read(_BLOCK):
            begun = len(block) - 1 - max(block.rfind("\n"), block.rfind("\r"))
            block += stream.readline(LONGEST_MESSAGE + 1 - begun)
            yield from io.StringIO(block, newline="")


def title_of(file: aura.File) -> str | None:
    """The chat's name, if WhatsApp put it in the name of the file or of its zip."""
    return _title(_stem(file.parent) if _stem(file) == _IOS_NAME else _stem(file))


def name_of(file: aura.File) -> str:
    """The name that the person gave the file, if any."""
    if _stem(file) == _IOS_NAME:
        return _stem(file.parent) if file.parent.name.lower().endswith(".zip") else ""
    return _stem(file)


def _stem(file: aura.File) -> str:
    return _tidy(_EXTENSION.sub("", file.name))


def _title(stem: str) -> str | None:
    name = _tidy(stem if " " in stem else stem.replace("_", " "))
    return next((found[1].strip() for title in _TITLES if (found := title.fullmatch(name))), None)


def _tidy(stem: str) -> str:
    return _COPY.sub("", " ".join(unicodedata.normalize("NFC", visible(well_formed(stem))).split()))
