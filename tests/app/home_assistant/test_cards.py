"""Cards and taps, through a real `aura serve` and the real Home Assistant."""

import random
import re
import signal
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from docs_support import Reader, examples, steps_tested_elsewhere
from home_assistant_support import HomeAssistant
from programs import aura, aura_json, connect
from server_support import eventually
from support import idea

pytestmark = pytest.mark.full
PAGE = "docs/connections/home-assistant.md"


def taps(engine):
    return [record.taps for record in engine.review.cards()]


def test_connecting_finds_the_one_phone_and_says_what_is_wrong(tmp_path, home, engine):
    def refusal(*flags, token=None):
        done = aura(home, "connect", "home-assistant", house.url, "--yes", *flags, stdin=f"{token or house.token}\n")
        assert done.returncode != 0
        assert house.token not in done.stdout + done.stderr
        return " ".join(done.stderr.split())

    with HomeAssistant(tmp_path) as house:
        assert "has no phone; sign in" in refusal()
        phone = house.add_phone("Mira's Pixel 8")
        assert "refused the access token" in refusal(token="wrong")
        assert "an administrator's" in refusal(token=house.tokens["user"])
        connect(home, "home-assistant", f"{house.url}/lovelace/0", secret=house.token)
        house.add_phone("Tablet", takes_pushes=False)
        aura_json(home, "connect", "test", "home-assistant")  # it keeps to the phone that it found
        assert "--set phone=NAME from: mira_s_pixel_8, tablet" in refusal("--name", "other")
        assert "no phone named pixel" in refusal("--name", "other", "--set", "phone=pixel")
        assert "takes no notifications" in refusal("--name", "other", "--set", "phone=notify.mobile_app_tablet")
        assert [push["title"] for push in phone.pushes] == ["Aura is connected"]  # of the test, and none of a check


def test_the_token_does_not_follow_a_redirect(house, home, engine):
    class Moved(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(302)
            self.send_header("Location", house.url + self.path)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Moved) as old:
        threading.Thread(target=old.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{old.server_port}"
        done = aura(home, "connect", "home-assistant", address, "--yes", stdin=f"{house.token}\n")
        old.shutdown()
    assert "has moved" in done.stderr


@pytest.mark.parametrize("is_apple", [False, True], ids=["android", "ios"])
def test_a_card_rings_once_changes_quietly_and_is_cleared_and_its_buttons_work(connected, serve, engine, is_apple):
    phone = connected(is_apple=is_apple)
    server = serve()
    server.offer(topic="main", body="7 tests fail", url="https://example.org/7")
    first = phone.wait_for(title="main is red", message="7 tests fail")
    assert first["data"]["url" if is_apple else "clickAction"] == "https://example.org/7"
    eventually(lambda: server.get("/api/cards") == [])
    server.offer(topic="main", title="main is still red", body="8 tests fail")
    assert phone.wait_for(title="main is still red")["data"]["tag"] == first["data"]["tag"]
    server.post("/api/resolve", {"topic": "main"})
    eventually(lambda: not phone.showing)

    server.offer("QUIET", title="Quiet", body="no sound", surface="SILENT")
    phone.wait_for(title="Quiet")
    server.offer("ASK", title="Run again?", body="main", action={"name": "RERUN"})
    ask = phone.wait_for(title="Run again?")
    server.offer("SMOKE", title="Smoke", body="kitchen", priority="urgent")
    smoke = phone.wait_for(title="Smoke")
    if is_apple:
        assert smoke["data"]["push"]["sound"]["critical"] == 1
    else:
        assert [smoke["data"][key] for key in ("channel", "importance", "priority")] == ["alarm_stream", "max", "high"]
    assert phone.rings == [first, ask, smoke]

    for stray in ({}, {"action": 7}, {"action": "OPEN_DOOR"}, {"action": "AURA_forged"}):
        phone.fire(stray)
    phone.press(ask, "Confirm")
    phone.press(smoke, "Useful")
    phone.press(smoke, "Useful")
    eventually(lambda: taps(engine)[3])
    assert (taps(engine), server.get("/api/budget")["tokens"]) == ([(), (), ("confirm",), ("useful",)], 1)
    assert server.errors == ""


def test_a_cards_text_stays_text_and_fits_a_push(connected, serve):
    phone = connected()
    server = serve()
    server.offer("A", title="<b>R&D</b>", body=r"{{ 6 * 7 }} in C:\new :smile: at 10:30")
    server.offer("B", title="Command", body="clear_notification")
    server.offer("C", title="Long", body="<é>" * 1000)
    assert (
        phone.wait_for(title="&lt;b&gt;R&amp;D&lt;/b&gt;")["message"]
        == "{{ 6 * 7 }} in C:&#92;new &#58;smile: at 10:30"
    )
    assert phone.wait_for(title="Command") in phone.showing.values()
    assert re.fullmatch(r"(&lt;|é|&gt;){300,}…", phone.wait_for(title="Long")["message"])


def test_a_card_that_the_relay_refused_is_not_delivered_and_rings_later(connected, serve):
    phone = connected(is_apple=True)
    phone.relay_status = 500
    server = serve()
    card = server.offer()
    assert "could not push" in eventually(lambda: server.errors)
    assert server.get("/api/cards") == [card]
    phone.relay_status = 201
    eventually(lambda: server.get("/api/cards") == [], 60)
    assert len(phone.rings) == 1


@pytest.mark.parametrize("is_apple", [False, True], ids=["android", "ios"])
def test_a_card_that_arrived_as_aura_died_does_not_ring_again(connected, serve, engine, is_apple):
    phone = connected(is_apple=is_apple)
    server = serve()
    phone.on_push = server.process.kill
    engine.offer(idea())
    server.process.wait(30)
    phone.showing.clear()  # the person swiped it away
    server = serve()
    eventually(lambda: server.get("/api/cards") == [])
    assert (len(phone.pushes), len(phone.rings)) == (2, 1)


def test_a_tap_made_while_aura_was_down_is_taken_when_it_is_back(house, connected, serve, engine):
    phone = connected()
    server = serve()
    server.offer()
    push = eventually(lambda: phone.rings)[0]
    server.stop(signal.SIGKILL)
    phone.fire({})
    phone.fire({"action": "OPEN_DOOR"})
    phone.press(push, "Useful")
    server = serve()
    eventually(lambda: taps(engine) == [("useful",)])
    assert server.get("/api/budget")["tokens"] == 3
    eventually(lambda: house.listeners("aura_connected") == 1)  # each script ends the one before it


def test_the_documented_commands_connect_and_ring(tmp_path):
    with HomeAssistant(tmp_path) as house, Reader(tmp_path, {"http://homeassistant.local:8123": house.url}) as reader:
        phone = house.add_phone()
        for command, shown in steps_tested_elsewhere(PAGE):
            reader.type(command, shown, {"Long-lived access token:": house.token})
        phone.wait_for(title="Aura is connected")


def test_the_documented_automation_keeps_a_tap_over_a_restart_of_both(tmp_path, home, serve, engine):
    [automation] = (example for example in examples(PAGE, "yaml") if "automation" in example)
    with HomeAssistant(tmp_path, automation) as house:
        phone = house.add_phone()
        connect(home, "home-assistant", house.url, secret=house.token)
        server = serve()
        server.offer()
        push = eventually(lambda: phone.rings)[0]
        server.stop()
        house.restart()
        phone.press(push, "Dismiss")
        serve()
        eventually(lambda: taps(engine) == [("dismiss",)])


def test_the_documented_notifier_raises_a_card_and_resolves_it(tmp_path, home, serve, engine):
    [sender] = aura_json(home, "senders", "add", "house", "--urgent")
    engine.configure("window_min", 0)
    server = serve()
    [notifier] = (example for example in examples(PAGE, "yaml") if "platform: rest" in example)
    (tmp_path / "secrets.yaml").write_text(f"aura_token: Bearer {sender['token']}")
    with HomeAssistant(tmp_path, notifier.replace("http://127.0.0.1:2872", server.url.rstrip("/"))) as house:
        house.post("services/notify/aura", {"message": "The washing is done"})
        assert engine.review.cards() or engine.review.why_not()
        leak = {"title": "Water leak", "message": "Under the sink", "data": {"priority": "urgent", "tag": "leak"}}
        house.post("services/notify/aura", leak)
        *_, card = server.get("/api/cards")
        assert (card["title"], card["body"], card["source"]) == ("Water leak", "Under the sink", "house")
        assert card["urgent"]
        house.post("services/notify/aura", {"message": "clear_notification", "data": {"tag": "leak"}})
        assert engine.review.cards()[-1].over


@pytest.mark.parametrize("seed", [1, 2])
def test_killing_both_at_random_loses_no_card_and_rings_none_twice(tmp_path, home, serve, engine, seed):
    chance = random.Random(seed)
    for name, value in {"window_min": 0, "urgent_per_day": 24}.items():
        engine.configure(name, value)
    with HomeAssistant(tmp_path) as house:
        phone = house.add_phone(is_apple=seed % 2 == 0)
        house.restart()
        connect(home, "home-assistant", house.url, secret=house.token)
        server, titles = serve(), []
        for turn, victim in enumerate(chance.sample(["aura"] * 7 + ["house"] * 3, 10)):
            titles.append(f"Alarm {turn}")
            assert server.offer(f"K{turn}", title=titles[-1], body="now", source=f"s{turn}", priority="urgent")
            time.sleep(chance.choice([0.01, 0.03, 0.1]) * chance.random())
            if victim == "aura":
                server.stop(signal.SIGKILL)
                server = serve()
            else:
                house.kill()
                house.start()
        eventually(lambda: server.get("/api/cards") == [], 120)
        rung = [push["title"] for push in phone.rings]
        assert sorted(push["title"] for push in phone.showing.values()) == titles
        print(f"{len(rung)} of {len(titles)} rang, in {len(phone.pushes)} pushes")
        assert len(rung) == len(set(rung)) >= (len(titles) if seed % 2 else len(titles) // 2)
