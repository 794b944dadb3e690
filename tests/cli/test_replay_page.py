"""`replay --html`: what the page counts and says, and how its file is written."""

import html
import os
import re
from datetime import timedelta

import pytest

from aura._views import month
from aura.cli.flows import NOISY_DAY
from support import at


def words_of(page):
    body = page.partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


@pytest.fixture
def page_of(run):
    return lambda *args: words_of(run("replay", *args, "--html", "-").out)


def test_the_page_counts_what_came_what_rang_and_what_waited(page_of):
    words = page_of(NOISY_DAY)
    expected = (
        "This page holds private text",
        "Came 177 97 chat messages, 60 alerts, 19 mails, 1 suggestion",
        "Rang 4 cards that interrupted, 1 of them urgent",
        "Waited 8 ",
        "Aura raised 1 card about messages.",
        "23:40 Water under the kitchen sink Rang as urgent.",
        "And 32 more.",  # the storm's card as it ended
        "01:05 Disk is 81% full Waited. It is not worth interrupting.",
        "monitor 40 came, 1 interrupted",
    )
    assert [part for part in expected if part not in words] == []


def test_what_is_held_and_then_shown_counts_only_as_a_ring(page_of, events_file, proposal):
    words = page_of(events_file(proposal("09:00", "A"), proposal("09:10", "B", 1.0, title="the second")))
    assert "Came 2 2 alerts Rang 2 cards that interrupted Waited 0 " in words
    assert (words.count("the second"), "09:30 the second Rang." in words) == (1, True)


def test_a_long_or_crowded_replay_is_counted_whole_and_says_what_it_leaves_out(page_of, events_file, monkeypatch):
    monkeypatch.setattr(month, "_MOST_DAYS", 2)
    monkeypatch.setattr(month, "_MOST_WAITING", 1)
    times = [at(minute) + timedelta(days=day) for day in range(5) for minute in range(3)]
    alerts = ({"type": "candidate", "ts": ts.isoformat(), "kind": "K", "title": f"{ts:%d at %M}"} for ts in times)
    words = page_of(events_file(*(alert | {"value": 0.1} for alert in alerts)))
    assert all(part in words for part in ("Waited 15 ", "the last 2 days", "each month", "11 at 00", "2 more waited"))
    assert ("07 at 00" in words, "11 at 01" in words) == (False, False)


def test_a_page_without_cards_says_that_it_quotes_nothing(page_of, events_file):
    reading = {"type": "health", "ts": at().isoformat(), "metric": "steps", "value": 10}
    message = {"type": "notification", "ts": at().isoformat(), "app": "chat", "sender": "Dev", "text": "haha"}
    assert "No message or alert came" in page_of(events_file(reading))
    words = page_of(events_file(message, message | {"outgoing": True}))
    assert ("holds no message's text" in words, "Came 1 " in words, "haha" in words) == (True, True, False)


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_the_file_is_private_even_where_a_public_one_stood(run, events_file, proposal, tmp_path):
    (page := tmp_path / "month.html").write_text("<!doctype html>old")
    page.chmod(0o644)
    path = events_file(proposal())
    assert run("replay", path, "--html", page, "--json").out == run("replay", path, "--json").out
    assert (page.stat().st_mode & 0o777, "main is red" in page.read_text("utf-8")) == (0o600, True)
    assert not list(tmp_path.glob(".aura-*"))


def test_nothing_is_run_or_lost_if_the_page_cannot_be_written(run, events_file, proposal, tmp_path):
    path = events_file(proposal())
    before = path.read_bytes()
    for target in (path, tmp_path, tmp_path / "nowhere" / "month.html"):
        assert run("replay", path, "--html", target, code=2).out == ""
    run("replay", path, "--html", "-", "--json", code=2)
    run("replay", tmp_path / "missing", "--html", tmp_path / "month.html", code=2)
    assert (path.read_bytes(), list(tmp_path.glob("*.html")), list(tmp_path.glob(".aura-*"))) == (before, [], [])
