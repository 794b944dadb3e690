"""Reads a folder of real inboxes and chats, which docs/agents/figures.md describes."""

import gzip
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

FOLDERS = ("mail", "chat")


class Life(Struct):
    """One person's messages, and when they answered each that they did, by its id. A chat's is named CHANNEL-MEMBER."""

    tz: str
    names: str
    events: list[dict[str, Any]]
    answers: dict[str, datetime]
    name: str = ""

    @property
    def channel(self) -> str:
        return self.name.partition("-")[0]


def load(lives: Path, folder: str) -> list[Life]:
    paths = sorted((lives / folder).glob("*.json.gz"))
    if not paths:
        raise FileNotFoundError(f"{lives / folder} has no .json.gz files")
    found = [msgspec.json.decode(gzip.decompress(path.read_bytes()), type=Life) for path in paths]
    for life, path in zip(found, paths, strict=True):
        life.name = path.name.removesuffix(".json.gz")
    return found
