"""The native module's functions and constants that need no open store."""

from collections.abc import Mapping
from typing import Any

import msgspec

from aura._api import wire
from aura._api.types import Candidate
from aura._client.messages import Turn
from aura._native import (
    LISTENING_LIMIT_MS,
    MOST_EXAMPLE_CHARS,
    MOST_EXAMPLES,
    STORE_FILE,
    agent_in_words,
    bench_model,
    check_backup,
    check_model,
    check_model_source,
    convert_model,
    is_reserved_name,
    reason_in_words,
    set_aside,
    train_adapter,
    validate_trace,
    wipe,
    zone_name,
)
from aura._native import check_candidate as _check_candidate
from aura._native import check_proof as _check_proof
from aura._native import check_turn as _check_turn
from aura._native import describe_settings as _describe_settings

__all__ = [
    "LISTENING_LIMIT_MS",
    "MOST_EXAMPLES",
    "MOST_EXAMPLE_CHARS",
    "STORE_FILE",
    "agent_in_words",
    "bench_model",
    "check_backup",
    "check_candidate",
    "check_model",
    "check_model_source",
    "check_proof",
    "check_turn",
    "convert_model",
    "describe_settings",
    "is_reserved_name",
    "reason_in_words",
    "set_aside",
    "train_adapter",
    "validate_trace",
    "wipe",
    "zone_name",
]


def check_candidate(candidate: Candidate) -> None:
    _check_candidate(wire.encode(candidate))


def describe_settings() -> tuple[list[dict[str, str]], dict[str, Any]]:
    """The `key`, `values` and `meaning` of each of the engine's settings, and the defaults of those that have one."""
    return msgspec.json.decode(_describe_settings(), type=tuple[list[dict[str, str]], dict[str, Any]])


def check_turn(turn: Turn) -> list[str]:
    """Refuses what a commit would, and returns the candidates' kinds."""
    return _check_turn(wire.encode(turn))


def check_proof(proof: Mapping[str, Any], checkpoint: str | None = None) -> bool:
    """Checks a proof, with no store and no key. Without a checkpoint that you trust, it only agrees with itself."""
    return _check_proof(wire.encode(proof), wire.optional_text(checkpoint))
