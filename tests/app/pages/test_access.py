"""Every screen passes axe's checks and fits its width, on a small phone in the dark and on a desktop in the light."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest
from axe_playwright_python.sync_playwright import Axe

import aura
import busy_month
from page_support import open_drawer
from support import KEY, idea

SCREENS = ("/", "/energy", "/memory", "/report", "/connections?add=ntfy", "/settings")


def check_screens(page, width, paths=SCREENS):
    for path in paths:
        page.goto(f".{path}")
        if page.get_by_role("article").count():
            open_drawer(page.get_by_role("article").first)
        page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
        found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
        assert found.violations_count == 0, f"{path}: {found.generate_report()}"
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        assert page.evaluate("document.getAnimations().length") == 0, path


@pytest.mark.parametrize(("width", "scheme"), [(320, "dark"), (1280, "light")])
def test_every_screen_is_accessible(chatty, server, visit, width, scheme):
    long = "W" * 60
    facts = {long: long, "load": aura.Fact(84, (20, 50))}
    chatty.offer(idea(long, 1, title=long, body=long, facts=facts, surface="WATCH", action=aura.Action("RERUN")))
    chatty.tap(chatty.offer(idea(surface="SILENT")).card.id, "useful")
    chatty.offer(idea("TRIFLE", 0.1))
    chatty.configure(f"urgent.{long}", True)
    chatty.offer(idea("LEAK", priority="urgent", source=long))
    chatty.configure(f"rule.{long}", f"kind=X{long}")
    server.post(
        "/api/events", {"type": "calendar", "ts": "2026-05-07", "id": "1", "title": long, "start": "2099-05-08"}
    )
    page = visit(server, viewport={"width": width, "height": 700}, color_scheme=scheme, reduced_motion="reduce")
    with chatty.session(mode="decide_first") as session, session.turn() as turn:
        list(turn.loop())
        check_screens(page, width)


@pytest.mark.parametrize(("width", "scheme"), [(360, "light"), (1280, "dark")])
def test_a_new_store_and_a_busy_one_are_accessible(home, zone, serve, visit, width, scheme):
    options = {"viewport": {"width": width, "height": 700}, "color_scheme": scheme, "reduced_motion": "reduce"}
    page = visit(new := serve(), **options)
    check_screens(page, width, ("/", "/report", "/connections"))
    page.close()
    new.stop()
    shutil.rmtree(home)
    with aura.Engine.open(home, key=KEY, tz=zone, simulated=True) as engine:
        busy_month.live(engine, 2, datetime.now(UTC))
        engine.senders.add("nas", urgent=True)
        engine.snooze(datetime.now(UTC) + timedelta(hours=1))
    check_screens(visit(serve(), **options), width, ("/", "/memory", "/report", "/settings"))
