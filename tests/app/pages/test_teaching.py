"""Keeping a message as an example, the training panel, and a rule about a card's subject."""

from datetime import UTC, datetime
from pathlib import Path

from playwright.sync_api import expect

import aura
import training_support
from page_support import button, expect_said, open_drawer
from support import KEY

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


def test_the_panel_shows_the_cycle_stops_it_and_rolls_an_adapter_back(minilm, home, serve, plugin, visit, tmp_path):
    env = plugin(f"""{Path(training_support.__file__).read_text()}
import os, time

def wait_for_the_test(self, general=Taste.general_examples):
    while not os.path.exists({str(go := tmp_path / "go")!r}):
        time.sleep(0.1)
    return general(self)

Taste.general_examples = wait_for_the_test
""")
    soon = "from aura._engine import training_cycle as cycle\ncycle.IDLE_S, cycle.LOOK_EVERY_S = 0.2, 0"
    (Path(env["PYTHONPATH"]) / "sitecustomize.py").write_text(soon)
    with aura.Engine.open(home, key=KEY, agents=[training_support.Taste()]) as engine:
        engine.configure("model.embeddings", str(minilm))
        assert engine.training.run(signals=training_support.chat())[0].promoted
        page = visit(serve(env=env), "/energy")
        for text, is_food in training_support.texts()[:24]:
            engine.training.keep(text, {"liked": is_food})
        page.reload()
        panel = page.get_by_role("region", name="Training")
        expect(panel.get_by_role("progressbar")).to_be_visible(timeout=60_000)
        button(panel, "Stop training").click()
        expect_said(page, "Stopping. Nothing changes.")
        go.touch()
        expect(panel).to_contain_text("It was stopped, so nothing changed.")
        expect(panel).to_contain_text("A personal adapter is in use")
        button(panel, "Erase it and roll back").click()
        expect_said(page, "Rolled back.")
        assert engine.training.status()[0].adapters == ()
