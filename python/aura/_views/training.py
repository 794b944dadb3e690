"""Training, in words."""

from msgspec import Struct

from aura._api.training import KeptExample, Trained, TrainingStatus
from aura._views.words import counted

ENOUGH = "10 for which a label holds and 10 for which it does not, with 5 of each in the newer half"

_OUTCOMES = {
    "better": "The new adapter is better, and is in use.",
    "not_better": "The new adapter was no better on your latest messages, so nothing changed.",
    "worse_in_general": "The new adapter was worse on the general set, so nothing changed.",
    "too_few": f"There were too few examples. It takes {ENOUGH}.",
    "nothing_new": "There was too little new to learn from.",
    "stopped": "It was stopped, so nothing changed.",
    "over_budget": "It did not fit the cycle's budget, so nothing changed. `aura model train` has no such limit.",
    "put_off": "It was put off, so nothing changed.",
    "overtaken": "Something was erased or changed meanwhile, so the new adapter was dropped.",
}
_PUT_OFF = {
    "care_cooloff": "the cool-off is over",
    "eco_deferred": "Eco is off",
    "e_max": "tomorrow, since half of today's energy is spent",
}


class Training(Struct, frozen=True):
    """One trainable agent. `note` says what is next, or else how its last training ended."""

    status: TrainingStatus
    state: str
    note: str | None


def training_of(status: TrainingStatus) -> Training:
    last = f"Last training, {status.last.ts:%Y-%m-%d}: {outcome_of(status.last)}" if status.last else None
    return Training(status, state_of(status), next_of(status) or last)


def outcome_of(trained: Trained) -> str:
    return _OUTCOMES[trained.reason]


def scores_of(trained: Trained) -> dict[str, str]:
    """Empty if it did not get as far as scoring."""
    rows = {
        f"Your latest {trained.held_out:,}": (trained.score, trained.score_before),
        "The general set": (trained.general, trained.general_before),
    }
    return {
        name: f"{score:.2f}, against {'0.50 by guessing' if before is None else f'{before:.2f} before'}"
        for name, (score, before) in rows.items()
        if score is not None
    }


def state_of(status: TrainingStatus) -> str:
    if not status.adapters:
        return "No personal adapter yet."
    newest = status.adapters[0]
    unused = "no longer fits the model or the agent, and is not used" if status.has_model else "waits for its model"
    state = "is in use" if status.is_adapted else unused
    examples = counted(newest.examples, "example")
    return f"A personal adapter {state}. It was trained on {newest.ts:%Y-%m-%d} with {examples}."


def next_of(status: TrainingStatus) -> str | None:
    if status.put_off:
        return f"Training is put off until {_PUT_OFF[status.put_off]}."
    return "Training is due, and begins when Aura is running and idle." if status.due else None


def labels_of(example: KeptExample) -> str:
    return ", ".join(label if holds else f"not {label}" for label, holds in example.labels.items())
