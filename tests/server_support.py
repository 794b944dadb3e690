"""Starts `aura serve` as a person would, cut off from the machine's own desktop."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from uuid import uuid4

import httpx

NO_BUS = "unix:path=/nonexistent/bus"


def midday_zone():
    """A server runs on the real clock. In this zone it is about noon, so no test meets a midnight."""
    return f"Etc/GMT{datetime.now(UTC).hour - 12:+}"


class Server:
    """`client` carries the owner's token, and `link` opens the page in a browser."""

    def __init__(self, *args, env=None, program=("-m", "aura"), browser=None):
        apart = {name: value for name, value in os.environ.items() if not name.startswith(("DBUS_", "AURA_TOKEN"))}
        if browser:
            apart["BROWSER"] = str(browser)
        else:
            args = ("--no-open", *args)
        self._errors = tempfile.TemporaryFile("a+")  # noqa: SIM115 - close() closes it
        self.process = subprocess.Popen(
            [sys.executable, *program, "serve", "--port", "0", "--json", *map(str, args)],
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=apart | {"DBUS_SYSTEM_BUS_ADDRESS": NO_BUS, "XDG_RUNTIME_DIR": "/nonexistent"} | (env or {}),
        )
        line = self.process.stdout.readline()
        assert line, self.errors
        ready = json.loads(line)
        self.url, self.link, self.token = ready["url"], ready["link"], ready["token"]
        self.sender_token = ready["sender_token"]
        self.client = self.connect(self.token)

    def connect(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=False)

    def get(self, path, **params):
        return self.client.get(path, params=params).raise_for_status().json()

    def post(self, path, body=None):
        return self.client.post(path, content=json.dumps(body)).raise_for_status().json()

    def offer(self, kind="BUILD_FAILED", **fields):
        """Returns the card, if one was made."""
        usual = {"kind": kind, "title": "main is red", "topic": uuid4().hex, "value": 0.9}
        return self.post("/api/offer", usual | fields)["card"]

    @property
    def errors(self):
        self._errors.seek(0)
        return self._errors.read()

    def stop(self, number=signal.SIGTERM):
        """Returns the exit code."""
        self.process.send_signal(number)
        return self.process.wait(30)

    def close(self):
        self.client.close()
        with self.process, self._errors:
            try:
                self.stop()
            finally:
                self.process.kill()


def eventually(look, timeout_s=20):
    """Returns the first thing that `look` finds."""
    deadline = time.monotonic() + timeout_s
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found
