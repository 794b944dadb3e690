"""Reads checkpoints and proofs, however an editor or a shell has saved them. The engine judges their content."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import msgspec

from aura._api.errors import InputError

_LARGEST_BYTES = 64 * 1024 * 1024


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Blames bad input on the file."""
    if not path:  # an unset shell variable must not skip a check
        raise InputError("a file's name is empty")
    try:
        yield
    except InputError as error:
        raise InputError(f"{'standard input' if path == '-' else path}: {error}") from None


@contextmanager
def checkpoint_in(path: str | None) -> Iterator[str | None]:
    """The three lines, from a file that holds them plain or as `--json` printed them."""
    if path is None:
        yield None
        return
    with naming(path):
        text = _text_of(path)
        fields = _object_in(text) or {}
        if "proves" in fields:  # it carries a checkpoint, but must not vouch for itself
            raise InputError("it is a proof; give a checkpoint that `aura audit checkpoint` printed")
        yield lines if isinstance(lines := fields.get("checkpoint"), str) else text


def proof_in(path: str) -> dict[str, Any]:
    proof = _object_in(_text_of(path))
    if proof is None or "proves" not in proof:
        raise InputError("expected a proof: the line of JSON that `aura audit prove` prints")
    return proof


def _text_of(path: str) -> str:
    with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as file:
        content = file.read(_LARGEST_BYTES + 1)
    if len(content) > _LARGEST_BYTES:
        raise InputError("it is too large to be a checkpoint or a proof")
    return content.decode(json.detect_encoding(content), "replace")


def _object_in(text: str) -> dict[str, Any] | None:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return None
