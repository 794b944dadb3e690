"""How long each agent's last calls took. It is a plain file in the home, so that a tick commits nothing for it."""

import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

FILE = "plugins-latency.json"
_KEPT_CALLS = 200
_SAVE_EVERY_S = 60.0


def read(home: Path) -> dict[str, list[float]]:
    """Seconds by agent, oldest first. Nothing depends on them, so a file that is torn or missing counts as empty."""
    try:
        return msgspec.json.decode((home / FILE).read_bytes(), type=dict[str, list[float]])
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return {}


class Recorder:
    """Gathers the times of calls, and adds them to the file in `home`. With no home it keeps nothing."""

    def __init__(self, agents: Iterable[str], home: Path | None) -> None:
        self._home = home
        self.unsaved = {name: deque[float](maxlen=_KEPT_CALLS) for name in agents}
        self._save_at = time.monotonic() + _SAVE_EVERY_S

    def save_if_due(self) -> None:
        if time.monotonic() >= self._save_at:
            self.save()

    def save(self) -> None:
        self._save_at = time.monotonic() + _SAVE_EVERY_S
        if self._home is None or not any(self.unsaved.values()):
            return
        kept = read(self._home)
        for name, seconds in self.unsaved.items():
            kept[name] = [*kept.get(name, ()), *(round(each, 6) for each in seconds.copy())][-_KEPT_CALLS:]
            seconds.clear()
        with suppress(OSError):
            (self._home / FILE).touch(0o600)
            (self._home / FILE).write_bytes(msgspec.json.encode(kept))
