"""The docs' examples run, and their links lead somewhere."""

import json
import os
import re

import pytest

from docs_support import PAGES, ROOT, Reader, blocks, examples, reader_of, steps
from support import idea, query

QUICKSTARTS = "docs/quickstart/"  # tests/installed follows these from a wheel
NEEDS_MORE = re.compile(r"aura (serve|model)|curl |ntfy ")
INSTALLS_OR_MEASURES = re.compile(r"pip |pytest|scripts/|-m evaluation|aura (model )?bench|cargo |benches")

PUTS_IN_OR_ERASES = re.compile(
    r"\baura (--json )?(offer|import|tap|missed|resolve|snooze|serve|restore|wipe|purge|rules (add|remove)|key rotate"
    r"|senders (add|remove)|memory (delete|pause)|audit prune|energy mode|config \S+ (?!--explain)"
    r"|call \S+\.(correct|forget)|learned .*--reset)"
)
# These set up the reader's own phone, accounts, assistant and models.
FOR_THE_READERS_STORE = re.compile(r"docs/(connections(?!/desktop)|quickstart/phone|mcp|models|training)")


def followed():
    for page in PAGES:
        typed = [block for block in blocks(page) if block.language in ("console", "python") and not block.marks]
        if typed and not page.startswith(QUICKSTARTS):
            is_full = any(NEEDS_MORE.search(command) for block in typed for command, _ in steps(block.text))
            yield pytest.param(page, marks=[pytest.mark.full] if is_full else [])


@pytest.mark.skipif(os.name != "posix", reason="they are for a POSIX shell")
@pytest.mark.parametrize("page", list(followed()))
def test_a_page_does_what_it_shows(page, tmp_path):
    with reader_of(page, tmp_path) as reader:
        reader.follow(page)


def test_an_example_that_is_tested_elsewhere_is_read_there():
    marked = {(page, block.marks["tested"]) for page in PAGES for block in blocks(page) if "tested" in block.marks}
    assert [(page, test) for page, test in marked if page not in (ROOT / test).read_text("utf-8")] == []


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("echo one", "two"),
        ("echo one two", "one"),
        ("false", ""),
        ("echo 09:05 --now", "09:00 --now"),
        ("echo curl https://example.org", ""),
    ],
)
def test_the_reader_notices_what_is_wrong(command, shown, tmp_path):
    with Reader(tmp_path) as reader, pytest.raises(AssertionError):
        reader.type(command, shown)


def test_only_what_installs_or_measures_is_left_unrun():
    lines = [(page, line) for page in PAGES for line in "".join(examples(page, "sh")).replace("\\\n", "").splitlines()]
    assert [(page, line) for page, line in lines if not INSTALLS_OR_MEASURES.search(line)] == []


def test_made_up_data_and_erasing_stay_out_of_the_readers_own_store():
    pages = [page for page in PAGES if not FOR_THE_READERS_STORE.match(page)]
    commands = [(page, command) for page in pages for command, _ in steps("".join(examples(page, "console")))]
    assert [(page, own) for page, own in commands if PUTS_IN_OR_ERASES.search(own) and "--home" not in own] == []


def test_the_query_reads_the_log(engine, home):
    engine.offer(idea())
    _, select = examples("docs/store.md", "sql")[0].splitlines()  # query() gives the key
    assert query(home, select)[0][0] == 1


def test_the_event_is_accepted(engine):
    assert engine.ingest(json.loads(examples("docs/sources/events.md", "json")[-1])).accepted == 1


def test_links_lead_to_a_file_and_a_heading_in_it():
    def headings(path):
        titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    def leads_somewhere(page, link):
        file, _, heading = link.partition("#")
        path = page.parent / file if file else page
        return path.exists() and (not heading or heading in headings(path))

    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)]+)", (ROOT / page).read_text("utf-8"))
    ]
    assert links
    assert [(page, link) for page, link in links if not leads_somewhere(ROOT / page, link)] == []
