"""Connecting a phone and a sender from the page."""

from contextlib import closing

from playwright.sync_api import expect

from page_support import button, expect_said
from programs import Ntfy, Phone


def test_a_new_person_is_led_to_a_phone_and_a_sender_and_can_remove_them(server, visit, tmp_path):
    page = visit(server, refusals=True, viewport={"width": 390, "height": 800})
    with Ntfy(tmp_path / "ntfy") as ntfy, closing(Phone(f"{ntfy.url}/phone")) as phone:
        page.get_by_role("link", name="Use ntfy").click()
        page.get_by_label("Address", exact=True).fill("nowhere")
        button(page, "Continue").click()
        expect(page.get_by_role("alert")).to_contain_text("The address must be like")
        page.get_by_label("Address", exact=True).fill(f"{ntfy.url}/phone")
        button(page, "Continue").click()
        expect(page.get_by_role("alert")).to_contain_text(f"Cards are sent to {ntfy.url},")
        button(page, "Connect").click()
        expect(page.get_by_role("img", name="QR code")).to_be_visible()
        button(page, "Test ntfy").click()
        phone.wait_for(title="Aura is connected")

        expect(page.get_by_role("main")).to_contain_text("Next, add a first source")
        page.get_by_role("link", name="Today").click()
        expect(page.get_by_role("heading", name="Connect your phone (done)")).to_be_visible()
        page.get_by_role("link", name="A program's alerts").click()
        page.get_by_label("A new sender's name").fill("nas")
        button(page, "Add the sender").click()
        with server.connect(page.locator("#token-text").inner_text()) as sender:
            sender.post("/in/json", json={"title": "Disk is full", "priority": "high"}).raise_for_status()
            phone.wait_for(title="Disk is full")
            button(page, "Revoke nas").click()
            expect_said(page, "no longer works")
            assert sender.post("/in/json", json={"title": "Again"}).status_code == 401
        button(page, "Remove ntfy").click()
        expect_said(page, "its secret is erased")
        expect(page.get_by_role("img", name="QR code")).to_have_count(0)


def test_an_assistant_does_not_become_urgent_by_the_box_that_is_ticked_already(server, visit):
    page = visit(server, "/connections")
    page.get_by_label("A new sender's name").fill("mcp:laptop")
    button(page, "Add the sender").click()
    expect(page.get_by_text("mcp:laptop, never urgent")).to_be_visible()
