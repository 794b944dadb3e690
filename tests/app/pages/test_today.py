"""The three flows, the drawer and the dots."""

import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

import aura
from page_support import button, expect_dots, expect_said, item, open_drawer
from server_support import eventually
from support import idea

SECTIONS = ["Why now", "What I saw", "What I considered", "What I chose and why", "What you can do"]
MARKUP = '<img src=/x onerror="document.title=1"><script>x</script>[bold red]{{ 7*7 }}'


def test_the_three_flows(serve, visit):
    page = visit(serve("--demo"))
    tray = page.get_by_role("region", name="Waiting quietly")

    brief = item(page, "DSA Quiz at 09:00, leave by 08:15")
    expect_dots(page, 1)
    expect(item(tray, "Slept 5 h 12 min")).to_be_visible()
    expect(item(tray, "Leave by 08:15 for DSA Quiz")).to_contain_text("Due at 08:00")
    drawer = open_drawer(brief)
    expect(drawer.get_by_role("heading")).to_have_text(SECTIONS)
    sleep = drawer.get_by_role("row", name="Sleep 5")
    expect(sleep.locator("th, td")).to_have_text(["Sleep", "5 h 12 min", "7 to 9 h"])
    considered = ["DSA Quiz at 09:00, leave by 08:15", "Leave by 08:15 for DSA Quiz", "Staying silent"]
    expect(drawer.get_by_role("listitem").locator(".name")).to_have_text(considered)
    assert "_" not in drawer.inner_text()
    expect(drawer.get_by_role("listitem").locator(".kind")).to_have_text(["SHOW_BRIEF", "LEAVE_BY_ALERT", "do_nothing"])
    term = drawer.get_by_role("listitem").first.get_by_text("value", exact=True)
    expect(term).to_be_hidden()
    drawer.get_by_role("listitem").first.click()
    expect(term).to_be_visible()
    button(brief, "Useful").click()
    expect_dots(page, 2)

    button(page, "Next").click()
    expect(item(page.get_by_role("region", name="Cards"), "Leave by 08:15 for DSA Quiz")).to_be_visible()
    mute = item(page, "Mute Thesis Studio 4B for 30 min?")
    button(mute, "Confirm").click()
    expect(mute).to_contain_text("Confirmed")
    expect_dots(page, 1)
    expect(open_drawer(mute)).to_contain_text("On a watch: Muting a group for 30 min, Unusual for you")

    button(page, "Next").click()
    button(item(tray, "while muted: 3 actionable, 44 social"), "Useful").click()
    expect_dots(page, 2)

    button(page, "Next").click()
    spending = item(page, "₹37,000 spent in 3 days")
    expect(spending).to_contain_text("the balance reaches zero")
    expect_dots(page, 2)
    button(spending, "Useful").click()
    expect_dots(page, 3)
    expect(button(spending, "Useful")).to_have_attribute("aria-pressed", "true")
    expect(open_drawer(spending)).to_contain_text("37,000 INR")
    expect(button(page, "Next")).to_have_count(0)


def test_the_drawers_four_actions(chatty, server, visit):
    ran = []
    chatty.on_action("RERUN", ran.append)
    asking = chatty.offer(idea("ASK", 1, title="Run it again?", action=aura.Action("RERUN"))).card
    telling = chatty.offer(idea("TELL", 1)).card
    page = visit(server, refusals=True)

    drawer = open_drawer(item(page, "Run it again?"))
    button(drawer, "Confirm").click()
    expect(button(drawer, "Confirm")).to_be_disabled()
    chatty.tick()
    assert (len(ran), chatty.trace(asking.id)["outcome"]) == (1, "confirmed")

    drawer = open_drawer(item(page, "main is red"))
    expect(button(drawer, "Confirm")).to_be_disabled()
    button(drawer, "Dismiss").click()
    expect(drawer).to_contain_text("you dismissed it")
    assert chatty.trace(telling.id)["outcome"] == "dismissed"

    drawer.get_by_text("Edit", exact=True).click()
    button(drawer, "Keep the correction").click()
    expect(drawer.get_by_role("alert")).to_have_text("A correction must have from 1 to 10000 characters.")
    expect(drawer.get_by_role("textbox", name="What did Aura get wrong?")).to_be_focused()
    page.keyboard.type("It was a flaky test & no more")
    button(drawer, "Keep the correction").click()
    expect_said(page, "Your correction is kept.")
    (kept,) = chatty.memory.export()["corrections"]
    assert (kept["trace_id"], kept["note"]) == (telling.trace_id, "It was a flaky test & no more")

    drawer.get_by_text("Tell me when not to").click()
    drawer.get_by_label("From").fill("22:00")
    drawer.get_by_label("Sat").check()
    button(drawer, "Set the rule").click()
    expect(drawer.get_by_role("alert")).to_have_text("Give both times, or neither for the whole day.")
    drawer.get_by_label("Until").fill("07:00")
    button(drawer, "Set the rule").click()
    expect_said(page, "The rule is set.")
    assert chatty.settings()["rule.tell"] == "kind=TELL hours=22:00-07:00 days=sat"


def test_a_held_item_says_why_and_keeps_its_drawer_when_its_turn_comes(engine, server, visit):
    engine.offer(idea("FIRST", 1, title="First"))
    engine.offer(idea("SECOND", 1, title="Second"))
    page = visit(server)
    held = item(page.get_by_role("region", name="Waiting quietly"), "Second")
    expect(held).to_contain_text("Held: a card was shown recently")
    button(held, "I wanted this").click()
    expect_said(page, "Noted.")
    assert [lesson.kind for lesson in engine.learning.lessons()] == ["SECOND"]
    expect(button(open_drawer(held), "Dismiss")).to_be_disabled()
    held.get_by_text("Edit", exact=True).click()
    held.get_by_role("textbox").fill("Half a thought")

    engine.configure("window_min", 0)
    note = item(page.get_by_role("region", name="Cards"), "Second").get_by_role("textbox")
    expect(note).to_have_value("Half a thought")
    expect(note).to_be_focused()


def test_a_live_update_leaves_focus_drawer_typing_and_messages_alone(chatty, server, visit):
    chatty.offer(idea("FIRST", 1, title="First"))
    page = visit(server, refusals=True)
    drawer = open_drawer(item(page, "First"))
    drawer.get_by_role("listitem").first.click()
    drawer.get_by_text("Tell me when not to").click()
    drawer.get_by_label("From").fill("22:00")
    button(drawer, "Set the rule").click()
    expect(drawer.get_by_role("alert")).to_be_visible()
    drawer.get_by_text("Edit", exact=True).click()
    note = drawer.get_by_role("textbox", name="What did Aura get wrong?")
    note.fill("one three")
    for _ in "three":
        page.keyboard.press("ArrowLeft")

    chatty.offer(idea("SECOND", 1, title="Second"))
    expect(page.get_by_role("article").get_by_role("heading", level=3)).to_have_text(["Second", "First"])
    expect(page.get_by_role("status").filter(has_text="New card")).to_have_text("New card: Second")
    expect_dots(page, 3, 5)
    page.keyboard.type("two ")
    expect(note).to_have_value("one two three")
    expect(drawer.get_by_text("value", exact=True)).to_be_visible()
    expect(drawer.get_by_role("alert")).to_be_visible()
    expect(drawer.get_by_label("From")).to_have_value("22:00")
    assert chatty.pending() == []


def test_the_keyboard_or_a_long_press_shows_the_dots(chatty, server, visit):
    chatty.offer(idea())
    page = visit(server)
    card = item(page, "main is red")
    title, dots = button(card, "main is red"), card.locator(".peek")
    expect(dots).to_have_css("opacity", "0")
    title.hover()
    page.mouse.down()
    expect(dots).to_have_css("opacity", "1")
    page.mouse.up()
    expect(dots).to_have_css("opacity", "0")
    expect(title).to_have_attribute("aria-expanded", "false")

    page.reload()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")  # skips to the content
    page.keyboard.press("Tab")
    expect(title).to_be_focused()
    expect(dots).to_have_css("opacity", "1")
    expect(title).to_have_accessible_description(re.compile("Interruptions: 4 of 5 left"))
    page.keyboard.press("Space")
    expect(title).to_have_attribute("aria-expanded", "true")
    button(card.get_by_role("group"), "Dismiss").press("Enter")
    expect(button(card.get_by_role("group"), "Dismiss")).to_be_disabled()
    page.keyboard.press("Escape")
    expect(title).to_have_attribute("aria-expanded", "false")
    expect(title).to_be_focused()


def test_a_finger_on_why_opens_the_drawer_and_misses_the_chips(chatty, server, visit):
    chatty.offer(idea())
    page = visit(server, has_touch=True, is_mobile=True, viewport={"width": 390, "height": 800})
    page.get_by_text("Why", exact=True).tap()
    expect(page.get_by_role("group", name="Reasons")).to_be_visible()
    expect(button(page, "Useful")).to_have_attribute("aria-pressed", "false")


def test_markup_stays_text_in_the_page_and_the_terminal(chatty, home, server, visit):
    facts = {MARKUP: MARKUP, "channel": MARKUP}
    marked = {"title": MARKUP, "body": MARKUP, "rationale": MARKUP, "trigger": aura.Trigger(MARKUP), "id": MARKUP}
    chatty.offer(idea(facts=facts, surface="EARBUD_TTS", **marked))
    chatty.offer(idea(title=f"Held {MARKUP}", id=f"held {MARKUP}"))
    message = {"type": "notification", "ts": "2026-05-07T09:00", "app": "chat", "sender": "A", "text": "hello"}
    server.post("/api/events", message | {"channel": "<b>Team</b>"})
    page = visit(server)

    expect(page.get_by_role("article").get_by_role("heading", level=3)).to_have_text([MARKUP, f"Held {MARKUP}"])
    drawer = open_drawer(page.get_by_role("article").first)
    expect(drawer.get_by_role("cell", name=MARKUP)).to_have_count(2)
    expect(page.locator("main script, main img[onerror]")).to_have_count(0)
    button(page, "I wanted this").click()
    expect_said(page, "Noted.")
    page.goto("./memory")
    expect(page.locator("summary").get_by_text("<b>Team</b>").first).to_be_visible()
    page.get_by_role("searchbox").fill(MARKUP)
    button(page, "Search").click()
    expect(page).to_have_url(re.compile("q="))
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value(MARKUP)

    def printed(*words):
        return subprocess.check_output([sys.executable, "-m", "aura", "--home", home, *words], text=True)

    assert MARKUP in printed("why", MARKUP)
    assert "<b>Team</b>" in printed("memory", "list")


def test_a_new_person_is_told_how_to_feed_aura_and_it_works(home, server, visit):
    page = visit(server)
    expect(page.get_by_role("heading", name="Nothing needs you")).to_be_visible()
    advice = page.get_by_role("region", name="Set up a quieter phone")
    advice.get_by_text("Or try it from a terminal").click()
    command = advice.locator("code").first.inner_text().replace("aura", '"$0" -m aura --home "$1"', 1)
    subprocess.run(["sh", "-c", command, sys.executable, home], check=True, capture_output=True)
    expect(item(page, "Tea time")).to_be_visible()
    expect(advice).to_have_count(0)


def test_it_works_without_script(chatty, server, visit):
    chatty.offer(idea())
    page = visit(server, java_script_enabled=False)
    button(page, "main is red").click()
    button(page, "Useful").click()
    expect_said(page, "A token is back.")
    expect(page.get_by_role("heading", level=4)).to_have_text(SECTIONS)


def test_a_page_says_when_its_server_has_gone(server, visit, complaints):
    page = visit(server)
    server.stop()
    expect_said(page, "Aura cannot be reached")
    page.close()
    complaints[:] = [complaint for complaint in complaints if "net::ERR_" not in complaint]


def test_the_watch_on_the_page_can_fail(server, visit, complaints):
    page = visit(server)
    page.evaluate("document.body.setAttribute('style', 'color: red')")
    eventually(lambda: page.evaluate("true") and complaints)
    assert "Content Security Policy" in complaints.pop()


def test_a_source_whose_urgent_cards_are_dismissed_can_lose_the_right_and_get_it_back(engine, server, visit):
    now = datetime.now(UTC)
    for number in range(3):
        alarm = idea(title=f"Alarm {number}", priority="urgent", source="monitor")
        card = engine.offer(alarm, now=now - timedelta(minutes=2 * (3 - number))).card
        engine.tap(card.id, "dismiss", now=card.ts)
    page = visit(server)
    expect(item(page, "Alarm 2")).to_contain_text("Urgent")
    button(page, "Make its cards wait").click()
    expect_said(page, "no longer urgent")
    assert engine.settings()["urgent.monitor"] is False
    page.goto("./settings")
    right = page.get_by_role("switch", name="monitor")
    expect(right).not_to_be_checked()
    right.click()
    expect(right).to_be_checked()
    assert engine.settings()["urgent.monitor"] is True


def test_dismiss_is_on_the_card_and_teaches(engine, server, visit):
    card = engine.offer(idea()).card
    page = visit(server)
    button(item(page, "main is red"), "Dismiss").click()
    expect(item(page, "main is red")).to_contain_text("Dismissed")
    expect(button(page, "main is red")).to_be_focused()
    assert engine.trace(card.id)["outcome"] == "dismissed"

    page.get_by_role("link", name="Settings").click()
    learned = page.get_by_role("region", name="What Aura has learned")
    expect(learned.get_by_role("listitem")).to_have_text(re.compile(r"Build failed\s+Counts for .*less: 1 dismissed"))
    button(learned, "Forget").click()
    expect(learned).to_contain_text("Nothing yet.")
    assert engine.learning.lessons() == []


def test_only_a_safe_link_can_be_clicked(engine, server, visit):
    page = visit(server)
    urls = [f"{page.url}report", "file:///etc/hosts", "ms-msdt:/id", "intent://scan#Intent;end"]
    for url in urls:
        engine.offer(idea("HELD", 0.1, title=f"Held {url}", url=url, source=url[:20]))
        engine.offer(idea(title=f"Card {url}", url=url, surface="SILENT"))
    links = page.get_by_role("article").get_by_role("link")
    expect(links).to_have_text([urls[0]] * 2)
    expect(page.get_by_role("article").get_by_text(urls[1], exact=True)).to_have_count(2)
    with page.expect_popup() as opened:
        links.first.click()
    assert (opened.value.url, opened.value.evaluate("window.opener")) == (urls[0], None)
    expect(page.get_by_role("group", name="Reasons")).to_have_count(0)


def test_a_held_leak_stands_first_and_a_senders_rest_is_folded(engine, server, visit):
    engine.configure("urgent_per_day", 0)
    engine.offer(idea("FIRST", 1))
    engine.offer(aura.Candidate(kind="LEAK", title="Water leak", priority="urgent", source="house"))
    for host in range(6):
        engine.offer(idea("DISK_FULL", 0.5 - host / 100, title=f"host-{host} is full", source="nas"))
    page = visit(server, viewport={"width": 390, "height": 800})
    tray = page.get_by_role("region", name="Waiting quietly")
    expect(tray.get_by_role("heading", level=3)).to_have_text(["Water leak", "host-0 is full", "host-1 is full"])
    expect(item(tray.get_by_role("group", name="house"), "Water leak")).to_contain_text("Urgent")
    expect(tray.get_by_role("group", name="nas")).not_to_contain_text("Urgent")
    expect(page.get_by_role("link", name="Water leak")).to_be_in_viewport()
    tray.get_by_text("4 more").click()
    expect(open_drawer(item(tray, "host-5"))).to_contain_text("It came from nas.")
    page.reload()
    expect(item(tray, "host-5").get_by_role("group", name="Reasons")).to_be_visible()
