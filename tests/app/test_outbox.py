"""However many cards there are, the surfaces hear of each once."""

import asyncio
from collections import Counter

import pytest

from aura.aio import AsyncEngine
from aura.app import outbox
from support import at, idea


@pytest.mark.parametrize("is_raised_here", [True, False])
def test_a_card_is_not_new_again_once_it_is_no_longer_followed(engine, monkeypatch, is_raised_here):
    monkeypatch.setattr(outbox, "_MOST_FOLLOWED", 3)

    async def heard():
        async with AsyncEngine(engine) as running:
            box = outbox.Outbox(running, at)
            with box.subscription() as queue:
                await box.sort()
                for number in range(6):
                    card = engine.offer(idea(f"NOTE_{number}", surface="SILENT"), now=at()).card
                    if is_raised_here:
                        box.note_raised_here(card.id, card.ts)
                        await box.sort()
                    engine.ack(card.id, now=at())
                for _ in range(3):
                    box.may_have_updates = True
                    await box.sort()
                return Counter(news.card.id for news in queue if news.name == "card")

    assert list(asyncio.run(heard()).values()) == [1] * 6
