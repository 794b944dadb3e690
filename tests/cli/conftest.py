import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from aura._agents import discovery
from aura.cli import main
from support import ZONE


class Outcome:
    def __init__(self, result):
        self.code, self.out, self.err = result.exit_code, result.stdout, result.stderr

    @property
    def values(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def value(self):
        [only] = self.values
        return only

    @property
    def words(self):
        """Stdout without its wrapping and alignment."""
        return " ".join(self.out.split())


@pytest.fixture
def run():
    """Runs the command in this process, and checks its exit code."""

    def run(*args, code=0, input=None, columns=80, charset="utf-8", env=None):
        plain = {"COLUMNS": str(columns), "FORCE_COLOR": None, "TTY_COMPATIBLE": None, "NO_COLOR": None}
        runner = CliRunner(charset=charset, env=plain | (env or {}), catch_exceptions=False)
        outcome = Outcome(runner.invoke(main, [str(arg) for arg in args], input=input))
        assert outcome.code == code, outcome.err
        return outcome

    return run


@pytest.fixture
def in_home(run, home):
    return lambda *args, **options: run("--home", home, "--tz", ZONE, *args, **options)


@pytest.fixture
def spawn():
    """Starts the command as a process, with pipes unless told otherwise."""
    started = []

    def spawn(*args, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen([sys.executable, "-m", "aura", *map(str, args)], **(pipes | options)))
        return started[-1]

    yield spawn
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def events_file(tmp_path):
    """Writes dicts as JSON Lines, and strings as they are."""

    def write(*events, name="events.jsonl"):
        path = tmp_path / name
        path.write_text("".join(f"{e if isinstance(e, str) else json.dumps(e)}\n" for e in events), "utf-8")
        return path

    return write


@pytest.fixture
def proposal():
    def proposal(time="09:00", kind="BUILD_FAILED", value=0.9, **fields):
        ts = f"2026-05-07T{time}:00+05:30"
        about = {"kind": kind, "title": "main is red", "topic": f"{kind} at {time}"}
        return {"type": "candidate", "ts": ts, **about, "value": value, **fields}

    return proposal


@pytest.fixture
def install(monkeypatch):
    """Makes these the only installed agents."""

    def install(*agents):
        monkeypatch.setattr(discovery, "_installed_agents", lambda *_: {agent.manifest.name: agent for agent in agents})

    return install
