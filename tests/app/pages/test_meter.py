"""The meter, against loops that run in this process and so outside the server's."""

import re

from playwright.sync_api import expect

from page_support import button, expect_said


def test_move_to_options_ends_a_loop_in_another_process(engine, server, visit):
    page = visit(server, "/energy")
    expect(button(page, "Move to options")).to_be_disabled()
    with engine.session() as session, session.turn() as turn:
        panel, loop = page.get_by_role("region", name=f"Session {session.id}"), turn.loop()
        for cycle in loop:
            cycle.note(option=f"Route {cycle.number}")
            if cycle.number == 1:
                cycle.charge(tokens_in=40_000)
                page.wait_for_timeout(1100)  # a session is stored at the first cycle after each second
                continue
            expect(panel.get_by_role("meter", name="Loop")).to_contain_text("2 of 6 cycles")
            expect(panel.get_by_role("meter", name="Energy")).to_contain_text(re.compile(r"4\d(\.\d+)? of 500"))
            button(panel, "Move to options").click()
            expect_said(page, "The loop moves to options")
    result = loop.result
    assert (result.state, result.reason, result.options) == ("OPTIONS", "move_to_options", ("Route 1", "Route 2"))
    expect(panel).to_contain_text("closed")
    expect(button(page, "Move to options")).to_have_count(0)


def test_the_modes_tighten_a_loop_and_its_breach_has_a_banner(engine, server, visit):
    page = visit(server, "/energy")
    eco = page.get_by_role("switch", name="Eco")
    eco.click()
    expect(eco).to_be_checked()
    expect(page.get_by_role("meter", name="Energy")).to_contain_text("0 of 300")
    with engine.session(mode="decide_first") as session, session.turn() as turn:
        assert len(list(turn.loop())) == 3
        expect(page.get_by_role("region", name="Session").get_by_text("Decide-First", exact=True)).to_be_visible()
        banner = "Budget reached. A loop reached its limit on cycles (3 of 3)."
        expect(page.get_by_role("main").get_by_text(banner)).to_be_visible()
        page.get_by_role("link", name="Today").click()
        expect(page.get_by_role("main").get_by_text(banner)).to_be_visible()
        expect(button(page, "Move to options")).to_be_enabled()

    page.get_by_role("link", name="Energy").click()
    eco.click()
    expect(eco).not_to_be_checked()
    page.get_by_role("switch", name="Decide-First").click()
    expect_said(page, "Decide-First is on.")
    assert (engine.settings()["closure.eco"], engine.settings()["closure.decide_first"]) == (False, True)
    engine.configure("closure.regulatory", True)
    expect(eco).to_be_checked()
    expect(eco).to_be_disabled()


def test_energy_comes_forward_in_the_menu_while_a_loop_runs(engine, server, visit):
    tabs = visit(server).get_by_role("navigation", name="Pages").get_by_role("link")
    daily = ["Report", "Memory", "Connect", "Settings"]
    expect(tabs).to_have_text(["Today", *daily, "Energy"])
    with engine.session() as session, session.turn():
        expect(tabs).to_have_text(["Today", "Energy", *daily])
    expect(tabs).to_have_text(["Today", *daily, "Energy"])
