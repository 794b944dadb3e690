"""The host's end of one worker process. A thread does all that can block, so the caller can always give up."""

import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

import msgspec
from msgspec import Struct

from aura._agents.remote import Fault
from aura._agents.workers import messages
from aura._agents.workers.messages import LONGEST_FROM_WORKER, Answer, Done, Hello, Query, Raised
from aura._api.errors import AuraError

START_LIMIT_S = 20.0
_SECRETS = ("AURA_KEY", "AURA_BACKUP_KEY", "AURA_NEW_KEY", "AURA_TOKEN")
# A new interpreter. A fork would copy the key, and multiprocessing would import the host's __main__ and use pickle.
_PROGRAM = """import sys
module, limit_s, *sys.path[:] = sys.argv[1:]
del sys.argv[1:]
from aura._agents.workers.child import main
main(module, float(limit_s))"""
_FROM_WORKER = msgspec.json.Decoder(Query | Done | Raised)


class Launch(Struct, frozen=True):
    """How to start a plugin's workers. It is fixed once, so that a restart finds what the first start did."""

    module: str
    path: list[str]
    environment: dict[str, str]

    @classmethod
    def of(cls, module: str, key: bytes | None) -> "Launch":
        keys = [key.hex()] if key else []
        keys += [value.lower() for name in _SECRETS if len(value := os.environ.get(name, "").strip()) >= 22]
        environment = {
            name: value
            for name, value in os.environ.items()
            if name not in _SECRETS and not any(secret in value.lower() for secret in keys)
        }
        path = []
        for folder in (entry for entry in sys.path if isinstance(entry, str)):
            with suppress(OSError):  # the working folder may have been deleted
                path.append(str(Path(folder).absolute()))
        return cls(module, path, environment)


def can_start() -> bool:
    """In a frozen app, `sys.executable` is the host itself."""
    return bool(sys.executable) and not getattr(sys, "frozen", False)


class _Exchange(Struct, frozen=True):
    request: bytes
    longest: int
    answer: Callable[[Query], Answer]
    outcome: SimpleQueue[Done | Raised | AuraError]


class Process:
    """It starts in the background. For one caller at a time, but anyone may `end` it."""

    def __init__(self, launch: Launch) -> None:
        self._start_by = time.monotonic() + START_LIMIT_S
        self._ended_at = math.inf
        self._hello: Hello | None = None
        self._started = threading.Event()
        self._exchanges: SimpleQueue[_Exchange | None] = SimpleQueue()
        self._lock = threading.RLock()  # the collector may close an engine on any thread
        self._child: subprocess.Popen[bytes] | None = None
        self._fault: str | None = None
        # Linux ends a worker when the thread that started it ends, so this one lasts as long as the worker.
        threading.Thread(target=self._run, args=(launch,), name="aura-worker", daemon=True).start()

    def hello(self, until: float | None = None) -> Hello | None:
        """Waits for the start. None if `until` comes first; `Fault` if it has failed."""
        has_started = self._started.wait(max(min(until or self._start_by, self._start_by) - time.monotonic(), 0))
        if not has_started and until and until < self._start_by:
            return None
        # Its own watchdog may have ended it before anyone looked.
        if not has_started or (self._hello is None and self._ended_at > self._start_by):
            self.end()
            raise Fault(f"its worker did not start within {START_LIMIT_S:g} s", "timed_out")
        if self._hello is None:
            raise Fault(self._fault or "its worker was ended")
        return self._hello

    def has_ended(self) -> bool:
        with self._lock:
            return self._fault is not None or (self._child is not None and self._child.poll() is not None)

    def ask(
        self, request: bytes, longest: int, answer: Callable[[Query], Answer], deadline: Callable[[], float]
    ) -> Done | Raised:
        """Raises `TimeoutError` at the deadline, which may move on. After any error the process has ended."""
        exchange = _Exchange(request, longest, answer, SimpleQueue())
        try:
            with self._lock:
                if self._fault is not None:
                    raise Fault(self._fault)
                self._exchanges.put(exchange)
            while True:
                with suppress(Empty):
                    outcome = exchange.outcome.get(timeout=max(deadline() - time.monotonic(), 0))
                    break
                if time.monotonic() >= deadline():
                    raise TimeoutError
            if isinstance(outcome, AuraError):
                raise outcome
            return outcome
        except BaseException:
            self.end()
            raise

    def end(self, *, wait: bool = False) -> None:
        """Kills the worker. An agent keeps nothing on itself, so there is nothing to save first."""
        with self._lock:
            self._fault = self._fault or "its worker was ended"
            self._exchanges.put(None)
            if self._child is None:
                return
            if self._child.returncode is None:
                _kill(self._child)
        if wait:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(5)

    def _run(self, launch: Launch) -> None:
        try:
            with self._lock:
                if self._fault is None:
                    self._child = _spawn(launch)
        except (OSError, ValueError) as error:
            self._fault = f"its worker could not be started ({error})"
        try:
            if (child := self._child) and child.stdin and child.stdout:
                self._talk(child, child.stdin, child.stdout)
        finally:
            self._ended_at = time.monotonic()
            self._started.set()

    def _talk(self, child: subprocess.Popen[bytes], outgoing: IO[bytes], incoming: IO[bytes]) -> None:
        exchange, error = None, None
        try:
            self._hello = _read_hello(incoming)
            self._started.set()
            while exchange := self._exchanges.get():
                exchange.outcome.put(_converse(exchange, outgoing, incoming))
                exchange = None  # an idle thread must not keep message bodies, or the engine, alive
        except (EOFError, OSError):
            pass
        except AuraError as raised:
            error = raised  # the store's, in answering a query
        except Exception:
            error = Fault("its worker sent something that Aura cannot read")
        ended_by_host = self._fault
        self.end()
        code = child.wait()
        for pipe in (outgoing, incoming):
            with suppress(OSError):
                pipe.close()
        error = error or Fault(ended_by_host or f"its worker crashed ({_ending(code)})")
        self._fault = str(error)
        if exchange:
            exchange.outcome.put(error)
        while not self._exchanges.empty():
            if unheard := self._exchanges.get():
                unheard.outcome.put(error)


def _spawn(launch: Launch) -> subprocess.Popen[bytes]:
    if not can_start():
        raise OSError("this host is no Python interpreter; open the engine with in_process=True")
    # A group of its own keeps the terminal's Ctrl-C from it, and lets the host end whatever it has started.
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    flags = ["-I"] if sys.flags.isolated else []
    return subprocess.Popen(
        [sys.executable, *flags, "-c", _PROGRAM, launch.module, str(START_LIMIT_S), *launch.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if sys.__stderr__ and _is_inherited(2) else subprocess.DEVNULL,
        env=launch.environment,
        **apart,
    )


def _is_inherited(descriptor: int) -> bool:
    try:
        return os.get_inheritable(descriptor)
    except OSError:
        return False


def _kill(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)


def _read_hello(incoming: IO[bytes]) -> Hello:
    while not (line := incoming.readline(LONGEST_FROM_WORKER)).endswith(messages.OPENING):
        if not line:
            raise EOFError
    return msgspec.json.decode(messages.receive(incoming, LONGEST_FROM_WORKER), type=Hello)


def _converse(exchange: _Exchange, outgoing: IO[bytes], incoming: IO[bytes]) -> Done | Raised:
    messages.send(outgoing, exchange.request)
    while True:
        message: Query | Done | Raised = _FROM_WORKER.decode(messages.receive(incoming, exchange.longest))
        if not isinstance(message, Query):
            return message
        messages.send(outgoing, messages.pack(exchange.answer(message)))


def _ending(code: int) -> str:
    with suppress(ValueError):
        return signal.Signals(-code).name
    return f"exit code {code}"
