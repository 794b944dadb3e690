"""The routes that speak other servers' protocols."""

import base64
import json
import random
import subprocess
import time
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import httpx
import pytest

import aura
from docs_support import examples, steps
from programs import Program, aura_json, free_port, program
from server_support import Server, eventually, midday_zone
from support import KEY, query

pytestmark = pytest.mark.full

DOCUMENTED = [line for line, _ in steps("".join(examples("docs/senders.md", "console"))) if "$SECRET" in line]
FIRING = {
    "status": "firing",
    "labels": {"alertname": "DiskFull", "instance": "nas:9100", "severity": "critical"},
    "annotations": {"summary": "Disk is full", "description": "98% used"},
    "generatorURL": "http://prometheus.example/graph",
    "fingerprint": "c6eadffa33fcdf37",
}
KUMA = {
    "heartbeat": {"monitorID": 7, "status": 0, "msg": "timeout of 48000ms exceeded"},
    "monitor": {"id": 7, "name": "Jellyfin", "url": "https://media.example", "tags": [{"name": "media"}]},
    "msg": "[Jellyfin] [🔴 Down] timeout of 48000ms exceeded",
}


class Aura:
    """One server for all these tests. Each has a sender of its own, and sees only what that has posted."""

    def __init__(self, server, engine):
        self.server, self.engine, self.source = server, engine, f"s{uuid4().hex[:8]}"
        self.token = engine.senders.add(self.source, urgent=None)
        self.client = server.connect(self.token)

    def post(self, path, **request):
        return self.client.post(path, **request).raise_for_status()

    def taken(self, source=None):
        """Each candidate as it is stored, with its standing."""
        rows = query(self.engine._home, "SELECT payload_json, standing_json FROM candidates ORDER BY serial")
        found = [json.loads(standing) | json.loads(payload) for payload, standing in rows]
        return [each for each in found if each.get("source") == (source or self.source)]

    def only(self, *fields):
        [taken] = self.taken()
        return tuple(map(taken.get, fields))


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    home = tmp_path_factory.mktemp("senders")
    server = Server("--home", home, "--tz", midday_zone(), env={"AURA_KEY": KEY.hex()})
    with aura.Engine.open(home, key=KEY, agents=[]) as engine:
        yield server, engine
    errors = server.errors
    server.close()
    assert errors == ""


@pytest.fixture
def it(running):
    made = Aura(*running)
    yield made
    made.client.close()


@pytest.mark.parametrize("line", DOCUMENTED)
def test_each_documented_command_is_taken(it, line):
    name, _, rest = line.replace("http://127.0.0.1:2872", it.server.url).partition(" ")
    rest = rest.replace("127.0.0.1:2872", it.server.url.removeprefix("http://"))
    subprocess.run(f"{program(name)} {rest}", shell=True, env={"SECRET": it.token}, check=True, capture_output=True)
    assert it.only("title", "body", "priority") == ("Backup failed", "Disk is full", "high")


def test_alertmanager_fires_a_group_and_resolves_it_through_kills(phone, serve, home, tmp_path):
    chance, server = random.Random(1), serve("--port", own_port := free_port())
    [sender] = aura_json(home, "senders", "add", "prometheus")
    config = examples("docs/senders.md", "yaml")[0].replace("http://127.0.0.1:2872", server.url)
    (tmp_path / "am.yml").write_text(config.replace("$SECRET", sender["token"]))
    port = free_port()
    options = {"config.file": tmp_path / "am.yml", "storage.path": tmp_path, "cluster.listen-address": ""}
    options = [f"--{name}={value}" for name, value in (options | {"web.listen-address": f"127.0.0.1:{port}"}).items()]
    with Program(["prometheus-alertmanager", *options], port) as manager:

        def tell(**fields):
            labels = ({"alertname": "HostDown", "instance": f"host-{n}", "severity": "critical"} for n in range(20))
            alerts = [{"labels": each, "annotations": {"summary": "No answer"}, **fields} for each in labels]
            eventually(lambda: httpx.post(f"{manager.url}/api/v2/alerts", json=alerts, trust_env=False).is_success)

        def metrics():
            return httpx.get(f"{manager.url}/metrics", trust_env=False).text

        tell()
        time.sleep(chance.uniform(0.9, 1.1))  # it posts after a second
        server.process.kill()
        serve("--port", own_port)
        rung = eventually(lambda: phone.rings)[0]
        assert (rung["priority"], rung["title"].startswith("No answer (host-")) == (5, True)
        manager.kill()
        manager.start()
        tell()  # as Prometheus does each minute
        eventually(lambda: 'alertmanager_notification_latency_seconds_count{integration="webhook"} 1' in metrics())
        tell(endsAt=datetime.now(UTC).isoformat())
        phone.wait_for(event="message_clear", sequence_id=rung["sequence_id"])
    assert len(phone.rings) == 1


@pytest.mark.parametrize(
    ("request_", "wanted"),
    [
        ({"content": "One line"}, {"title": "One line", "body": None, "priority": "normal"}),
        ({"content": "First\nsecond\n"}, {"title": "First", "body": "second"}),
        ({"content": "Leak", "headers": {"Title": "Home Assistant"}}, {"title": "Leak"}),
        ({"content": "x", "headers": {"t": "T", "p": "max", "ta": "a, b"}}, {"priority": "urgent", "tags": ["a", "b"]}),
        ({"content": "x", "headers": {"X-Title": "=?UTF-8?B?8J+HqfCfh6o=?="}}, {"title": "🇩🇪"}),
        ({"content": "x", "headers": {"Title": "Küche".encode()}}, {"title": "Küche"}),
        ({"content": "x", "headers": {"Title": "Küche".encode("latin-1")}}, {"title": "Küche"}),
        ({"content": "x", "headers": {"Priority": "u=1, i"}}, {"priority": "normal"}),
        (
            {"params": {"m": "a\\nb", "prio": "1", "click": "geo:1,2"}},
            {"body": "b", "priority": "low", "url": "geo:1,2"},
        ),
        ({"content": "x", "headers": {"Click": "javascript:alert(1)"}}, {"url": None}),
        ({"params": {"m": "x", "click": "\u212aeep:1"}}, {"url": None}),  # the Kelvin sign is no K
        ({"params": {"m": "x", "click": "https://a.example/" + "x" * 2000}}, {"url": None}),
        ({"params": {"m": "x", "tags": ",".join(["t" * 101] * 17)}}, {"tags": ["t" * 99 + "…"] * 16}),
        ({"content": b"\x89PNG\0", "headers": {"Filename": "door.png"}}, {"title": "You received a file: door.png"}),
        ({"content": '{"title": "JSON"}'}, {"title": '{"title": "JSON"}'}),
        ({"content": "x" * 50_000}, {"title": "x" * 199 + "…", "body": "x" * 9999 + "…"}),
        ({}, {"title": "triggered"}),
    ],
)
def test_ntfy_as_text(it, request_, wanted):
    answer = it.post("/in/ntfy/alerts", **request_).json()
    assert (answer["event"], answer["topic"], len(answer["id"])) == ("message", "alerts", 12)
    assert it.only(*wanted) == tuple(wanted.values())


def test_ntfy_as_json_with_a_sequence_that_is_updated_and_cleared(it):
    message = {"topic": "alerts", "title": "Half \ud83d", "message": "50%", "priority": 4, "sequence_id": "job1"}
    it.post("/in/ntfy", content=json.dumps(message))
    assert it.only("title", "priority", "topic") == ("Half \ufffd", "high", "job1")
    it.post("/in/ntfy/alerts/job1", content="Another wording")
    assert it.only("resolved_at") == (None,)
    assert it.client.put("/in/ntfy/alerts/job1/clear").json()["event"] == "message_clear"
    assert it.only("resolved_at") != (None,)


def test_ntfys_delay_schedules(it):
    it.client.get("/in/ntfy/alerts/publish", params={"message": "Tea", "in": "1h 30min"}).raise_for_status()
    due = datetime.fromtimestamp(it.only("deliver_at")[0] / 1000, UTC)
    assert abs(due - datetime.now(UTC) - timedelta(minutes=90)) < timedelta(minutes=1)


@pytest.mark.parametrize(("level", "priority"), [(0, "low"), (3, "low"), (5, "normal"), (7, "high"), (10, "urgent")])
def test_gotify(it, level, priority):
    extras = {"client::notification": {"click": {"url": "https://example.org"}}}
    answer = it.post("/in/gotify/message", json={"title": "T", "message": "M", "priority": level, "extras": extras})
    assert {"title": "T", "message": "M", "priority": level}.items() <= answer.json().items()
    assert it.only("priority", "url") == (priority, "https://example.org")


def test_apprises_html_becomes_text(it):
    it.post("/in/apprise/notify", data={"title": "T", "body": "<b>a</b> &amp; b", "format": "html", "type": "failure"})
    assert it.only("body", "priority") == ("a & b", "urgent")


def test_each_alert_has_its_own_status(it):
    other = FIRING | {"fingerprint": "2", "panelURL": "http://grafana.example/d/1"}
    it.post("/in/alertmanager", json={"status": "firing", "groupKey": "g", "alerts": [FIRING, other]})
    it.post(
        "/in/alertmanager",
        json={"status": "firing", "groupKey": "g", "alerts": [FIRING | {"status": "resolved"}, other]},
    )
    first, second = it.taken()
    assert (first["title"], first["body"], first["priority"]) == ("Disk is full (nas:9100)", "98% used", "urgent")
    assert (first["kind"], second["url"]) == (f"ALERT:{it.source}:DiskFull", "http://grafana.example/d/1")
    assert ("resolved_at" in first, "resolved_at" in second) == (True, False)


@pytest.mark.parametrize("as_form", [False, True])
def test_uptime_kuma_goes_down_and_up(it, as_form):
    def post(payload):
        it.post("/in/json", **({"files": {"data": (None, json.dumps(payload))}} if as_form else {"json": payload}))

    post(KUMA)
    assert it.only("title", "priority", "url", "tags") == (
        "Jellyfin is down",
        "high",
        "https://media.example",
        ["media"],
    )
    post(KUMA | {"heartbeat": {"status": 1, "msg": "200 - OK"}})
    assert it.only("resolved_at") != (None,)
    post({"heartbeat": None, "monitor": None, "msg": "Aura Testing"})
    assert it.taken()[-1]["title"] == "Aura Testing"


def test_home_assistants_notifier_nests_its_fields_or_uses_the_query(it):
    it.post("/in/json", json={"message": "Leak", "title": "Home Assistant", "data": {"priority": "urgent"}})
    it.client.get("/in/json", params={"message": "Door"}).raise_for_status()
    assert [(each["title"], each["priority"]) for each in it.taken()] == [("Leak", "urgent"), ("Door", "normal")]


@pytest.mark.parametrize(
    ("path", "request_", "error"),
    [
        ("/in/ntfy/a", {"headers": {"Priority": "9"}}, {"code": 40007, "http": 400}),
        ("/in/ntfy/a", {"headers": {"Delay": "some day"}}, {"code": 40004}),
        ("/in/ntfy/a", {"headers": {"Delay": "999999999d"}}, {"code": 40006}),
        ("/in/ntfy/a/b.c", {}, {"code": 40049}),
        ("/in/ntfy", {"content": "{"}, {"code": 40024}),
        ("/in/ntfy", {"json": {"message": "no topic"}}, {"code": 40009}),
        ("/in/ntfy", {"json": {"topic": "a", "title": {}}}, {"code": 40000, "error": "`title` must be text"}),
        ("/in/gotify/message", {"json": {"title": "T"}}, {"error": "Bad Request", "errorCode": 400}),
        ("/in/gotify/message", {"json": {"message": "M", "priority": "high"}}, {"errorCode": 400}),
        (
            "/in/gotify/message",
            {"content": "--", "headers": {"Content-Type": "multipart/form-data"}},
            {"errorCode": 400},
        ),
        ("/in/apprise/notify", {"data": {"body": "B", "type": "loud"}}, {}),
        ("/in/apprise/notify", {}, {"error": "it has neither a title nor a message"}),
        ("/in/alertmanager", {"json": {"alerts": [FIRING, {"status": "on fire"}]}}, {}),
        ("/in/alertmanager", {"json": [1]}, {}),
        ("/in/json", {"json": {"message": "M", "priority": "loud"}}, {}),
        ("/in/json", {"content": b'{"message": "\xff"}'}, {}),
    ],
)
def test_a_bad_payload_gets_its_protocols_error(it, path, request_, error):
    answer = it.client.post(path, **request_)
    assert (answer.status_code, it.taken()) == (400, [])
    assert answer.json()["error"]
    assert error.items() <= answer.json().items()


def test_a_token_is_taken_wherever_a_protocol_puts_it(it):
    auth = base64.b64encode(f"Bearer {it.token}".encode()).decode().rstrip("=")
    places = [
        ("/in/ntfy/a", {"auth": ("anyone", it.token)}),
        ("/in/ntfy/a", {"params": {"auth": auth}}),
        (f"/in/ntfy/{it.token}", {}),
        ("/in/gotify/message", {"headers": {"X-Gotify-Key": it.token}}),
        ("/in/apprise/notify", {"headers": {"X-Apprise-Config-ID": it.token}}),
        (f"/in/apprise/notify/{it.token}", {}),
        ("/in/json", {"params": {"token": it.token}}),
    ]
    with it.server.connect() as client:
        for number, (path, request) in enumerate(places):
            client.post(path, json={"message": str(number), "body": str(number)}, **request).raise_for_status()
        event = {"type": "candidate", "ts": datetime.now(UTC).isoformat(), "kind": "A", "title": "Last", "id": 1}
        client.post("/api/events", params={"token": it.token}, json=event | {"source": "another"}).raise_for_status()
    assert len(it.taken()) == len(places) + 1
    assert it.taken()[-1]["id"] == f"{it.source}:1"


def test_the_shared_tokens_source_is_the_topic_or_the_protocol(it):
    token = it.server.sender_token
    with it.server.connect(token) as client:
        client.post(f"/in/ntfy/{it.source}", content="By topic").raise_for_status()
        client.post("/in/gotify/message", json={"message": "By protocol"}).raise_for_status()
    it.server.connect().post(f"/in/ntfy/{token}", content="By token").raise_for_status()
    titles = [it.taken(source)[-1]["title"] for source in (it.source, "gotify", "ntfy")]
    assert titles == ["By topic", "By protocol", "By token"]


def test_a_sender_can_only_post_and_only_until_it_is_removed(it):
    for path in ("/api/cards", "/metrics", "/connections"):
        assert it.client.get(path).status_code == 403
    assert it.server.connect().post("/in/json", params={"token": it.server.token}, content="x").status_code == 401
    it.post("/in/ntfy/a", content="Still here")
    aura_json(it.engine._home, "senders", "remove", it.source)
    answer = it.client.post("/in/ntfy/a", content="Gone")
    assert (answer.status_code, answer.json()["code"], len(it.taken())) == (401, 40101, 1)
    assert it.client.post("/in/gotify/message", json={"message": "Gone"}).json()["errorCode"] == 401
    assert it.server.connect().get("/healthz").json() == {"ok": True}


@pytest.mark.parametrize(("flag", "priority"), [("--urgent", 5), ("--no-urgent", 3)])
def test_a_senders_storm_rings_once(phone, server, home, engine, flag, priority):
    [sender] = aura_json(home, "senders", "add", "nas", flag)
    with server.connect(sender["token"]) as client:
        for number in range(50):
            client.post("/in/ntfy/a", content=f"Disk {number} failed", headers={"Priority": "5"}).raise_for_status()
    [record] = engine.review.cards()
    assert (record.card.count, record.card.source) == (50, "nas")
    assert [each["priority"] for each in eventually(lambda: phone.rings)] == [priority]
    assert "nas" not in json.dumps(list(engine.export()))


def test_an_alarm_after_an_all_clear_rings(phone, server):
    for post in ({"title": "Leak"}, {"title": "Leak", "resolved": True}, {"title": "Smoke"}):
        server.post("/in/json", post | {"priority": "urgent"})
    assert phone.wait_for(title="Smoke")["priority"] == 5


@pytest.mark.parametrize("answer", ["Useful", "Dismiss"])
def test_another_alarm_rings_once_the_first_is_answered(phone, server, answer):
    server.post("/in/json", {"title": "Alarm", "message": "Water under the sink", "priority": "urgent"})
    phone.press(phone.wait_for(message="Water under the sink"), answer)
    phone.wait_for(event="message_clear")
    server.post("/in/json", {"title": "Alarm", "message": "Smoke in the bedroom", "priority": "urgent"})
    assert phone.wait_for(message="Smoke in the bedroom")["priority"] == 5


def test_one_title_is_one_topic_only_if_the_texts_differ_in_numbers_alone(it):
    for topic, body in (("db", "failed, try 1"), ("db", "Failed, try 2"), ("photos", "failed, try 1"), ("db", "fine")):
        it.post(f"/in/ntfy/{topic}", content=body, headers={"Title": "Backup", "Priority": "min"})
    assert [each["body"] for each in it.taken()] == ["Failed, try 2", "failed, try 1", "fine"]


def test_a_blank_alert_costs_its_group_nothing(it):
    blank = {"status": "firing", "labels": {"alertname": " "}, "annotations": {"summary": "\n"}, "fingerprint": "1"}
    it.post("/in/alertmanager", json={"groupKey": "g", "alerts": [blank, FIRING]})
    assert [each["title"] for each in it.taken()] == ["Alert", "Disk is full (nas:9100)"]


def test_plain_text_from_curl_and_a_monitors_secret(it):
    it.post(
        "/in/json?priority=8", content="Disk is full", headers={"Content-Type": "application/x-www-form-urlencoded"}
    )
    it.post("/in/json", json=KUMA | {"monitor": {"id": 1, "name": "API", "url": "https://api.example/?key=secret"}})
    first, second = it.taken()
    assert (first["title"], first["priority"], "url" in second) == ("Disk is full", "urgent", False)


@pytest.mark.parametrize("name", ["comms", "host", "Aura"])
def test_a_sender_cannot_take_a_name_of_auras(it, name):
    with pytest.raises(aura.InputError, match="a name of Aura's own"):
        it.engine.senders.add(name, urgent=False)
    assert f"urgent.{name}" not in it.engine.settings()
