"""Memory, the report and settings."""

import json
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from page_support import button, expect_dots, expect_said
from support import idea, query


def meeting(title, days):
    start = datetime.now(UTC) + timedelta(days=days)
    return {"type": "calendar", "ts": datetime.now(UTC).isoformat(), "id": title, "title": title, "start": str(start)}


def test_memory_is_searched_exported_erased_and_paused(engine, server, visit):
    def titles():
        return [node.data["title"] for node in engine.memory.nodes(type="Event")]

    server.post("/api/events", [meeting("Dentist", 3), meeting("Viva", 4), meeting("Picnic", 5)])
    page = visit(server, "/memory", refusals=True)
    with page.expect_download() as download:
        page.get_by_role("link", name="Everything").click()
    exported = json.loads(download.value.path().read_text("utf-8"))
    assert {"Dentist", "Viva"} < {node["data"].get("title") for node in exported["nodes"]}

    page.get_by_role("searchbox").fill("dentist")
    page.keyboard.press("Enter")
    expect(page.get_by_role("listitem").locator("strong")).to_have_text(["Dentist"])
    button(page, "Delete").click()
    expect(button(page, "Keep")).to_be_focused()
    page.keyboard.press("Enter")
    expect_said(page, "Nothing was erased.")
    assert titles() == ["Dentist", "Viva", "Picnic"]
    button(page, "Delete").click()
    button(page, "Erase").click()
    expect_said(page, "Erased 1 item")
    assert titles() == ["Viva", "Picnic"]

    many = page.get_by_role("region", name="Delete many")
    button(many, "See what would go").click()
    expect(many.get_by_role("alert")).to_have_text("Choose a type, a first day or a last day.")
    many.get_by_label("Type").select_option("Calendar events")
    many.get_by_label("Last day").fill(str(engine.memory.nodes(type="Event")[0].ts.astimezone(engine.tz).date()))
    button(many, "See what would go").click()
    expect(many).to_contain_text("Erase 1 item and the decisions that name it for good?")
    many.get_by_label("Last day").fill("")  # what was counted is what goes
    button(many, "Erase").click()
    expect(button(many, "Erase")).to_have_count(0)
    assert titles() == ["Picnic"]

    page.get_by_role("switch", name="Pause memory").click()
    expect_said(page, "Memory is paused.")
    server.post("/api/events", meeting("Secret", 6))
    assert titles() == ["Picnic"]


def test_settings_are_changed_and_bad_ones_explained(engine, server, visit):
    engine.offer(idea())
    page = visit(server, "/settings", refusals=True)
    expect_dots(page, 2)
    snooze = page.get_by_role("region", name="Snooze")
    button(snooze, "1 hour").click()
    expect(snooze).to_contain_text("Everything is snoozed until")
    assert engine.offer(idea("LATER", 1)).reason_code == "user_rule"
    assert (
        abs(
            datetime.fromisoformat(engine.settings()["snooze"]) - datetime.now(UTC) - timedelta(hours=1)
        ).total_seconds()
        < 60
    )
    engine.withdraw(engine.review.why_not()[0].candidate_id)
    button(snooze, "End it").click()
    expect(snooze.get_by_role("listitem")).to_have_count(0)
    assert "snooze" not in engine.settings()
    button(page, "5").click()
    expect_dots(page, 4, 5)

    quiet = page.get_by_role("region", name="Quiet hours")
    quiet.get_by_role("textbox").fill("after dinner")
    page.keyboard.press("Enter")
    expect(quiet.get_by_role("alert")).to_contain_text("Hours are written as 22:00-07:00")
    expect(quiet.get_by_role("textbox")).to_have_value("after dinner")
    quiet.get_by_role("textbox").fill("22:00-07:00")
    page.keyboard.press("Enter")
    expect(quiet.get_by_role("alert")).to_have_count(0)

    rules = page.get_by_role("region", name="Rules")
    rules.get_by_text("Add a rule").click()
    button(rules, "Set the rule").click()
    expect(rules.get_by_role("alert")).to_have_text("Give a subject, a kind, an agent, hours or days.")
    rules.get_by_label("Kind").fill("BUILD_*, REVIEW")
    button(rules, "Set the rule").click()
    expect(rules.get_by_role("listitem")).to_contain_text("“Review” or any kind that begins with BUILD_")
    expect(rules.get_by_role("alert")).to_contain_text('Aura knows no kind called "REVIEW"')
    assert engine.offer(idea("REVIEW")).reason_code == "user_rule"
    button(rules, "Remove").click()
    expect(rules).to_contain_text("None yet.")
    rules.get_by_label("Kind").clear()  # the form stayed open, to have its slip mended
    rules.get_by_label("Tell me").select_option("always")
    rules.get_by_label("About").fill("the <b>house</b>")
    button(rules, "Set the rule").click()
    expect(rules.get_by_role("listitem")).to_contain_text("Always tell me about the <b>house</b>")
    button(rules, "Remove").click()
    expect(rules).to_contain_text("None yet.")

    page.get_by_label("Health").select_option("For ever")
    page.get_by_label("Decisions").select_option("7 days")
    button(page, "Save retention").click()
    expect_said(page, "Retention is saved.")
    expect(page.get_by_label("Health")).to_have_value("never")
    settings = engine.settings()
    keys = ("ceiling", "quiet_hours", "retention.health", "retention.traces", "retention.events")
    assert [settings[key] for key in keys] == [5, "22:00-07:00", "never", 7, 90]
    assert not [key for key in settings if key.startswith("rule.")]


def test_the_last_30_roots_the_verify_button_and_the_report(engine, home, serve, visit):
    for days_ago in range(35, 0, -1):
        then = datetime.now(UTC) - timedelta(days=days_ago)
        engine.ack(engine.offer(idea(value=1), now=then).card.id, now=then)
    checkpoint = engine.audit.checkpoint()
    page = visit(serve(), "/report")
    expect(page.get_by_role("img", name="Tokens left at day's end").locator("rect")).to_have_count(29)
    page.get_by_role("link", name="7 days").click()
    expect(page.get_by_role("img", name="Cards a day").locator("rect")).to_have_count(6)
    expect(page.get_by_role("main")).to_contain_text("6 things came, and Aura interrupted you 6 times.")
    expect(page.get_by_role("definition").first).to_contain_text("2.00")

    page.get_by_role("link", name="Settings").click()
    audit = page.get_by_role("region", name="Audit log")
    expect(audit.locator("td code")).to_have_text([root.root for root in engine.audit.roots()[:-31:-1]])
    button(audit, "Verify").click()
    expect(audit.get_by_role("alert")).to_contain_text("The log is intact")
    audit.get_by_text("Check against a checkpoint too").click()
    audit.get_by_role("textbox").fill(checkpoint)
    button(audit, "Verify").click()
    expect(audit.get_by_role("alert")).to_contain_text("The checkpoint holds")
    query(home, "UPDATE traces SET outcome = 'dismissed'")
    button(audit, "Verify").click()
    expect(audit.get_by_role("alert")).to_contain_text("The audit failed.")


BAD_FORMS = [
    ("/", {"do": "fly"}, "no such button"),
    ("/", {"do": "useful", "card": "cd_000000000000"}, "no card"),
    ("/", {"do": "edit", "id": "tr_000000000000", "note": "x", "place": "a form that has gone"}, "no trace"),
    ("/energy", {"do": "eco", "to": "sideways"}, "true or false"),
    ("/memory", {"do": "erase"}, "Choose a type"),
    ("/memory", {"do": "erase", "node": "9" * 5000}, "is a number"),
    ("/memory", {"do": "ask", "first": "soon"}, "A day is written as"),
    ("/memory", {"do": "ask", "last": "9999-12-31"}, "A day is written as"),
    ("/memory", {"do": "ask", "first": "2026-05-08", "last": "2026-05-07"}, "before the first"),
    ("/settings", {"do": "ceiling", "ceiling": "9"}, "from 1 to 5"),
    ("/settings", {"do": "snooze", "hours": "1e9"}, "Choose how long"),
    ("/settings", {"do": "rule", "kind": "A agent=b"}, "cannot have a space"),
    ("/settings", {"do": "retention", "retention.health": "8"}, "7, 30, 90 or 365"),
    ("/settings", {"do": "verify", "checkpoint": "trust me", "place": "verify"}, "checkpoint"),
]


def test_a_bad_form_gets_its_page_back_with_the_cause_and_changes_nothing(engine, server):
    before = engine.settings()
    for path, fields, cause in BAD_FORMS:
        answer = server.client.post(path, data=fields)
        said = [line for line in answer.text.splitlines() if 'error"' in line and cause in line]
        assert (answer.status_code, len(said)) == (400, 1), fields
    assert engine.settings() == before


def test_a_bad_address_still_gets_its_page(server):
    for path in ("/?open=%00", "/memory?type=Cat&length=x", "/memory?q=%ff(", "/report?days=-1"):
        assert server.client.get(path).status_code == 200, path
