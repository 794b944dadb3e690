"""Keeping a message as an example, the training panel, and a rule about a card's subject."""

from datetime import UTC, datetime

from playwright.sync_api import expect

from page_support import button, expect_said, open_drawer

TEXT = "Dad collapsed, we are taking him to hospital. Call me <b>now</b>"  # an emergency comes at any hour


def test_a_message_is_kept_only_if_ticked_and_the_panel_lists_and_erases_it(engine, server, visit):
    message = {"type": "notification", "app": "chat", "id": "1", "sender": "Asha", "text": TEXT}
    server.post("/api/events", message | {"ts": datetime.now(UTC).isoformat()})
    page = visit(server, refusals=True)
    drawer = open_drawer(page.get_by_role("article"))
    drawer.get_by_text("Edit", exact=True).click()
    drawer.get_by_text("Teach Aura with this message").click()
    assert TEXT in drawer.get_by_label("The message").input_value()
    drawer.get_by_label("The message").fill("Call me <b>now</b>")
    drawer.get_by_label("Keep it as an example").check()
    button(drawer, "Keep the correction").click()
    expect(drawer.get_by_role("alert")).to_have_text("Choose what this message is an example of.")
    assert engine.training.examples() == []
    drawer.get_by_label("Yes", exact=True).check()
    button(drawer, "Keep the correction").click()
    expect_said(page, "example")
    (kept,) = engine.training.examples()
    assert (kept.text, kept.labels) == ("Call me <b>now</b>", {"important": True})

    drawer.get_by_text("Tell me when not to").click()
    drawer.get_by_label("About").fill("the kitchen")
    button(drawer, "Set the rule").click()
    expect_said(page, "The rule is set.")
    assert engine.rules.all() == {"kitchen": "never about the kitchen"}

    page.get_by_role("link", name="Energy").click()
    panel = page.get_by_role("region", name="Training")
    expect(panel).to_contain_text("No personal adapter yet.")
    panel.get_by_role("link", name="Show the kept examples (1)").click()
    expect(panel).to_contain_text(kept.text)
    button(panel, "Erase").click()
    expect(panel).to_contain_text("No example is kept.")
    assert engine.training.examples() == []
