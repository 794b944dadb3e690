"""Asks a trainable agent for its examples. It is the same in the host and in a worker."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, SupportsFloat, cast

from aura._agents.remote import AnyAgent, Remote
from aura._agents.turns import AgentSnapshot
from aura._api import wire
from aura._api.blame import describe
from aura._api.context import Changes, is_from_store
from aura._api.contract import Example
from aura._api.errors import AgentError, InputError
from aura._api.signals import Signal
from aura._client import native

CALL = "_examples"  # what a worker is asked in a tool's place. No tool's name begins so
MOST_SIGNALS = 20_000

_MOST_YIELDED = 100_000  # a generator may never end


class _PacedSignals(list[Signal]):
    """A list that calls `pause` as it is gone through, since an agent in this process shares the interpreter."""

    def __init__(self, signals: Sequence[Signal], pause: Callable[[], None]) -> None:
        super().__init__(signals)
        self._pause = pause

    def __iter__(self) -> Iterator[Signal]:
        return paced(super().__iter__(), self._pause)


def paced(signals: Iterable[Signal], pause: Callable[[], None]) -> Iterator[Signal]:
    for signal in signals:
        pause()
        yield signal


def gather(
    agent: AnyAgent, signals: Sequence[Signal], snapshot: AgentSnapshot, pause: Callable[[], None] | None = None
) -> dict[str, Any]:
    """Its `examples` and its `general` ones, as the engine takes them. What the agent writes is dropped."""
    if isinstance(agent, Remote):
        sent = agent.call_aside(CALL, signals, snapshot)
        if not isinstance(sent, dict):
            raise AgentError(f"{agent.manifest.name}'s worker sent no examples")
        return {part: sent.get(part) for part in ("examples", "general")}
    manifest, trainable = agent.manifest, agent.manifest.trainable
    labels, methods = list(trainable.labels if trainable else ()), cast(Any, agent)
    try:
        ctx = snapshot.context(manifest, Changes(), None, None)
        drawn = methods.examples(_PacedSignals(signals, pause) if pause else signals, ctx) if signals else ()
        own = encoded(islice(drawn, _MOST_YIELDED), labels, is_dated=True)
        general = encoded(islice(methods.general_examples(), _MOST_YIELDED), labels, is_dated=False)
    except (Exception, SystemExit) as error:
        if is_from_store(error):
            raise
        raise AgentError(f"{manifest.name} could not give its examples: {describe(error)}") from error
    # The engine uses no more than this, and it fits in a worker's reply.
    newest = sorted(own, key=lambda example: example["ts"].timestamp())[-native.MOST_EXAMPLES :]
    return {"examples": newest, "general": general}


def encoded(examples: Iterable[object], labels: Sequence[str], *, is_dated: bool) -> list[dict[str, Any]]:
    """Checks examples, and gives each with a chance or None for each label in turn."""
    checked = []
    for example in examples:
        if not isinstance(example, Example):
            raise InputError(f"expected an aura.Example, not {type(example).__name__}")
        if not isinstance(example.labels, Mapping):
            raise InputError("an example's `labels` must be a mapping from each label to True, False or a chance")
        if example.labels.keys() - labels:
            raise InputError(f"an example has a label that is not one of {', '.join(labels)}")
        ts = wire.aware(cast(datetime, example.ts), "ts") if is_dated else None
        chances = [_chance(label, example.labels[label]) if label in example.labels else None for label in labels]
        text, signal_id = (
            wire.text(example.text).strip()[: native.MOST_EXAMPLE_CHARS],
            wire.optional_text(example.signal_id),
        )
        sender = wire.optional_text(example.sender)
        checked.append({"text": text, "chances": chances, "ts": ts, "signal_id": signal_id, "sender": sender})
    return checked


def _chance(label: str, value: object) -> float:
    if isinstance(value, SupportsFloat) and 0 <= float(value) <= 1:
        return float(value)
    raise InputError(f"an example's {label} is not True or False, and not from 0 to 1; leave out what is not known")
