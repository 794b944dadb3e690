"""Starting, sleeping, sharing the store and stopping."""

import json
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest

from server_support import eventually
from support import idea

ASK = {"action": {"name": "RERUN"}}


def command(home, *args, program=("-m", "aura")):
    line = [sys.executable, *program, "--home", home, *map(str, args)]
    return subprocess.run(line, capture_output=True, text=True, timeout=60)


def with_hangup(handling):
    return "-c", f"from signal import *; signal(SIGHUP, {handling}); from aura.cli import main; main()"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_it_cleanly_with_a_stream_open(serve, home, number):
    server = serve(program=with_hangup("SIG_DFL"))
    with server.client.stream("GET", "/api/cards/stream") as stream:
        assert server.stop(number) == 0
        assert stream.read() == b": open\n\n"  # it was ended, not cut
    assert (server.errors, server.process.stdout.read()) == ("", b"")
    assert not (home / "memory.sqlite-wal").exists()


def test_under_nohup_it_outlasts_its_terminal(serve):
    server = serve(program=with_hangup("SIG_IGN"))
    server.process.send_signal(signal.SIGHUP)
    with pytest.raises(subprocess.TimeoutExpired):
        server.process.wait(1)
    assert server.get("/api/budget")["tokens"] == 3


def test_it_opens_the_page_with_a_link_that_works_once(serve, tmp_path):
    (browser := tmp_path / "browser").write_text('#!/bin/sh\nprintf %s "$1" >"$0.link"\n')
    browser.chmod(0o700)
    (noted := tmp_path / "browser.link").touch()
    server = serve(browser=browser)
    link = eventually(noted.read_text)
    assert (link.startswith(server.url), server.token in link) == (True, False)
    with server.connect() as first, server.connect() as second:
        assert "<h1>Today</h1>" in first.get(link, follow_redirects=True).text
        assert second.get(link).status_code == 401


def test_a_start_that_cannot_work_says_why_and_makes_no_store(shared, home):
    without_extra = ("-c", "import sys; sys.modules['uvicorn'] = None; from aura.cli import main; main()")
    for result, cause in [
        (command(home, "serve", "--no-open", "--port", urlsplit(shared.url).port), "is in use"),
        (command(home, "serve", "--no-open", "--port", 0, "--source", "pigeon"), "no source named 'pigeon'"),
        (command(home, "serve", "--no-open", "--port", 0, program=without_extra), ".[app]"),
    ]:
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
        assert cause in result.stderr
    assert not home.exists()


@pytest.mark.parametrize(("chosen", "serving", "after"), [(None, 600, 60), (90, 90, 90), (60, 60, 60), (600, 600, 600)])
def test_confirm_cards_get_ten_minutes_unless_the_person_chose(serve, engine, chosen, serving, after):
    engine.configure("confirm_timeout_s", chosen)
    server = serve()
    server.offer(**ASK)
    (record,) = engine.review.cards()
    assert record.answer_by - record.card.ts == timedelta(seconds=serving)
    assert engine.settings()["confirm_timeout_s"] == after
    server.stop(signal.SIGKILL)
    assert engine.settings()["confirm_timeout_s"] == after


def test_tz_leaves_the_stores_zone(serve, engine, home):
    server = serve("--tz", "Asia/Kathmandu")
    assert "keeps its time zone" in server.errors
    assert json.loads(command(home, "config", "tz", "--json").stdout) == {"tz": str(engine.tz)}


def test_it_delivers_what_another_process_scheduled(engine, server):
    engine.offer(idea(surface="SILENT", deliver_at=datetime.now(UTC) + timedelta(seconds=1)))
    assert [card["title"] for card in eventually(lambda: server.get("/api/cards"))] == ["main is red"]


def printed_by_tick(home, *args):
    done = command(home, "tick", "--json", *args)
    assert (done.returncode, done.stderr) == (0, "")
    return [json.loads(line)["id"] for line in done.stdout.splitlines()]


def test_tick_prints_only_what_the_servers_surfaces_have_left(server, home):
    card = server.offer()
    assert printed_by_tick(home) == []
    assert [waiting["id"] for waiting in server.get("/api/cards")] == [card["id"]]
    assert printed_by_tick(home, "--now", (datetime.now(UTC) + timedelta(minutes=2)).isoformat()) == [card["id"]]
    assert server.get("/api/cards") == []


def test_tick_takes_over_when_the_last_server_is_killed(serve, home):
    first, second = serve(), serve()
    card = first.offer()
    first.stop(signal.SIGKILL)
    assert printed_by_tick(home) == []
    second.stop(signal.SIGKILL)
    assert printed_by_tick(home) == [card["id"]]


def test_an_offer_leaves_the_server_a_card_whose_turn_has_come(server, home):
    due = (datetime.now(UTC) + timedelta(minutes=5)).isoformat()
    assert server.offer(title="Take the pill", deliver_at=due) is None
    done = command(home, "offer", "NOTE", "A note", "--value", 0.01, "--now", due, "--json")
    assert json.loads(done.stdout)["other_cards"] == []
    assert [card["title"] for card in server.get("/api/cards")] == ["Take the pill"]


def test_a_card_that_nothing_showed_gives_its_token_back_and_is_in_the_status(engine, server, home):
    engine.configure("confirm_timeout_s", 3)
    card = server.offer(**ASK)
    eventually(lambda: server.get("/api/budget")["tokens"] == 3)
    status = json.loads(command(home, "status", "--json").stdout)
    assert ([lost["card_id"] for lost in status["health"]["undelivered"]], status["healthy"]) == ([card["id"]], False)


def test_an_outsiders_source_and_surface_run_and_a_broken_one_spoils_nothing(serve, plugin, tmp_path):
    env = plugin(f"""
import aura

class Doorbell:
    name = "doorbell"

    async def run(self, host, argument):
        await host.engine.ingest(aura.Proposal(ts=host.now(), kind="RING", title=argument, value=0.9))

class Broken:
    name = "broken"

    async def run(self, host, argument):
        raise KeyError("someone's text")

class Lamp:
    name = "lamp"

    async def run(self, host, argument):
        async for card in host.cards():
            await host.engine.ack(card.id)
            open({str(tmp_path / "lamp")!r}, "w").write(card.title)

@aura.hookimpl
def aura_sources():
    return [Doorbell()]

@aura.hookimpl
def aura_surfaces():
    return [Broken(), Lamp()]
""")
    server = serve("--source", "doorbell=At the door", env=env)
    assert eventually(lambda: (tmp_path / "lamp").exists() and (tmp_path / "lamp").read_text()) == "At the door"
    assert server.get("/api/cards") == []
    assert set(server.errors.splitlines()) == {"The surface broken failed, and will be tried again: KeyError"}
