"""The messages that the emergency recogniser is trained and measured on."""

import csv
import gzip
import json
from pathlib import Path
from typing import NamedTuple

_HERE = Path(__file__).parent


class Message(NamedTuple):
    text: str
    subject: str = ""
    is_emergency: bool = False


def labelled(name: str) -> list[Message]:
    """The messages of `tuning`, `set-aside`, `unfamiliar` or `confirming`."""
    rows = map(json.loads, (_HERE / f"{name}.jsonl").read_text("utf-8").splitlines())
    return [_message(row["text"], is_emergency=row["emergency"]) for row in rows]


def written() -> list[Message]:
    return [
        _message(line.replace("\\n", "\n"), is_emergency=name == "emergencies")
        for name in ("emergencies", "look-alikes")
        for line in (_HERE / f"training-{name}.txt").read_text("utf-8").splitlines()
        if not line.startswith("#")
    ]


def public(data: Path) -> list[Message]:
    """The distinct SMS and mail sentences of the public data sets, all taken to be no emergency."""
    with (data / "india-sms-spam.csv").open(encoding="utf-8", newline="") as file:
        texts = [row["Msg"] for row in csv.DictReader(file)]
    lines = (data / "email-intent.tsv").read_text("utf-8").rstrip("\n").split("\n")
    return [Message(text) for text in dict.fromkeys([*texts, *(line.split("\t", 1)[1] for line in lines)])]


def received(lives: Path) -> list[Message]:
    """The distinct mail and chat that real people received, all taken to be no emergency. Never train on them."""
    messages = (
        Message(event.get("text", ""), event.get("subject", ""))
        for folder in ("mail", "chat")
        for path in sorted((lives / folder).glob("*.json.gz"))
        for event in json.loads(gzip.decompress(path.read_bytes()))["events"]
        if not event.get("outgoing")
    )
    return list(dict.fromkeys(messages))


def _message(text: str, *, is_emergency: bool) -> Message:
    """A mail starts with its subject."""
    head, _, body = text.partition("\n")
    subject = head.removeprefix("Subject: ")
    return Message(text, "", is_emergency) if subject == head else Message(body, subject, is_emergency)
