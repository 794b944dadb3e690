"""The demo stops at each card that wants a tap."""

import asyncio

import aura
from aura.aio import AsyncEngine
from aura.app.demo import ZONE, Demo


def walk(answer):
    async def stops():
        async with AsyncEngine(aura.Engine.temporary(tz=ZONE)) as engine:
            demo, seen = Demo(engine), []
            while not demo.finished:
                await demo.advance()
                outcome = await answer(engine, demo)
                seen.append((demo.step, demo.card.kinds[0], demo.wanted, outcome))
            return seen, demo.steps

    return asyncio.run(stops())


def test_each_flow_can_be_tapped_through():
    async def tap(engine, demo):
        return (await engine.tap(demo.card.id, demo.wanted, now=demo.now)).outcome

    assert walk(tap) == (
        [
            (1, "SHOW_BRIEF", "useful", "executed_auto"),
            (2, "MUTE_GROUP_30", "confirm", "confirmed"),
            (3, "BATCH_DIGEST", "useful", "executed_auto"),
            (4, "SURFACE_ANOMALY", "useful", "executed_auto"),
        ],
        4,
    )


def test_every_stop_comes_even_if_nothing_is_tapped():
    stops, _ = walk(lambda engine, demo: asyncio.sleep(0))
    assert [kind for _, kind, *_ in stops] == ["SHOW_BRIEF", "MUTE_GROUP_30", "BATCH_DIGEST", "SURFACE_ANOMALY"]


def test_a_demo_leaves_nothing_behind(serve, home, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    server = serve("--demo", env={"TMPDIR": str(scratch)})
    assert server.get("/api/budget") == {"tokens": 1, "ceiling": 3, "as_of": "2026-05-07"}  # a brief, an alert
    assert list(scratch.iterdir())
    assert server.stop() == 0
    assert not list(scratch.iterdir())
    assert not home.exists()
