"""Trains by itself in a live host, on a thread of its own, and only while the engine has nothing else to do."""

import logging
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from aura._api.errors import AgentError, AuraError, InputError
from aura._api.signals import Signal
from aura._client.client import Client
from aura._engine.training import Training

IDLE_S = 30.0
LOOK_EVERY_S = 60.0
ASK_EVERY_S = 1.0

_AFTER_FAILURE_S = 6 * 3600.0
_LIVE_WITHIN_S = 60.0
_WAIT_S = 0.1
_CLOSING_S = 10.0
_log = logging.getLogger("aura")


class _Closing(BaseException):
    """Ends the reading of files, which takes an `Exception` for a reader's fault."""


class _Stopped(BaseException):
    """The same, when the person has stopped the training."""


class TrainingCycle:
    def __init__(self, client: Client, training: Training) -> None:
        self._client = client
        self._training = training
        self._thread: threading.Thread | None = None
        self._is_ending = False
        self._failed_until = self._looked_at = 0.0

    def begin_if_idle(self, now: datetime | None) -> None:
        """It returns at once. A host with a clock of its own, such as a demo, is not live."""
        if now and abs(now.timestamp() - time.time()) > _LIVE_WITHIN_S:
            return
        clock = time.monotonic()
        is_time = clock >= max(self._looked_at + LOOK_EVERY_S, self._failed_until)
        if is_time and self._is_idle() and not (self._thread and self._thread.is_alive()):
            self._looked_at, self._is_ending = clock, False
            self._thread = threading.Thread(target=self._run, name="aura-training", daemon=True)
            self._thread.start()

    def end(self, *, wait: bool) -> None:
        """What was under way is still due the next time."""
        self._is_ending = True
        if wait and self._thread and self._thread is not threading.current_thread():
            self._thread.join(_CLOSING_S)

    def _run(self) -> None:
        try:
            with suppress(_Closing):
                self._train_what_is_due()
        except AuraError as error:
            self._fail(error)

    def _train_what_is_due(self) -> None:
        training, settings = self._training, self._client.settings()[0]
        if not (settings["model.embeddings"] or settings["model.path"]) or training._busy.locked():
            return
        if not (due := self._due()):
            return
        with training._under_way():
            training._progress = dict.fromkeys(due[:1], 0.0)
            history = self._read(settings["model.train_from"])
            for agent in due:
                try:
                    training._train(agent, history, self._give_way, None, is_cycle=True)
                except (AgentError, InputError) as error:  # the other agents still have their turn
                    self._fail(error)

    def _due(self) -> list[str]:
        return [own.agent for own in self._training.status() if own.due and not own.put_off]

    def _read(self, source: str | None) -> Iterable[Signal]:
        """A large mailbox takes minutes, so the reading heeds a stop, Eco and `model.train` as the training does."""
        asked_at = time.monotonic()

        def check(*_: object) -> None:
            nonlocal asked_at
            self._give_way()
            if self._training._stopping.is_set():
                raise _Stopped
            if time.monotonic() - asked_at >= ASK_EVERY_S:
                asked_at = time.monotonic()
                if not self._due():
                    raise _Closing

        try:
            return self._training._read([source] if source else [], None, None, check)
        except _Stopped:  # each agent's training then ends at once, and is no longer due
            return ()
        except InputError as error:  # the kept examples still count
            _log.warning("The training cycle could not read model.train_from: %s", error)
            return ()

    def _fail(self, error: AuraError) -> None:
        self._failed_until = time.monotonic() + _AFTER_FAILURE_S
        _log.warning("The training cycle failed: %s", error)

    def _give_way(self, *_: object) -> None:
        """Waits until the engine is idle. It is called for each event that is read or looked at, and each step."""
        time.sleep(0)  # hands over the interpreter, for which a decision would else wait 5 ms at each crossing
        while not (self._is_idle() or self._is_ending or self._training._stopping.is_set()):
            time.sleep(_WAIT_S)
        if self._is_ending:
            raise _Closing

    def _is_idle(self) -> bool:
        return time.monotonic() - self._client.wrote_at >= IDLE_S
