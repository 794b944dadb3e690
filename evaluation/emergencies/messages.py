"""The messages that the emergency recogniser is trained and measured on."""

import csv
import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

_HERE = Path(__file__).parent


class Message(NamedTuple):
    text: str
    subject: str = ""
    is_emergency: bool = False


def labelled(name: str) -> list[Message]:
    """The messages of `tuning` or `set-aside`. A mail among them starts with its subject."""
    messages = []
    for row in map(json.loads, (_HERE / f"{name}.jsonl").read_text("utf-8").splitlines()):
        head, _, body = row["text"].partition("\n")
        subject = head.removeprefix("Subject: ")
        text, subject = (row["text"], "") if subject == head else (body, subject)
        messages.append(Message(text, subject, row["emergency"]))
    return messages


def written() -> list[Message]:
    return [
        Message(line, "", name == "emergencies")
        for name in ("emergencies", "look-alikes")
        for line in (_HERE / f"training-{name}.txt").read_text("utf-8").splitlines()
        if not line.startswith("#")
    ]


def real(data: Path, *, set_aside: bool) -> list[Message]:
    """Half of the distinct real messages, all taken to be no emergency. A hash of the text picks the half."""
    distinct = dict.fromkeys([*_public(data), *_lives(data.resolve().parent / "lives")])
    return [message for message in distinct if crc32(message.text.encode("utf-8", "replace")) % 2 == set_aside]


def _public(data: Path) -> Iterator[Message]:
    with (data / "india-sms-spam.csv").open(encoding="utf-8", newline="") as file:
        yield from (Message(row["Msg"]) for row in csv.DictReader(file))
    for line in (data / "email-intent.tsv").read_text("utf-8").rstrip("\n").split("\n"):
        yield Message(line.split("\t", 1)[1])


def _lives(lives: Path) -> Iterator[Message]:
    for folder in ("mail", "chat"):
        for path in sorted((lives / folder).iterdir()):
            for event in json.loads(gzip.decompress(path.read_bytes()))["events"]:
                yield Message(event.get("text", ""), event.get("subject", ""))
