"""Trains an adapter from an author's own examples, outside any engine."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from aura._api import paths, wire
from aura._api.contract import Example
from aura._api.errors import InputError
from aura._client import native

_Path = str | os.PathLike[str]

_HOLDS_FROM = 0.5


def train_adapter(
    model: _Path,
    examples: Iterable[Example],
    out: _Path,
    *,
    labels: Mapping[str, str] | Sequence[str],
    instruction: str | None = None,
    start: _Path | None = None,
    epochs: int = 1,
    learning_rate: float = 0.002,
    progress: Callable[[int, int], object] | None = None,
) -> None:
    """Trains a LoRA adapter on `model`, an encoder's folder or a GGUF file, and writes it to `out`, a new folder.

    It is for `ctx.classify`, and `labels` are as a `Trainable`'s. With `instruction` it is for a language model's
    `ctx.score`, and `labels` are the answers, of which one holds for each example. `progress` hears the steps done and
    in all. An exception in it ends the training, and nothing is written.
    """
    from aura._agents.examples import encoded

    if isinstance(labels, str) or not isinstance(labels, Mapping | Sequence) or not labels:
        raise InputError("`labels` must be a mapping from each label to its words, or a list of labels")
    if wire.count(epochs) < 1:
        raise InputError("`epochs` must be at least 1")
    names = list(map(wire.text, labels))
    own = encoded(examples, names, is_dated=False)
    if own and not any(chance is not None for one in own for chance in one["chances"]):
        raise InputError("no example has a label, so there is nothing to learn")
    job = {
        "model": str(paths.whole(model, "model")),
        "out": str(paths.whole(out, "out")),
        "start": None if start is None else str(paths.whole(start, "start")),
        "labels": names,
        "statements": list(map(wire.text, labels.values())) if isinstance(labels, Mapping) else [],
        "options": {"epochs": epochs, "learning_rate": learning_rate},
    }
    if instruction is None:
        task: dict[str, Any] = {"classify": [{"text": one["text"], "chances": one["chances"]} for one in own]}
    else:
        task = {"score": {"instruction": wire.text(instruction), "texts": list(map(_answered, own))}}

    def step(done: int, total: int) -> None:
        if progress:
            progress(done, total)

    native.train_adapter(wire.encode(job | {"examples": task}), step)


def _answered(example: Mapping[str, Any]) -> tuple[str, int]:
    """Its text, and the place of its answer."""
    holding = [place for place, chance in enumerate(example["chances"]) if (chance or 0) >= _HOLDS_FROM]
    if len(holding) != 1:
        raise InputError(f"with an `instruction`, one label must hold for each example, and {len(holding)} do for one")
    return example["text"], holding[0]
