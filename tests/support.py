"""Helpers shared by the tests."""

import json
import os
import subprocess
import sys
from datetime import datetime, timedelta
from importlib.resources import files
from itertools import count
from zoneinfo import ZoneInfo

import pytest

import aura
from aura._api.replay_events import EVENT_TYPES
from aura._api.signals import parse_signal
from aura._replay.run import Replay

ZONE = "Asia/Kolkata"
KEY = bytes(range(32))
T0 = datetime(2026, 5, 7, 9, 0, tzinfo=ZoneInfo(ZONE))
_things = count()


def at(minutes=0, **span):
    return T0 + timedelta(minutes=minutes, **span)


def idea(kind="BUILD_FAILED", value=0.9, **fields):
    """Each is about a thing of its own, so that none repeats another."""
    topic = fields.get("id") or f"thing {next(_things)}"
    return aura.Candidate(kind=kind, value=value, **{"title": "main is red", "topic": topic, **fields})


def note(engine, number):
    """One commit that costs no token."""
    engine.offer(idea(surface="SILENT", title=f"note {number}", topic=None), now=at(number))


def tick_daily(engine, first, last):
    """Retention waits after a leap of over a week, so a test that needs it lets the days pass."""
    for day in range(first, last + 1):
        engine.tick(now=at(days=day))


def opened(home, **options):
    return aura.Engine.open(home, **{"key": KEY, "agents": [], **options})


def reopened(engine, home, **options):
    engine.close()
    return opened(home, **options)


def copy_home(home, copy):
    """In another process, since closing a store's file here would drop its locks."""
    script = "import shutil, sys; shutil.copytree(*sys.argv[1:], dirs_exist_ok=True)"
    subprocess.run([sys.executable, "-S", "-c", script, home, copy], check=True)


_QUERY = """
import json, sys, sqlcipher3
path, key, sql = sys.argv[1:]
db = sqlcipher3.connect(path, isolation_level=None)
db.execute(f'PRAGMA key = "x\\'{key}\\'"')
print(json.dumps(db.execute(sql).fetchall(), default=bytes.hex))
"""


def query(home, sql, key=KEY):
    """Runs SQL as the store's owner might. In this process, a second SQLite would drop the engine's locks."""
    command = [sys.executable, "-c", _QUERY, home / "memory.sqlite", key.hex(), sql]
    return [tuple(row) for row in json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)]


def ops(home):
    return [op for (op,) in query(home, "SELECT op FROM audit_log ORDER BY seq")]


def flow(name):
    """One of the three reference flows, as dicts."""
    return [json.loads(line) for line in (files("aura") / "demo" / f"{name}.jsonl").read_text("utf-8").splitlines()]


def replay(events, tz=ZONE, engine=None):
    """Replays dicts or signals and returns the lines of `aura replay --json`. No agent may fail."""
    if engine is None:
        with aura.Engine.temporary(tz=tz, simulated=True) as throwaway:
            return replay(events, engine=throwaway)
    run = Replay(engine)
    lines = list(run.run([parse_signal(event, engine.tz, EVENT_TYPES) for event in events]))
    assert run.problems == []
    return lines


def lacking(what):
    """A developer may do without it, but CI may not."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"these tests need {what}")


def cards(lines, kind=None):
    return [line for line in lines if line["event"] == "card" and (kind is None or kind in line["kinds"])]


class Wellness:
    """Speaks for the person's state, as only an agent of this name may."""

    manifest = aura.Manifest(name="wellness", signals=("custom",), kinds=())

    def observe(self, signals, ctx):
        ctx.report_state(signals[-1].name, since=ctx.now)

    def propose(self, ctx):
        return []
