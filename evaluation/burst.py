"""What the demo's burst of 47 messages costs: checked, labelled, summarised and committed."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from importlib.resources import files
from pathlib import Path
from statistics import median

import aura
from evaluation.bare_commit import KEY, bare_commits
from evaluation.figure import Figure

_ROUNDS = 200
_COMMITS_A_ROUND = 10
_START = datetime(2026, 5, 7, 7, tzinfo=UTC)


def figures(data: Path) -> Iterator[Figure]:
    """Turn about, so that a disk or CPU that slows down slows both."""
    own_s, bare_s = [], []
    with (
        tempfile.TemporaryDirectory() as folder,
        bare_commits(Path(folder)) as commit,
        aura.Engine.open(Path(folder, "home"), key=KEY, tz="UTC") as engine,
    ):
        for serial in range(_ROUNDS):
            messages = burst(serial)
            bare_s += [_seconds(commit) for _ in range(_COMMITS_A_ROUND)]
            own_s.append(_seconds(partial(engine.ingest, messages, now=messages[-1].ts)))
    yield Figure(name="Bare commits for a burst of 47 messages", value=median(own_s) / median(bare_s), at_most=10)


def burst(serial: int) -> list[aura.Notification]:
    """Each begins two hours after the one before."""
    lines = (files("aura") / "demo" / "quiet-group-chat.jsonl").read_text("utf-8").splitlines()
    chat = [event for event in map(json.loads, lines) if event["type"] == "notification"]
    return [
        aura.Notification(
            ts=_START + timedelta(hours=2 * serial, seconds=10 * place),
            **{field: event[field] for field in ("app", "channel", "sender", "text")},
        )
        for place, event in enumerate(chat)
    ]


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
