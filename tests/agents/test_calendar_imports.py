"""A later export of a calendar corrects what an earlier one stored."""

from datetime import timedelta

import pytest

import aura
from aura_readers.calendar.reader import CalendarReader
from calendar_support import NINE, calendar, event
from support import T0, ZONE, at

RULE = "RRULE:FREQ=DAILY;COUNT=3"
SECOND = "RECURRENCE-ID:20260508T090000"


def export(*events, saved, header=""):
    return calendar(header, *(event(*lines, f"DTSTAMP:202605{saved:02}T000000Z") for lines in events))


@pytest.fixture
def engine():
    with aura.Engine.temporary(tz=ZONE, agents=["calendar"]) as opened:
        yield opened


@pytest.fixture
def load(engine, tmp_path):
    def load(content, *, one_by_one=False):
        """Imports a calendar, and gives the starts that the agent then knows of."""
        (path := tmp_path / "calendar.ics").write_text(content)
        signals = list(CalendarReader().read(path, aura.ReadOptions(tz=engine.tz, cancellations=True)))
        for batch in signals if one_by_one else [signals]:
            assert engine.ingest(batch, now=at(days=-2)).failures == ()
        days = (str(T0.date() + timedelta(days=n)) for n in range(-1, 5))
        rows = (row for day in days for row in engine.call("calendar.events_today", {"day": day}, now=at(days=-2)))
        return " ".join(row["start"][8:13] for row in rows)

    return load


@pytest.mark.parametrize("one_by_one", [False, True])
@pytest.mark.parametrize("old_first", [True, False])
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([[NINE]], [["DTSTART:20260506T150000"]], "06T15"),
        ([[NINE]], [["DTSTART:20260509T150000"]], "09T15"),
        ([[NINE]], [[NINE, "STATUS:CANCELLED"]], ""),
        ([[NINE]], [[NINE, RULE]], "07T09 08T09 09T09"),
        ([[NINE, RULE]], [[NINE]], "07T09"),
        ([[NINE, RULE]], [["DTSTART:20260508T110000", RULE]], "08T11 09T11 10T11"),
        ([[NINE, RULE]], [[NINE, "RRULE:FREQ=DAILY;UNTIL=20260508"]], "07T09 08T09"),
        ([[NINE, RULE]], [[NINE, "RRULE:FREQ=DAILY;UNTIL=20260506"]], ""),
        ([[NINE, RULE]], [[NINE, RULE, "EXDATE:20260508T090000"]], "07T09 09T09"),
        ([[NINE, RULE]], [[NINE, RULE], [SECOND, "DTSTART:20260506T160000"]], "06T16 07T09 09T09"),
        ([[NINE, RULE]], [[NINE, RULE, "STATUS:CANCELLED"]], ""),
        ([[NINE, RULE]], [[SECOND, "DTSTART:20260510T160000"]], "07T09 09T09 10T16"),  # an invitation to one
    ],
)
def test_the_later_export_stands(load, old, new, expected, old_first, one_by_one):
    exports = [export(*old, saved=1), export(*new, saved=2)]
    known = [load(content, one_by_one=one_by_one) for content in (exports if old_first else exports[::-1])]
    assert known[1] == expected
    assert load(exports[0]) == expected


def test_an_unchanged_event_is_the_same_in_the_next_export(engine, tmp_path):
    path, counts = tmp_path / "calendar.ics", []
    for saved in (2, 3):
        path.write_text(export([NINE, RULE, "LAST-MODIFIED:20260501T000000Z"], saved=saved))
        counts.append(engine.ingest(CalendarReader().read(path, aura.ReadOptions(tz=engine.tz)), now=T0).accepted)
    assert counts == [3, 0]


def test_deleting_a_moved_occurrence_counts_though_the_series_was_not_edited(load):
    series = [NINE, RULE, "LAST-MODIFIED:20260401T000000Z"]
    load(export(series, [SECOND, "DTSTART:20260508T160000", "LAST-MODIFIED:20260420T000000Z"], saved=1))
    assert load(export([*series, "EXDATE:20260508T090000"], saved=2)) == "07T09 09T09"


def test_an_event_can_move_back(load):
    starts = [NINE, "DTSTART:20260506T150000", NINE]
    assert [load(export([start], saved=n)) for n, start in enumerate(starts, 1)] == ["07T09", "06T15", "07T09"]


def test_with_equal_stamps_the_sequence_decides_and_then_the_order_of_import(load):
    assert load(export([NINE, "SEQUENCE:1"], saved=1)) == "07T09"
    assert load(export(["DTSTART:20260509T090000"], saved=1)) == "07T09"
    assert load(export(["DTSTART:20260506T090000", "SEQUENCE:1"], saved=1)) == "06T09"


def test_a_stamp_that_copies_the_start_orders_nothing(load):
    for day in ("09", "06"):
        assert load(calendar(event(f"DTSTART:202605{day}T033000Z", f"DTSTAMP:202605{day}T033000Z"))) == f"{day}T09"


@pytest.mark.parametrize(("lines", "left"), [([SECOND], "07T09 09T09"), ([], "")])
def test_a_cancellation_by_itself(load, lines, left):
    load(export([NINE, RULE], saved=1))
    assert load(export(lines, saved=2, header="METHOD:CANCEL")) == left


@pytest.mark.parametrize("moved_to", [-2, 400])
def test_an_old_version_loses_long_after_its_time(engine, moved_to):
    for revision, days in ((2, moved_to), (1, 0)):
        signal = aura.CalendarEvent(ts=T0, id="e", title="Private", start=at(days=days), revision=revision)
        engine.ingest(signal, now=at(days=365))
    days = (at(days=days).date() for days in (0, moved_to))
    assert [len(engine.call("calendar.events_today", {"day": day}, now=at(days=365))) for day in days] == [0, 1]


def test_a_host_can_correct_an_imported_event(engine, load):
    load(export([NINE], saved=1))
    [row] = engine.call("calendar.events_today", {}, now=T0)
    engine.ingest(aura.CalendarEvent(ts=at(days=-1), id=row["id"], title="Private", start=at(60)), now=T0)
    assert load(export([NINE], saved=1)) == "07T10"


def test_an_import_moves_the_scheduled_alert(engine, tmp_path):
    def shown_after(minutes, start, saved):
        (path := tmp_path / "calendar.ics").write_text(export([start, RULE, "LOCATION:Lab"], saved=saved))
        engine.ingest(CalendarReader().read(path, aura.ReadOptions(tz=engine.tz)), now=at(minutes))
        return [card.title for card in engine.tick(now=at(minutes))]

    engine.configure("calendar.places", "Lab=30", now=at(-60))
    assert shown_after(-60, "DTSTART:20260507T120000", 1) == ["Private at 12:00, leave by 11:15"]
    assert shown_after(0, "DTSTART:20260507T110000", 2) == []
    assert [card.title for card in engine.tick(now=at(60))] == ["Leave by 10:15 for Private"]
    assert (engine.tick(now=at(120)), engine.budget(now=at(120)).tokens) == ([], 1)


def test_importing_part_of_a_series_leaves_the_rest_of_it(engine, load, tmp_path):
    load(export([NINE, RULE], saved=1))
    (path := tmp_path / "later.ics").write_text(later := export(["DTSTART:20260507T110000", RULE], saved=2))
    second_day = aura.ReadOptions(tz=engine.tz, start=at(hours=15), end=at(days=1, hours=15))
    assert engine.import_files([path], second_day, now=at(days=-2)).added == 1
    assert load(export([NINE, RULE], saved=1)) == "07T09 08T11 09T09"
    assert load(later) == "07T11 08T11 09T11"
