"""The peak memory of searching and exporting, on a store and on one a tenth its size. Run this file to print them."""

import os
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import aura
from workloads import KEY

MESSAGES = 110_000
_WORD = "poster"  # in every message, so that a search finds them all
_MEASURED = """
import atexit, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
{}
"""
_PYTHON = """
import aura
with aura.Engine.open(sys.argv[1], agents=[]) as engine:
    for found in engine.memory.{}:
        print(found)
"""
_CLI = "from aura.cli import main\nmain(['--home', sys.argv[1], 'memory', *{!r}.split()])"
_PROGRAMS = {
    "search, Python": _PYTHON.format(f"iter_search({_WORD!r})"),
    "search, CLI": _CLI.format(f"search {_WORD} --json"),
    "export, Python": _PYTHON.format("iter_export()"),
    "export, CLI": _CLI.format("export"),
}
# The page shows only its first finds, so a word that is nowhere makes it read the most.
_ROUTES = {"search, HTTP": "memory?q=nowhere", "export, HTTP": "memory/export"}


def fill(home, messages):
    """Over the last four weeks, so that the server's retention keeps them."""
    now = datetime.now(UTC)

    def message(n):
        ts, text = now - timedelta(days=28) * (1 - n / messages), f"Can you send the {_WORD} for room {n} today?"
        return aura.Notification(ts=ts, app="chat", channel=f"Group {n % 20}", sender=f"Friend {n % 300}", text=text)

    with aura.Engine.open(home, key=KEY, tz="UTC", agents=["comms"]) as engine:
        for first in range(0, messages, 1000):
            engine.ingest(list(map(message, range(first, min(first + 1000, messages)))))
        assert len(engine.memory.search(_WORD, limit=10)) == 10
    return home


def _peak_mb(status):
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


def _peaks(home):
    from server_support import Server

    peaks, key = {}, {"AURA_KEY": KEY.hex()}
    for job, program in _PROGRAMS.items():
        command = [sys.executable, "-c", _MEASURED.format(program), home]
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        peaks[job] = _peak_mb(subprocess.run(command, env=os.environ | key, check=True, text=True, **streams).stderr)
    for job, route in _ROUTES.items():
        server = Server("--home", home, env=key)
        try:
            with server.connect() as browser:
                root = browser.get(server.link).headers["location"]
                with browser.stream("GET", root + route, timeout=600) as response:
                    assert sum(map(len, response.raise_for_status().iter_bytes()))
            peaks[job] = _peak_mb(Path(f"/proc/{server.process.pid}/status").read_text())
        finally:
            server.close()
    return peaks


def measure(messages=MESSAGES):
    """For each job, its process's peak in MB with that many messages, and with a tenth of them. Linux only."""
    with tempfile.TemporaryDirectory() as folder:
        whole, tenth = (_peaks(fill(Path(folder, str(count)), count)) for count in (messages, messages // 10))
    return {job: (whole[job], tenth[job]) for job in sorted(whole)}


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    for job, (whole, tenth) in measure(*map(int, sys.argv[1:])).items():
        print(f"{job:<16}{whole:6.1f} MB / {tenth:.1f} MB = {whole / tenth:.2f}")
