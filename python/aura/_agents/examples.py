"""Asks a trainable agent for its examples. It is the same in the host and in a worker."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, cast

from aura._agents.remote import AnyAgent, Remote
from aura._agents.turns import AgentSnapshot
from aura._api import wire
from aura._api.blame import describe
from aura._api.context import Changes, is_from_store
from aura._api.contract import Example
from aura._api.errors import AgentError, InputError
from aura._api.signals import Signal

CALL = "_examples"  # what a worker is asked in a tool's place. No tool's name begins so
MOST_SIGNALS = 20_000

_MOST_YIELDED = 100_000  # a generator may never end
# The engine uses no more than this, and it fits in a worker's reply.
_MOST_SENT = 4000
_MOST_CHARS = 1000


def gather(agent: AnyAgent, signals: Sequence[Signal], snapshot: AgentSnapshot) -> dict[str, Any]:
    """Its `examples` and its `general` ones, as the engine takes them. What the agent writes is dropped."""
    if isinstance(agent, Remote):
        sent = agent.call_tool(CALL, signals, snapshot)[0]
        if not isinstance(sent, dict):
            raise AgentError(f"{agent.manifest.name}'s worker sent no examples")
        return {part: sent.get(part) for part in ("examples", "general")}
    manifest, trainable = agent.manifest, agent.manifest.trainable
    labels, methods = list(trainable.labels if trainable else ()), cast(Any, agent)
    try:
        ctx = snapshot.context(manifest, Changes(), None, None)
        own = _checked(methods.examples(signals, ctx) if signals else (), labels, is_dated=True)
        general = _checked(methods.general_examples(), labels, is_dated=False)
    except (Exception, SystemExit) as error:
        if is_from_store(error):
            raise
        raise AgentError(f"{manifest.name} could not give its examples: {describe(error)}") from error
    return {"examples": sorted(own, key=lambda example: example["ts"].timestamp())[-_MOST_SENT:], "general": general}


def _checked(examples: Iterable[object], labels: Sequence[str], *, is_dated: bool) -> list[dict[str, Any]]:
    checked = []
    for example in islice(examples, _MOST_YIELDED):
        if not isinstance(example, Example):
            raise InputError(f"expected an aura.Example, not {type(example).__name__}")
        if example.labels.keys() - labels:
            raise InputError(f"an example has a label that is not one of {', '.join(labels)}")
        ts = wire.aware(cast(datetime, example.ts), "ts") if is_dated else None
        chances = [float(example.labels[label]) if label in example.labels else None for label in labels]
        text, signal_id = wire.text(example.text).strip()[:_MOST_CHARS], wire.optional_text(example.signal_id)
        sender = wire.optional_text(example.sender)
        checked.append({"text": text, "chances": chances, "ts": ts, "signal_id": signal_id, "sender": sender})
    return checked
