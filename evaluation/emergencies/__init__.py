"""Measures the emergency recogniser on messages that it was not trained on, beside a short list of words."""

import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from aura_agents.comms.emergencies import recognise
from evaluation.emergencies.messages import Message, labelled, real
from evaluation.figure import Figure

_KEYWORDS = re.compile(
    r"\b(?:emergency|ambulance|hospital|accident|fire|police|help|sos|bleeding|collapsed|unconscious|breathing"
    r"|heart attack|call me|bachao|aag|khoon|behosh)\b",
    re.I,
)


def figures(data: Path) -> Iterator[Figure]:
    ordinary, set_aside = real(data, set_aside=True), labelled("set-aside")
    emergencies = [message for message in set_aside if message.is_emergency]
    look_alikes = [message for message in set_aside if not message.is_emergency]
    yield _rate("Emergencies recognised, % of", emergencies, 100, at_least=90)
    yield _rate("Look-alikes taken for one, % of", look_alikes, 100, at_most=5)
    yield _rate("Real messages taken for one, in 2,000 of", ordinary, 2000, at_most=1)
    yield Figure(name="Median time for a real message, µs", value=median(map(_microseconds, ordinary)))


def _rate(
    name: str, messages: Sequence[Message], per: int, at_least: float | None = None, at_most: float | None = None
) -> Figure:
    return Figure(
        name=f"{name} {len(messages):,}",
        value=per * sum(recognise(one.text, one.subject) is not None for one in messages) / len(messages),
        baseline=per * sum(bool(_KEYWORDS.search(f"{one.subject} {one.text}")) for one in messages) / len(messages),
        baseline_name="18 keywords",
        at_least=at_least,
        at_most=at_most,
    )


def _microseconds(message: Message) -> float:
    start = time.process_time_ns()
    recognise(message.text, message.subject)
    return (time.process_time_ns() - start) / 1000
