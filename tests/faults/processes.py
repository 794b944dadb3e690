"""Forked children that report on a pipe."""

import os
import signal
import threading
import time
import traceback
from multiprocessing import Pipe

PATIENCE_S = 120


class Child:
    """Runs `work(report)`. Leaving the `with` block kills it if it is still running."""

    def __init__(self, work):
        self._reports, sender = Pipe(duplex=False)
        self._pid = os.fork()
        if self._pid == 0:
            _run(work, sender)
        sender.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._reports.close()

    def __iter__(self):
        while True:
            assert self._reports.poll(PATIENCE_S), "the child hangs"
            try:
                is_failure, report = self._reports.recv()
            except (EOFError, OSError):  # the second is a report that the kill cut short
                return
            assert not is_failure, f"the child failed:\n{report}"
            yield report

    def kill(self):
        if self._pid:
            os.kill(self._pid, signal.SIGKILL)
            self._wait()

    def finish(self):
        reports = list(self)
        assert self._wait() == 0
        return reports

    def _wait(self):
        pid, self._pid = self._pid, None
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _run(work, sender):
    lock, status = threading.Lock(), 1

    def report(message):
        with lock:
            sender.send((False, message))

    try:
        work(report)
        status = 0
    except BaseException:
        sender.send((True, traceback.format_exc()))
    finally:
        os._exit(status)


def in_child(work):
    """Runs `work()` where it may change limits or its user, and returns its result."""
    with Child(lambda report: report(work())) as child:
        return child.finish()[0]


class Killer:
    """Kills children part of the way through a call. They report ("begin", name, ...) and ("end", name, ...)."""

    def __init__(self, random):
        self._random = random
        self._durations_s = {}

    def run(self, work, during, after=0):
        """Kills `work` in its first call named `during` once `after` calls have begun. Returns all its reports."""
        reports, begun_at, calls, share = [], {}, 0, self._random.random()
        with Child(work) as child:
            for report in child:
                reports.append(report)
                stage, name = report[:2]
                if stage == "end":
                    self._durations_s[name] = time.perf_counter() - begun_at[name]
                    continue
                begun_at[name], calls = time.perf_counter(), calls + 1
                if name == during and calls > after:
                    time.sleep(share * self._durations_s.get(name, 0.005))
                    child.kill()
                    return reports + list(child)
        raise AssertionError("the child ended before it was killed")
