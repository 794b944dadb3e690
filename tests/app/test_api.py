"""The JSON API."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

import aura
from aura.app import api
from server_support import eventually

LOCK = {"type": "device", "ts": "2026-05-07T09:00", "event": "lock"}


def test_a_card_goes_from_offer_to_tap(server):
    card = server.offer(facts={"failures": 7})
    assert server.get("/api/budget") == {"tokens": 2, "ceiling": 3, "as_of": card["ts"][:10]}
    assert server.get("/api/cards") == [card]
    server.post(f"/api/cards/{card['id']}/ack")
    assert server.get("/api/cards") == []
    tap = server.post(f"/api/cards/{card['id']}/tap", {"action": "useful"})
    assert tap == {"card_id": card["id"], "outcome": "executed_auto", "refunded": True, "tokens": 3}

    held = server.post(
        "/api/offer", {"kind": "REVIEW", "title": "Review", "value": 0.9, "expires": "2099-01-01T09:00:00"}
    )
    assert (held["card"], held["state"], held["reason_code"], held["tokens"]) == (None, "held", "window_cap", 3)
    assert [trace["trace_id"] for trace in server.get("/api/traces")] == [card["trace_id"], held["trace_id"]]
    assert server.get("/api/traces", limit=1) == [server.get(f"/api/traces/{held['trace_id']}")]
    assert server.get(f"/api/traces/{card['id']}")["chosen"] == "BUILD_FAILED"


def test_an_urgent_offer_passes_the_window_and_shows_text_that_no_trace_has(server):
    server.offer()
    leak = {"kind": "LEAK", "title": "A sensor", "private_title": "Water under Asha's sink", "source": "kitchen"}
    card = server.post("/api/offer", leak | {"priority": "urgent"})["card"]
    assert (card["urgent"], card["source"], card["title"]) == (True, "kitchen", "Water under Asha's sink")
    assert server.get("/api/cards")[-1] == card
    assert "Asha" not in json.dumps(server.get("/api/traces"))
    assert (
        server.post("/api/offer", leak | {"priority": "high", "kind": "DAMP", "topic": "damp"})["reason_code"]
        == "window_cap"
    )


def test_a_candidate_event_may_be_offered(server):
    assert server.offer(type="candidate", ts="2026-05-07T09:00")["title"] == "main is red"


def test_an_offer_is_read_as_an_event_is(server, zone):
    card = server.offer(id=412, title="cut \ud83d", expires="2099-01-01T09:00", surface=None, facts=None)
    assert (card["candidate_ids"], card["title"], card["surface"]) == (["412"], "cut \ufffd", "PHONE_CARD")
    assert datetime.fromisoformat(card["expires"]) == datetime(2099, 1, 1, 9, tzinfo=ZoneInfo(zone))


def test_the_stream_has_the_waiting_cards_and_then_each_new_one(server):
    def next_card():
        return json.loads(next(line for line in lines if line.startswith("data: "))[6:])

    first = server.offer(title="two\nlines")
    with server.connect(server.token) as client, client.stream("GET", "/api/cards/stream") as stream:
        lines = stream.iter_lines()
        assert next_card() == first
        quiet = {"kind": "NOTE", "title": "By the way", "value": 0.9, "surface": "SILENT"}
        server.post("/api/events", {"type": "candidate", "ts": first["ts"], **quiet})
        assert next_card()["title"] == "By the way"


def test_the_stream_tells_of_repeats_and_resolving_whichever_process_does_it(server, engine):
    def next_event():
        name = next(line for line in lines if line.startswith("event: "))[7:]
        card = json.loads(next(lines)[6:])
        return name, card["id"], card["count"]

    card = server.offer(topic="nas", source="kuma")
    with server.connect(server.token) as client, client.stream("GET", "/api/cards/stream") as stream:
        lines = stream.iter_lines()
        assert next_event() == ("card", card["id"], 1)
        server.post(f"/api/cards/{card['id']}/ack")
        assert server.offer(topic="nas", source="kuma") is None
        assert next_event() == ("card_updated", card["id"], 2)
        assert engine.resolve("nas", source="kuma")
        assert next_event() == ("card_over", card["id"], 2)
        server.offer(topic="nas", source="kuma")
        assert next_event() == ("card_updated", card["id"], 3)
        assert server.post("/api/resolve", {"topic": "nas", "source": "kuma"})["resolved"] is True
        assert next_event() == ("card_over", card["id"], 3)


def test_the_stream_has_each_card_of_another_process_once_though_that_acknowledges_it(server, engine):
    def next_title():
        return json.loads(next(line for line in lines if line.startswith("data: "))[6:])["title"]

    def offer(title):
        return engine.offer(aura.Candidate(kind="NOTE", title=title, surface="SILENT")).card

    with server.connect(server.token) as client, client.stream("GET", "/api/cards/stream") as stream:
        lines = stream.iter_lines()
        engine.ack(offer("printed").id)
        assert next_title() == "printed"
        offer("left in the outbox")
        assert next_title() == "left in the outbox"
        server.offer(title="last")
        assert next_title() == "last"


def test_a_held_candidate_is_withdrawn_once(server):
    server.offer(id="a/b", value=0.1)
    answers = [server.post("/api/withdraw", {"candidate_id": "a/b"})["withdrawn"] for _ in range(2)]
    assert answers == [True, False]
    assert server.client.post("/api/resolve", json={"title": "nas"}).status_code == 400


def test_another_process_sees_no_deadline_that_the_server_has_met(server, engine):
    server.post("/api/events", {"type": "device", "event": "lock", "ts": datetime.now().astimezone().isoformat()})
    with aura.Engine.open(engine._home) as other:
        eventually(lambda: (deadline := other.next_deadline()) is None or deadline > datetime.now().astimezone())


def test_a_confirm_runs_the_action_and_a_host_can_ask_what_is_muted(serve, plugin):
    env = plugin("""
import aura, datetime

class Muter:
    manifest = aura.Manifest(name="muter", kinds=("HUSH",))

    def observe(self, signals, ctx): ...

    def propose(self, ctx):
        yield aura.Candidate(id="one", kind="HUSH", title="Mute?", value=0.9, action=aura.Action("HUSH"))

    def execute(self, action, ctx):
        ctx.mute("chat", "A & B", ctx.now + datetime.timedelta(hours=1))

@aura.hookimpl
def aura_agents():
    return [Muter()]
""")
    server = serve(env=env)
    (card,) = eventually(lambda: server.get("/api/cards"))
    assert server.get("/api/muted", app="chat", channel="A & B") == {"muted": False}
    assert server.post(f"/api/cards/{card['id']}/tap", {"action": "confirm"})["outcome"] == "confirmed"
    assert server.get("/api/muted", app="chat", channel="A & B") == {"muted": True}


@pytest.mark.parametrize(
    "join", [lambda lines: f"[{','.join(lines)}]", "\n".join, lambda lines: "\ufeff" + "\r\n".join(lines)]
)
def test_events_come_as_an_array_or_as_lines_and_count_once(shared, join, request):
    events = [
        {"type": "sms", "ts": "2026-05-07T09:00", "sender": request.node.name, "text": t} for t in ("a", "\ud83d")
    ]
    body = join([json.dumps(event) for event in events]).encode()
    counts = [shared.client.post("/api/events", content=body).json() for _ in range(2)]
    assert [(count["accepted"], count["duplicates"]) for count in counts] == [(2, 0), (0, 2)]


def test_phones_payloads_are_taken_as_they_are_and_retries_count_once(serve, heard):
    server = serve(env=heard.env)
    sms = {"from": "AD-HDFCBK-S", "text": "Sent Rs.99", "sentStamp": 1783832400000, "receivedStamp": 1783832402000}
    days = [{"date": f"2026-07-{day} 07:00:00 +0200", "qty": day} for day in (11, 12, 13)]
    posts = [
        {"data": {"metrics": [{"name": "heart_rate_variability", "units": "ms", "data": rows}]}}
        for rows in (days[:2], days[1:])
    ]
    with server.connect(server.sender_token) as phone:
        counts = [phone.post("/api/events", json=post).json() for post in (sms, sms, *posts)]
    assert [(count["accepted"], count["duplicates"]) for count in counts] == [(1, 0), (0, 1), (2, 0), (1, 1)]
    assert [signal.get("text") or signal["value"] for signal in heard()] == ["Sent Rs.99", 11, 12, 13]


def test_a_backfill_may_be_large_and_is_observed_in_time_order(serve, heard):
    server, start = serve(env=heard.env), datetime.fromisoformat("2026-07-01T00:00Z")
    rows = [{"date": str(start - timedelta(minutes=back)), "qty": 70} for back in range(2600)]
    post = {"data": {"metrics": [{"name": name, "data": rows} for name in ("heart_rate", "step_count")]}}
    with server.connect(server.sender_token) as phone:
        counts = [
            phone.post("/api/events", content=json.dumps(post) + " " * 17 * 2**20, timeout=60).json() for _ in range(2)
        ]
    assert [(count["accepted"], count["duplicates"]) for count in counts] == [(5200, 0), (0, 5200)]
    times = [datetime.fromisoformat(signal["ts"]) for signal in heard()]
    assert (len(times), times) == (5200, sorted(times))


def test_eight_clients_that_overlap_have_each_event_accepted_once(shared):
    def post(client_number):
        with shared.connect(shared.sender_token) as client:
            events = (LOCK | {"id": f"crowd {client_number // 2} {serial}"} for serial in range(25))
            return [client.post("/api/events", json=event).json() for event in events]

    with ThreadPoolExecutor(8) as pool:
        counts = [(count["accepted"], count["duplicates"]) for own in pool.map(post, range(8)) for count in own]
    assert sorted(counts) == [(0, 1)] * 100 + [(1, 0)] * 100


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("events", b"", "empty"),
        ("events", b'{"type": "sms"}\n{"type":', "line 2"),
        ("events", b"\xff\xfe", "UTF-8"),
        ("events", b"[" * 100_000, "nested"),
        ("events", b"9" * 5000, "too long"),
        ("events", b"7", "must be an object"),
        ("events", b"{}", "no `type`"),
        ("events", b'{"type": "clock", "ts": "2026-05-07T09:00"}', "unknown event type"),
        ("events", b'{"type": "sms", "ts": "soon", "sender": "", "text": ""}', "`ts`"),
        ("events", b'{"type": "health", "ts": "2026-05-07", "metric": "steps", "value": NaN}', "NaN"),
        ("events", b'{"from": "A", "text": null}', "`text`"),
        ("events", b'{"from": "A", "text": "", "sentStamp": "%sentStamp%"}', "stamps"),
        ("events", b'{"data": {"metrics": [{"name": "step_count", "data": [{"qty": 1}]}]}}', "row 0: its `date`"),
        ("offer", b"[]", "object"),
        ("offer", b"{} {}", "one JSON object"),
        ("offer", b'{"kind": "A", "value": 0.5}', "`title`"),
        ("offer", b'{"kind": "A", "title": "t", "value": 2}', "value"),
        ("offer", b'{"kind": "A", "title": "t", "value": 0.5, "deliverAt": "2099-01-01"}', "field 'deliverAt'"),
        ("offer", b'{"kind": "A", "title": "t", "value": 1e999}', "value"),
        ("offer", b'{"kind": "A", "title": "t", "value": 0.5, "data": {"a": "\\ud83d"}}', "surrogate"),
        ("offer", b'{"kind": "A", "title": "t", "value": 0.5, "expires": "soon"}', "expires"),
        ("offer", b'{"kind": "A", "title": "t", "value": 0.5, "expires": "9999-12-31T23:59:59-23:00"}', "time"),
        ("offer", b'{"kind": "A", "title": "t", "value": 0.5, "action": {"name": "B", "arguments": {}}}', "arguments"),
        ("cards/x/tap", b'{"action": "like"}', "action"),
        ("cards/x/tap", b'{"action": "useful", "note": "n"}', "note"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_body_gets_400_and_its_cause(shared, path, body, cause):
    answer = shared.client.post(f"/api/{path}", content=body)
    assert answer.status_code == 400
    assert cause in answer.json()["error"]


def test_the_good_events_beside_a_bad_one_are_kept(shared):
    good = LOCK | {"id": "beside a bad one"}
    error = shared.client.post("/api/events", json=[good, {"type": "sms"}]).json()["error"]
    assert error.startswith("signal 1: ")
    assert shared.post("/api/events", good)["duplicates"] == 1


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/api/traces/nothing", 404),
        ("POST", "/api/cards/nothing/ack", 404),
        ("GET", "/api/nowhere", 404),
        ("GET", "/api/offer", 405),
        ("GET", "/api/traces?limit=-1", 400),
        ("GET", "/api/muted?app=a", 400),
    ],
)
def test_other_errors_are_json_too(shared, method, path, status):
    answer = shared.client.request(method, path)
    assert (answer.status_code, list(answer.json())) == (status, ["error"])


def test_the_docs_list_every_route():
    page = (Path(__file__).parents[2] / "docs/http.md").read_text("utf-8")
    routes = {f"{min(route.methods)} {route.path}" for route in api.routes(None)}
    named = {re.sub(r"\{(\w+).*?}", lambda part: part[1].upper(), route) for route in routes}
    assert set(re.findall(r"^\| `((?:GET|POST|DELETE) /[^`?]+)", page, re.MULTILINE)) == named


def test_a_rule_is_added_named_listed_and_removed(server):
    rule = {"name": "football", "rule": "never about football"}
    assert server.post("/api/rules", {"rule": rule["rule"]}) == rule
    assert server.get("/api/rules") == [rule]
    assert server.post("/api/offer", {"kind": "NEWS", "title": "Football", "value": 0.9})["rule"] == "football"
    assert server.client.delete("/api/rules/football").json() == {"name": "football", "removed": True}
    assert server.client.delete("/api/rules/football").status_code == 404
