"""How long `aura` takes as a script or cron calls it. Run this file to print the ratios."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from commands import children_cpu_s

COMMANDS = {
    "offer": ["offer", "BUILD_FAILED", "build {round} failed"],
    "offer --json": ["offer", "BUILD_FAILED", "job {round} failed", "--json"],
    "resolve": ["resolve", "build {round} failed"],
    "tick": ["tick"],
    "status": ["status"],
    "--help": ["--help"],
}
_PROGRAM = [sys.executable, "-c", "from aura.cli import main; main()"]  # what the installed script runs
_BASELINE = [sys.executable, "-c", "import click, msgspec, pluggy"]


def measure(names=tuple(COMMANDS), rounds=15, clock=time.perf_counter):
    """For each command, its median seconds and those of importing click, msgspec and pluggy, run turn about.

    The store is in the default home and its key in a file, as on a server. Both run from bytecode, as installed
    packages do. The first round makes the store and the bytecode, and is not counted.
    """
    with tempfile.TemporaryDirectory() as folder:
        env = {name: value for name, value in os.environ.items() if name not in ("PYTHONDONTWRITEBYTECODE", "AURA_KEY")}
        env |= {name: str(Path(folder, name)) for name in ("PYTHONPYCACHEPREFIX", "XDG_DATA_HOME", "XDG_CONFIG_HOME")}
        env["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"

        def seconds(command):
            started = clock()
            subprocess.run(command, env=env, check=True, capture_output=True, stdin=subprocess.DEVNULL)
            return clock() - started

        def one_round(number):
            own = ([word.format(round=number) for word in COMMANDS[name]] for name in names)
            return [seconds(_BASELINE), *(seconds(_PROGRAM + words) for words in own)]

        one_round(0)
        base, *medians = map(statistics.median, zip(*map(one_round, range(1, rounds + 1)), strict=True))
    return {name: (own, base) for name, own in zip(names, medians, strict=True)}


if __name__ == "__main__":
    for name, (own, base) in measure(clock=children_cpu_s if "--cpu" in sys.argv else time.perf_counter).items():
        print(f"{name:<14}{own * 1000:6.0f} ms / {base * 1000:.0f} ms = {own / base:.2f}")
