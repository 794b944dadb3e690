"""Runs `aura` as a person does, and measures it."""

import os
import resource
import subprocess
import sys
import time
from typing import NamedTuple

from workloads import KEY

_PROGRAM = """
import atexit, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
from aura.cli import main
main()
"""


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    output: str


def children_cpu_s():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


class Aura:
    """Keeps its bytecode and its default home in `folder`. Linux only."""

    def __init__(self, folder, clock=time.perf_counter):
        self._clock = clock
        self._env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        self._env |= {name: str(folder / name) for name in ("PYTHONPYCACHEPREFIX", "XDG_DATA_HOME")}
        self._env["AURA_KEY"] = KEY.hex()

    def __call__(self, *arguments):
        command, started = [sys.executable, "-c", _PROGRAM, "--json", *map(str, arguments)], self._clock()
        done = subprocess.run(command, env=self._env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        seconds = self._clock() - started
        assert done.returncode == 0, done.stderr.partition("Name:\t")[0]
        return Cost(seconds, int(done.stderr.partition("VmHWM:")[2].split()[0]) / 1000, done.stdout)
