"""Measures the emergency recogniser on messages that it was not trained on, beside a short list of words."""

import re
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from zlib import crc32

from aura_agents.comms.emergencies import recognise
from aura_agents.comms.encoder import Opinion
from evaluation.emergencies.late import LATE, within
from evaluation.emergencies.messages import Message, labelled, received
from evaluation.figure import Figure

_KEYWORDS = re.compile(
    r"\b(?:emergency|ambulance|hospital|accident|fire|police|help|sos|bleeding|collapsed|unconscious|breathing"
    r"|heart attack|call me|bachao|aag|khoon|behosh)\b",
    re.I,
)


def figures(data: Path) -> Iterator[Figure]:
    """The real messages are measured too if a folder `lives` lies beside `data`."""
    lives = data.resolve().parent / "lives"
    return measure(lives if lives.is_dir() else None)


def measure(lives: Path | None, opinion: Opinion | None = None) -> Iterator[Figure]:
    rate = partial(_rate, opinion)
    set_aside, unfamiliar = labelled("set-aside"), labelled("unfamiliar")
    yield rate("Set-aside emergencies, % of", _those(set_aside, are_emergencies=True), 100, at_least=90)
    yield rate("Set-aside look-alikes, % of", _those(set_aside, are_emergencies=False), 100, at_most=5)
    yield rate("Unfamiliar emergencies, % of", _those(unfamiliar, are_emergencies=True), 100)
    yield rate("Unfamiliar look-alikes, % of", _those(unfamiliar, are_emergencies=False), 100)
    for where, layout in LATE.items():
        late = [within(layout, message) for message in set_aside]
        yield rate(f"Set-aside emergencies {where}, % of", _those(late, are_emergencies=True), 100)
        yield rate(f"Set-aside look-alikes {where}, % of", _those(late, are_emergencies=False), 100)
    confirming = labelled("confirming")
    yield rate("Confirming emergencies, % of", _those(confirming, are_emergencies=True), 100)
    yield rate("Confirming look-alikes, % of", _those(confirming, are_emergencies=False), 100)
    if lives is not None:
        real = received(lives)
        yield rate("Real messages, in 2,000 of", real, 2000, at_most=1)
        yield rate("The unread half, in 2,000 of", [message for message in real if _is_unread(message)], 2000)
        times = sorted(_microseconds(message, opinion) for message in real)
        yield Figure(name="Median time for a real message, µs", value=times[len(times) // 2])
        yield Figure(name="99th percentile, µs", value=times[len(times) * 99 // 100])


def _is_unread(message: Message) -> bool:
    """Whoever improves the recogniser may read its false alarms in the other half only."""
    return crc32(message.text.encode("utf-8", "replace")) % 2 == 1


def _those(messages: Sequence[Message], *, are_emergencies: bool) -> list[Message]:
    return [message for message in messages if message.is_emergency == are_emergencies]


def _rate(
    opinion: Opinion | None,
    name: str,
    messages: Sequence[Message],
    per: int,
    at_least: float | None = None,
    at_most: float | None = None,
) -> Figure:
    return Figure(
        name=f"{name} {len(messages):,}",
        value=per * sum(recognise(one.text, one.subject, opinion) is not None for one in messages) / len(messages),
        baseline=per * sum(bool(_KEYWORDS.search(f"{one.subject} {one.text}")) for one in messages) / len(messages),
        baseline_name="18 keywords",
        at_least=at_least,
        at_most=at_most,
    )


def _microseconds(message: Message, opinion: Opinion | None) -> float:
    start = time.process_time_ns()
    recognise(message.text, message.subject, opinion)
    return (time.process_time_ns() - start) / 1000
