"""The docs' examples run, and their links lead somewhere."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest

import aura
from docs_support import PAGES, ROOT, Reader, blocks, examples, make_exports, reader_of, steps
from support import ZONE, at, idea, query

QUICKSTARTS = "docs/quickstart/"  # tests/installed follows these from a wheel
NEEDS_MORE = re.compile(r"aura (serve|model)|curl |ntfy ")
# These install, download, measure or run for ever. CI, or the tests of their topic, run the like.
RUN_ELSEWHERE = re.compile(
    r"pip |ntfy |apprise |pytest|scripts/|-m evaluation|curl |aura (model pull|model bench|serve|bench)|tea_agent"
)


def commands(page):
    lines = "".join(examples(page, "sh")).replace("\\\n", "").splitlines()
    return [line for line in lines if not RUN_ELSEWHERE.search(line)]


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


@pytest.mark.skipif(os.name != "posix", reason="they are for a POSIX shell")
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_the_commands_succeed(page, home, tmp_path):
    with aura.Engine.open(home, tz=ZONE, agents=["wellness"]) as engine:  # with a trace to prove, and a load to rate
        trace_id = engine.offer(idea()).trace_id
        hours = (at(20, hours=6 - back) for back in range(72))
        engine.ingest(aura.Health(ts=hour, metric="heart_rate_bpm", value=70) for hour in hours)
    for command in commands(page):
        store = [] if re.search(r"aura (replay|demo)", command) else ["--home", str(home)]  # these refuse a live one
        function = f'aura() {{ {shlex.join([sys.executable, "-m", "aura", *store])} "$@"; }}'
        make_exports(command, tmp_path)
        here = command.replace(".venv/bin/", "").replace("/media/stick/", "").replace("TRACE_ID", trace_id)
        done = subprocess.run(["sh", "-c", f"{function}; {here}"], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, (command, done.stderr)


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
