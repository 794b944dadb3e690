"""Starting, sleeping, sharing the store and stopping."""

import asyncio
import json
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest

import aura
from aura.aio import AsyncEngine
from aura.app import upkeep
from aura.app.host import Host
from server_support import eventually
from support import KEY, T0, at, idea

ASK = {"action": {"name": "RERUN"}}


def command(home, *args, program=("-m", "aura")):
    line = [sys.executable, *program, "--home", home, *map(str, args)]
    return subprocess.run(line, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_cleanly_with_a_stream_open(server, home, number):
    with server.client.stream("GET", "/api/cards/stream") as stream:
        assert server.stop(number) == 0
        assert stream.read() == b": open\n\n"  # it was ended, not cut
    assert (server.errors, server.process.stdout.read()) == ("", b"")
    assert not (home / "memory.sqlite-wal").exists()


def test_a_start_that_cannot_work_says_why_and_makes_no_store(shared, home):
    without_extra = ("-c", "import sys; sys.modules['uvicorn'] = None; from aura.cli import main; main()")
    for result, cause in [
        (command(home, "serve", "--no-open", "--port", urlsplit(shared.url).port), "is in use"),
        (command(home, "serve", "--no-open", "--port", 0, "--source", "pigeon"), "no source named 'pigeon'"),
        (command(home, "serve", "--no-open", "--port", 0, program=without_extra), "aura-engine[app]"),
    ]:
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
        assert cause in result.stderr
    assert not home.exists()


@pytest.mark.parametrize(("chosen", "serving", "after"), [(None, 600, 60), (90, 90, 90)])
def test_confirm_cards_get_ten_minutes_unless_the_person_chose(serve, engine, chosen, serving, after):
    engine.configure("confirm_timeout_s", chosen)
    server = serve()
    server.offer(**ASK)
    (record,) = engine.review.cards()
    assert record.answer_by - record.card.ts == timedelta(seconds=serving)
    server.stop()
    assert engine.settings()["confirm_timeout_s"] == after


def test_it_delivers_what_another_process_scheduled(engine, server):
    engine.offer(idea(surface="SILENT", deliver_at=datetime.now(UTC) + timedelta(seconds=1)))
    assert [card["title"] for card in eventually(lambda: server.get("/api/cards"))] == ["main is red"]


def test_a_card_that_nothing_showed_gives_its_token_back_and_is_in_the_status(engine, server, home):
    engine.configure("confirm_timeout_s", 1)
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
    assert server.errors == "The surface broken failed, and will be tried again: KeyError\n"


class Laptop(Host):
    """Its wall clock moves only when the test says, while its timers run on as if no time had passed."""

    time = T0

    def now(self):
        return self.time


def on_laptop(engine, home, work, start=T0):
    async def main():
        async with asyncio.timeout(30), AsyncEngine(engine) as face:
            host = Laptop(face, home, aura.ReadOptions(tz=engine.tz), None)
            host.time = start
            async with upkeep.running(host, []):
                return await work(host)

    return asyncio.run(main())


def undelivered(engine, now):
    return [card.kinds[0] for card in engine.review.checkup(now=now).undelivered]


def test_after_a_suspend_it_shows_what_is_still_good_and_refunds_what_was_missed(engine, home):
    engine.configure("window_min", 0, now=T0)
    engine.ack(engine.offer(idea("SEEN"), now=T0).card.id, now=T0)
    engine.offer(idea("MISSED"), now=T0)
    engine.offer(idea("STILL_GOOD", deliver_at=at(120), expires=at(300)), now=T0)
    engine.offer(idea("STALE", surface="SILENT", deliver_at=at(60), expires=at(90)), now=T0)

    async def work(host):
        cards = host.cards()
        assert (await anext(cards)).kinds == ("MISSED",)
        host.time = at(180)
        assert (await anext(cards)).kinds == ("STILL_GOOD",)
        assert undelivered(engine, host.time) == ["MISSED"]
        assert engine.budget(now=host.time).tokens == 1

    on_laptop(engine, home, work)


def test_a_card_that_was_shown_just_before_a_suspend_stays_paid_for(engine, home):
    card = engine.offer(idea(), now=T0).card

    async def work(host):
        await anext(host.cards())
        engine.ack(card.id, now=T0)
        host.time = at(180)
        await host._sort_outbox()
        assert (undelivered(engine, host.time), engine.budget(now=host.time).tokens) == ([], 2)

    on_laptop(engine, home, work)


def test_a_card_that_expired_while_the_server_was_down_is_refunded(engine, home):
    engine.offer(idea(), now=T0)

    async def work(host):
        assert (undelivered(engine, host.time), engine.budget(now=host.time).tokens) == (["BUILD_FAILED"], 3)

    on_laptop(engine, home, work, start=at(180))


def test_subscribers_hear_of_other_processes_and_of_midnight_but_not_of_their_own_reading(engine, home):
    async def work(host):
        changes = host.changes()
        await anext(changes)
        change = asyncio.ensure_future(anext(changes))
        await host.engine.do(engine.traces, now=T0)
        assert not (await asyncio.wait([change], timeout=2.5))[0]
        with aura.Engine.open(home, key=KEY, agents=[]) as other:
            other.configure("ceiling", 2, now=T0)
        await change
        host.time = at(days=1)
        await anext(changes)

    engine.tick(now=T0)
    on_laptop(engine, home, work)
