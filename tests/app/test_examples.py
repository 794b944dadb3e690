"""The docs' examples that need a server."""

from datetime import UTC, datetime, timedelta

import pytest

from calendar_support import calendar
from docs_support import Reader, examples, steps_tested_elsewhere
from inbox_support import meeting
from programs import aura_json
from server_support import eventually


@pytest.mark.full
def test_a_calendar_saved_in_the_watched_folder_is_found(tmp_path):
    *start, search = steps_tested_elsewhere("docs/http.md")
    with Reader(tmp_path) as reader:
        for step in start:
            reader.type(*step)
        (tmp_path / "calendars/mine.ics").write_text(calendar(meeting("Dentist", datetime.now(UTC) + timedelta(1))))
        eventually(lambda: aura_json(tmp_path / "trial", "memory", "search", "dentist"), 60)
        reader.type(*search)


def test_the_surface_rings_and_acknowledges(serve, plugin):
    server = serve("--surface", "bell", env=plugin(examples("docs/extending.md", "python")[-1]))
    assert server.offer()
    eventually(lambda: server.get("/api/cards") == [])
    assert server.process.stdout.readline() == b"\a\n"
