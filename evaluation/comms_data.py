"""The labelled messages that the comms classifier is trained and measured on."""

import csv
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

EXAMPLES = Path(__file__).parent / "comms_examples"

_LONGEST_LABELLED_CHAT = 130
_SAMPLES_PER_PATTERN = 30
_CHOICE = re.compile(r"\{(.*?)\}")
_RECORD = re.compile(r"\botp\b|\b(?:verification|login) code\b|\byour order (?:will|has|is)\b", re.I)
_SALES_TALK = re.compile(r"[$%]|\b(?:free|offers?|save|win|click|subscri\w+|loans?|cash)\b", re.I)


@dataclass(frozen=True)
class Example:
    """`asks` and `kind` are None where the source does not tell. The kind of a person's message is PERSONAL."""

    source: Literal["mail", "chat", "promotion", "alert", "written", "pattern"]
    text: str
    asks: bool | None
    kind: str | None


def load(data: Path) -> list[Example]:
    return [*_mail(data), *_sms(data), *_bank_alerts(data), *own_examples()]


def own_examples() -> list[Example]:
    return [*_written(), *_patterns()]


def _mail(data: Path) -> Iterator[Example]:
    for line in (data / "email-intent.tsv").read_text("utf-8").rstrip("\n").split("\n"):
        label, text = line.split("\t", 1)
        # Some of these sentences are from advertisements, and nothing marks them.
        is_doubtful = label == "No" and _SALES_TALK.search(text)
        yield Example("mail", text, label == "Yes", None if is_doubtful else "PERSONAL")


def _sms(data: Path) -> Iterator[Example]:
    requests = {int(row) for line in _lines("chat-requests") for row in line.split()}
    seen = {""}
    with (data / "india-sms-spam.csv").open(encoding="utf-8", newline="") as file:
        for number, row in enumerate(csv.DictReader(file), 1):
            # The file's other characters are garbled, and nearly all in `ham`, which would give the label away.
            text = " ".join(row["Msg"].encode("ascii", "ignore").decode().split())
            if row["Label"] == "spam" and _RECORD.search(text):
                yield Example("alert", text, None, "TRANSACTIONAL")
            elif row["Label"] == "spam":
                yield Example("promotion", text, None, "SPAM")
            elif text.lower() not in seen:
                seen.add(text.lower())
                asks = number in requests if len(text) <= _LONGEST_LABELLED_CHAT else None
                yield Example("chat", text, asks, "PERSONAL")


def _bank_alerts(data: Path) -> Iterator[Example]:
    for row in map(json.loads, (data / "bank-sms.jsonl").read_text("utf-8").splitlines()):
        if row["is_transaction"]:
            yield Example("alert", row["body"], None, "TRANSACTIONAL")


def _written() -> Iterator[Example]:
    for name in ("actionable", "social"):
        yield from (Example("written", text, name == "actionable", "PERSONAL") for text in _lines(name))
    for name in ("spam", "transactional", "broadcast"):
        yield from (Example("written", text, None, name.upper()) for text in _lines(name))


def _patterns() -> Iterator[Example]:
    chance = random.Random(0)
    for line in _lines("patterns"):
        label, pattern = line.split(" ", 1)
        for _ in range(_SAMPLES_PER_PATTERN):
            text = _CHOICE.sub(lambda choice: chance.choice(choice[1].split("|")), pattern)
            yield Example("pattern", text, label == "ACTIONABLE", "PERSONAL")


def _lines(name: str) -> list[str]:
    return [line for line in (EXAMPLES / f"{name}.txt").read_text("utf-8").splitlines() if not line.startswith("#")]
