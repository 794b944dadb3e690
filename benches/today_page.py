"""Times the pages and the main JSON routes on a store of a usual size, and on one ten times as large.

python benches/today_page.py
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta

import httpx

import aura

USUAL = 1000
PAGES = ("/", "/report", "/memory", "/connections", "/settings", "/energy")
ROUTES = ("/api/budget", "/api/cards", "/api/traces", "/api/actions", "/metrics", "/healthz")

_KEY = bytes(32)
_ROUNDS = 25


def today_page_seconds(sizes=(USUAL, 10 * USUAL)):
    """The median time that a real server takes over Today, for each number of silent cards. It shows 50 of them."""
    return _time(_silent_cards, sizes, ["/"])["/"]


def _silent_cards(engine, count, now):
    """All are of the last half hour, are still good, and have not been acknowledged."""
    for number in range(count):
        card = aura.Candidate(kind="NOTE", title=f"Note {number}", surface="SILENT")
        assert engine.offer(card, now=now - timedelta(minutes=30) * (1 - number / count)).card


def _month(engine, count, now):
    """`count` alerts from five senders and as many messages, over 30 days."""
    for number in range(count):
        then, source = now - timedelta(days=30) * (1 - number / count), f"sender-{number % 5}"
        alert = aura.Candidate(kind=f"ALERT:{source}", title=f"Alert {number}", source=source, value=number % 97 / 100)
        message = {"app": "chat", "channel": f"Group {number % 7}", "sender": source, "text": f"note {number}"}
        engine.ingest({"type": "notification", "ts": then.isoformat(), **message}, now=then)
        for card in filter(None, [engine.offer(alert, now=then).card, *engine.tick(now=then)]):
            engine.ack(card.id, now=then)


@contextmanager
def _served(fill, count):
    now = datetime.now(UTC)
    zone = f"Etc/GMT{now.hour - 12:+}"  # where it is about noon, so that no run meets a midnight
    with tempfile.TemporaryDirectory() as home:
        with aura.Engine.temporary(tz=zone, simulated=True) as engine:  # which does not wait for the disk
            fill(engine, count, now)
            engine.backup(f"{home}/backup", key=_KEY)
        aura.restore(f"{home}/store", f"{home}/backup", key=_KEY)
        command = [sys.executable, "-m", "aura", "serve", "--home", f"{home}/store", "--tz", zone, "--port", "0"]
        apart = {name: value for name, value in os.environ.items() if not name.startswith(("DBUS_", "AURA_"))}
        apart |= {"AURA_KEY": _KEY.hex(), "XDG_RUNTIME_DIR": "/nonexistent"}
        with subprocess.Popen([*command, "--no-open", "--json"], stdout=subprocess.PIPE, env=apart) as server:
            try:
                ready = json.loads(server.stdout.readline())
                headers = {"Authorization": f"Bearer {ready['token']}"}
                with httpx.Client(base_url=ready["url"], headers=headers, timeout=120, trust_env=False) as client:
                    yield client
            finally:
                server.terminate()


def _time(fill, sizes, paths):
    """Asks the servers turn about, so that a machine which slows down slows all."""
    with ExitStack() as stack:
        clients = [stack.enter_context(_served(fill, count)) for count in sizes]
        medians = {}
        for path in paths:
            rounds = [[_seconds(client, path) for client in clients] for _ in range(_ROUNDS)]
            medians[path] = [statistics.median(times) for times in zip(*rounds, strict=True)]
        return medians


def _seconds(client, path):
    started = time.perf_counter()
    client.get(path).raise_for_status()
    return time.perf_counter() - started


if __name__ == "__main__":
    rows = {"/ with silent cards": today_page_seconds(), **_time(_month, (USUAL, 10 * USUAL), PAGES + ROUTES)}
    for name, (usual, large) in rows.items():
        print(f"{name:<20} {usual * 1000:7.1f} ms {large * 1000:7.1f} ms {large / usual:5.2f} times")
