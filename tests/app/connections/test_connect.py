"""`aura connect`: consent, secrets, TLS, Apprise, other people's connectors, and what a backup brings back."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import aura
from docs_support import examples
from programs import Ntfy, aura_json, connect, free_port, program
from programs import aura as run
from server_support import eventually
from support import KEY, idea, query

pytestmark = pytest.mark.full


@pytest.fixture
def webhook():
    """Takes any post, and lists its JSON in `posts`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.place = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_it_says_what_will_be_sent_and_asks_before_it_connects(home):
    url = f"http://127.0.0.1:{free_port()}"
    refused = run(home, "connect", "ntfy", f"{url}/phone", stdin="n\n")
    assert (refused.returncode, "nothing was changed" in refused.stderr) == (2, True)
    assert f"Cards are sent to {url}," in refused.stderr
    assert "health or money go with a plain title" in refused.stderr
    assert "cannot be reached: Connection refused" in run(home, "connect", "ntfy", url, stdin="y\n").stderr
    assert aura_json(home, "connect", "list") == []


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("ntfy", "127.0.0.1/phone"), "the address must be like"),
        (("ntfy", "http://127.0.0.1:port/phone"), "the address must be like"),
        (("ntfy", "http://127.0.0.1:1/a phone"), "must end in a topic"),
        (("ntfy", "http://me:hunter2@127.0.0.1:1/phone"), "holds a secret"),
        (("apprise", "gotify://127.0.0.1:1/hunter2hunter2"), "holds a secret"),
        (("apprise", "json://127.0.0.1:1/?token=hunter2"), "holds a secret"),
        (("apprise", "nothing://hunter2"), "Apprise cannot use that address"),
        (("ntfy", "http://127.0.0.1:1", "--set", "figure=true"), "unknown setting 'figure'"),
        (("ntfy", "http://127.0.0.1:1", "--set", "figures=maybe"), "figures must be true or false"),
        (("ntfy", "http://127.0.0.1:1", "--set", "ca_file=none.pem"), "no readable PEM file"),
        (("apprise", "json://127.0.0.1:1", "--name", "a b"), "a name has up to 64"),
    ],
)
def test_what_is_wrong_is_named_and_no_secret_is_repeated(home, words, cause):
    done = run(home, "connect", *words, "--yes")
    assert (done.returncode, cause in done.stderr, "hunter2" in done.stderr) == (2, True, False)


def test_a_certificate_must_be_trusted(tmp_path, home):
    certificate, key, port = tmp_path / "own.pem", tmp_path / "own.key", free_port()
    making = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *making.split(), "-keyout", key, "-out", certificate], check=True)
    with Ntfy(tmp_path / "ntfy", "--listen-https", f"127.0.0.1:{port}", "--cert-file", certificate, "--key-file", key):
        refused = run(home, "connect", "ntfy", f"https://127.0.0.1:{port}", "--yes")
        assert "its certificate is not trusted" in refused.stderr
        assert connect(home, "ntfy", f"https://127.0.0.1:{port}", "--set", f"ca_file={certificate}")["phone_link"]


def test_apprise_gets_each_card_once_and_no_update(webhook, home, engine, serve):
    aura_json(home, "connect", "apprise", "-", "--yes", stdin=f"json://me:hunter2@{webhook.place}/hook\n")
    server = serve()
    server.offer("NOTE", surface="SILENT")
    server.offer(topic="ci", body="<b>7</b> fail", url="https://ci.example")
    eventually(lambda: webhook.posts, 60)
    server.post("/api/resolve", {"topic": "ci"})
    server.offer("LEAK", title="Water", priority="urgent", value=None)
    eventually(lambda: len(query(home, "SELECT 1 FROM audit_log WHERE op = 'send'")) == 2, 60)
    assert [(post["title"], post["message"], post["type"]) for post in webhook.posts] == [
        ("main is red", "<b>7</b> fail\nhttps://ci.example", "info"),
        ("", "Water", "failure"),
    ]
    assert [card["kinds"] for card in server.get("/api/cards")] == [["NOTE"]]
    assert "hunter2" not in run(home, "connect", "list").stdout + server.errors


def test_the_documented_connector_writes_its_diary(plugin, serve, home, engine, tmp_path, monkeypatch):
    [source] = (example for example in examples("docs/extending.md", "python") if "aura.Connector" in example)
    with monkeypatch.context() as installed:
        installed.setenv("PYTHONPATH", plugin(source)["PYTHONPATH"])
        connect(home, "diary", diary := tmp_path / "cards.txt", "--set", "bullet=*")
        server = serve()
        server.offer()
        assert eventually(lambda: diary.exists() and diary.read_text()) == "* main is red\n"
        server.stop()
    serve()
    [down] = eventually(lambda: engine.review.checkup().down_connections)
    assert down.error.startswith("no connector named 'diary' is installed")


def test_a_restore_brings_back_nothing_that_was_removed_and_a_new_store_gets_all(webhook, home, engine, tmp_path):
    for name in ("kept", "removed"):
        connect(home, "apprise", f"json://{webhook.place}", "--name", name)
        engine.senders.add(name, urgent=None)
    engine.offer(idea())
    engine.backup(backup := tmp_path / "backup")
    engine.connections.remove("removed")
    engine.senders.remove("removed")
    engine.restore(backup)
    assert [own.name for own in (*engine.connections.all(), *engine.senders.all())] == ["kept", "kept"]
    with aura.Engine.open(tmp_path / "new", key=KEY, agents=[]) as new:
        new.restore(backup)
        assert [own.name for own in new.connections.all()] == ["kept", "removed"]


def test_the_systemd_unit_starts_the_server(home):
    unit = dict(line.split("=", 1) for line in examples("docs/connections.md", "ini")[0].splitlines() if "=" in line)
    command = [sys.executable, "-m", "aura", *unit["ExecStart"].split()[1:], "--port", "0"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        assert server.stdout.readline().startswith(b"Aura is at")
        server.terminate()
        assert (server.wait(30), server.stderr.read()) == (0, b"")
