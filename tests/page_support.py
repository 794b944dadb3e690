"""Finds things on a page as a person would: by role and by name."""

from playwright.sync_api import expect


def item(page, title):
    return page.get_by_role("article", name=title)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def open_drawer(card):
    card.get_by_text("Why", exact=True).click()
    drawer = card.get_by_role("group", name="Reasons")
    expect(drawer).to_be_visible()
    return drawer


def expect_dots(page, left, ceiling=3):
    dots = page.get_by_role("img", name="Interruptions").first
    expect(dots).to_have_accessible_name(f"Interruptions: {left} of {ceiling} left")
    assert (dots.locator(".filled").count(), dots.locator(".dot").count()) == (left, ceiling)


def expect_said(page, words):
    expect(page.get_by_role("status").filter(has_text=words)).to_be_visible()
