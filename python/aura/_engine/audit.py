"""Checking the audit log, and proving things about it to others."""

from datetime import datetime
from typing import Any

from aura._api.records import DailyRoot, Verification
from aura._client.client import Client


class Audit:
    """`engine.audit`. All but `verify` and `roots` raise `AuditError` if the log does not verify."""

    def __init__(self, _client: Client) -> None:
        self._client = _client

    def verify(self, checkpoint: str | None = None) -> Verification:
        """Checks the log, and the traces, budget and daily roots against it.

        Only a checkpoint that was kept elsewhere can show that the log was cut short, rewritten or rolled back.
        """
        return self._client.verify_audit(checkpoint)

    def checkpoint(self) -> str:
        """Three lines of text that pin the log as it stands. They hold no content; keep them off the device."""
        return self._client.checkpoint()

    def roots(self, *, now: datetime | None = None) -> list[DailyRoot]:
        """The daily roots, oldest first, after sealing any day that is due."""
        return self._client.roots(now)

    def prove(
        self, trace_id: str, *, checkpoint: str | None = None, with_trace: bool = False, now: datetime | None = None
    ) -> dict[str, Any]:
        """Proves that a trace's digest is in the log at `checkpoint`, or as it stands.

        `with_trace` adds the unredacted trace, so that the proof vouches for its content too.
        """
        return self._client.prove(trace_id, checkpoint, with_trace, now)

    def prove_consistency(self, checkpoint: str) -> dict[str, Any]:
        """Proves that the log has only grown since `checkpoint`."""
        return self._client.prove_consistency(checkpoint)

    def prune(self, checkpoint: str, *, now: datetime | None = None) -> int:
        """Deletes the rows behind `checkpoint`, up to the first that a kept trace needs. Returns how many."""
        return self._client.prune(checkpoint, now)
