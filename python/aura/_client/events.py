"""Tells the host's listeners what the engine has committed."""

import logging
from collections.abc import Callable, Iterable

from aura._api.blame import describe
from aura._api.types import Event

_log = logging.getLogger("aura")


class Listeners:
    def __init__(self) -> None:
        self._callbacks: list[Callable[[Event], object]] = []

    def add(self, callback: Callable[[Event], object]) -> None:
        self._callbacks = [*self._callbacks, callback]  # a new list, since another thread may be reading the old

    def tell(self, events: Iterable[Event]) -> None:
        for event in events:
            if event.name == "trace_quarantined" and not self._callbacks:
                _log.warning("%(trace_id)s was quarantined: it fails %(keyword)s at '%(path)s'", event.data)
            if event.name == "model_failed":
                _log.warning("Aura goes on without its model: %(error)s", event.data)
            for callback in self._callbacks:
                try:
                    callback(event)
                except Exception as error:  # the commit stands, so the caller must still get its result
                    _log.error("An on_event callback failed: %s", describe(error))
