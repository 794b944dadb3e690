"""Checking the audit log, and proving things about it to others."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

import msgspec
from msgspec import Struct

from aura import _native
from aura._api import wire


class Verification(Struct, frozen=True, kw_only=True):
    """`problem` names the first fault. `uncovered` counts the rows that the checkpoint, if any, does not pin."""

    ok: bool
    rows: int
    traces: int
    uncovered: int
    problem: str | None


class DailyRoot(Struct, frozen=True, kw_only=True):
    """The Merkle root over the first `size` rows, which reach to the end of `date`, and the same as a checkpoint."""

    date: date
    size: int
    root: str
    checkpoint: str


class Audit:
    """`engine.audit`. All but `verify` and `roots` raise `AuditError` if the log does not verify."""

    def __init__(self, _core: _native.Engine) -> None:
        self._core = _core

    def verify(self, checkpoint: str | None = None) -> Verification:
        """Checks the log, and the traces, budget and daily roots against it.

        Only a checkpoint that was kept elsewhere can show that the log was cut short, rewritten or rolled back.
        """
        return msgspec.json.decode(self._core.verify_audit(wire.optional_text(checkpoint)), type=Verification)

    def checkpoint(self) -> str:
        """Three lines of text that pin the log as it stands. They hold no content; keep them off the device."""
        return msgspec.json.decode(self._core.checkpoint(), type=str)

    def roots(self, *, now: datetime | None = None) -> list[DailyRoot]:
        """The daily roots, oldest first, after sealing any day that is due."""
        return msgspec.json.decode(self._core.roots(wire.millis(now)), type=list[DailyRoot])

    def prove(
        self, trace_id: str, *, checkpoint: str | None = None, with_trace: bool = False, now: datetime | None = None
    ) -> dict[str, Any]:
        """Proves that a trace's digest is in the log at `checkpoint`, or as it stands.

        `with_trace` adds the unredacted trace, so that the proof vouches for its content too.
        """
        proof = self._core.prove(wire.text(trace_id), wire.optional_text(checkpoint), with_trace, wire.millis(now))
        return msgspec.json.decode(proof, type=dict[str, Any])

    def prove_consistency(self, checkpoint: str) -> dict[str, Any]:
        """Proves that the log has only grown since `checkpoint`."""
        return msgspec.json.decode(self._core.prove_consistency(wire.text(checkpoint)), type=dict[str, Any])

    def prune(self, checkpoint: str, *, now: datetime | None = None) -> int:
        """Deletes the rows behind `checkpoint`, up to the first that a kept trace needs. Returns how many."""
        return int(self._core.prune(wire.text(checkpoint), wire.millis(now)))


def check_proof(proof: Mapping[str, Any], checkpoint: str | None = None) -> bool:
    """Checks a proof, with no store and no key. Without a checkpoint that you trust, it only agrees with itself."""
    return _native.check_proof(wire.encode(proof), wire.optional_text(checkpoint))
