"""Catching up after a suspend or a stop, on a clock that the test moves."""

import asyncio

import pytest

import aura
from aura.aio import AsyncEngine
from aura.app import outbox, upkeep
from aura.app.host import Host
from support import KEY, T0, ZONE, at, idea


@pytest.fixture
def zone():
    return ZONE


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
        await host.sort_outbox()
        assert (undelivered(engine, host.time), engine.budget(now=host.time).tokens) == ([], 2)

    on_laptop(engine, home, work)


def test_a_long_outbox_is_not_listed_at_rest_until_a_cards_time_is_up(engine, home, monkeypatch):
    monkeypatch.setattr(outbox, "_LISTED_PER_S", 0.0001)  # so that one card is as many as hours of rest
    engine.offer(idea(), now=T0)
    listings, pending = [], aura.Engine.pending
    monkeypatch.setattr(aura.Engine, "pending", lambda self, **when: listings.append(1) or pending(self, **when))

    async def work(host):
        await host.sort_outbox()
        await asyncio.sleep(0.3)
        listings.clear()
        host.time = at(1)
        await host.sort_outbox(at_rest=True)
        assert not listings
        host.time = at(61)
        await host.sort_outbox(at_rest=True)
        assert listings
        assert undelivered(engine, host.time) == ["BUILD_FAILED"]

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
