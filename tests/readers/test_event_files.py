import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aura._api.replay_events import Clock, React
from aura._api.times import parse_iso
from aura._importer import event_files
from support import T0, at, flow

EVENTS = [
    {"type": "sms", "ts": "2026-05-07T09:00:00+05:30", "sender": "a", "text": "₹5\u2028same\x85line"},
    {"type": "sms", "ts": "2026-05-07 08:00", "sender": "b", "text": "}, {"},
]
FIRST, SECOND = (json.dumps(event, ensure_ascii=False) for event in EVENTS)


def test_replay_events_are_read(read):
    events = flow("morning-brief")
    result = read("\n".join(map(json.dumps, events)))
    assert (len(result.signals), type(result.signals[0]), type(result.signals[-1])) == (len(events), React, Clock)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    "text",
    [
        f"{FIRST}\n{SECOND}",
        f"\r\n{FIRST}\r\n \r\n\ufeff{SECOND}\r\n\r\n",
        f"[{FIRST},{SECOND}]",
        json.dumps(EVENTS, indent=2),
        "\n".join(json.dumps(event, indent=2) for event in EVENTS),
    ],
    ids=["lines", "windows", "array", "indented array", "indented objects"],
)
def test_layouts(read, text, encoding):
    result = read(text.encode(encoding))
    assert (result.field("ts"), result.unreadable) == ([T0, at(-60)], [])
    assert result.field("text") == [event["text"] for event in EVENTS]


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"type": "sms", "text": "private', "not valid JSON"),
        (b"private", "not valid JSON"),
        (b"{", "not valid JSON"),
        (b"[1, 2]", "must be an object"),
        (b'{"type": "fax", "ts": "2026-05-07T09:00"}', "unknown event type 'fax'"),
        (b'{"type": "health", "ts": "2026-05-07T09:00", "metric": "steps", "value": NaN}', "NaN"),
        (b'{"type": "health", "ts": "2026-05-07T09:00", "metric": "steps", "value": 1e999}', "finite"),
        (b'{"type": "sms", "ts": "2026-05-07T09:00", "text": "private"}', "`sender`"),
        (b'{"type": "clock", "ts": "private"}', "`ts`"),
        (b'{"type": "sms", "ts": "2026-05-07T09:00", "sender": "a", "text": "private \xa35"}', "UTF-8"),
        pytest.param(b'{"data": ' + b"[" * 5000, "nested", id="deep"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_are_read(read, line, cause, place):
    lines = [FIRST.encode(), SECOND.encode()]
    lines.insert(place, line)
    result = read(b"\n".join(lines))
    [item] = result.unreadable
    assert (result.field("sender"), item.where, item.is_error) == (["a", "b"], f"line {place + 1}", True)
    assert cause in item.reason
    assert "private" not in item.reason


@pytest.mark.parametrize("line", ['{"type": "fax", "ts": "2026-05-07T09:00"}', '{"type": "sms"}', FIRST[:30]])
def test_a_file_of_one_bad_line(read, line):
    assert [item.where for item in read(line).unreadable] == ["line 1"]


@pytest.mark.parametrize(("between", "where"), [(",\n", "line 2, event 2"), (",", "line 1, event 2")])
def test_a_bad_member_of_an_array(read, between, where):
    result = read("[" + between.join([FIRST, '{"type": oops}', SECOND]) + "]")
    assert (result.field("sender"), [item.where for item in result.unreadable]) == (["a", "b"], [where])


def test_an_array_that_is_cut_short(read):
    result = read(f"[{FIRST},\n")
    assert (result.field("sender"), [item.is_error for item in result.unreadable]) == (["a"], [True])


def test_a_line_that_is_too_long(read, monkeypatch):
    monkeypatch.setattr(event_files, "LONGEST_LINE", 200)
    result = read(f"{FIRST}\n{'x' * 500}\n{SECOND}\n{{")
    assert (result.field("sender"), [item.where for item in result.unreadable]) == (["a", "b"], ["line 2", "line 4"])


def test_the_range_selects_a_calendar_event_by_when_it_occurs(read):
    known_early = {"type": "calendar", "ts": "2026-05-01T00:00", "id": "e", "title": "t", "start": "2026-05-07"}
    result = read(f"{FIRST}\n{SECOND}\n{json.dumps(known_early)}", start=T0, end=at(1))
    assert result.field("type") == ["sms", "calendar"]


@pytest.mark.parametrize(
    ("spelling", "usual"),
    [
        ("20260507T090000+0530", "2026-05-07T09:00+05:30"),
        ("2026-05-07 09:00:00 +0530", "2026-05-07T09:00+05:30"),
        ("2026-05-07t03:30z", "2026-05-07T09:00+05:30"),
        ("2026-05-07 03:30:00 UTC", "2026-05-07T09:00+05:30"),
        ("2026-05-07T09:00 GMT+02", "2026-05-07T09:00+02:00"),
        ("2026-W19-4T09", "2026-05-07T09:00+05:30"),
        ("2026-127T09:00", "2026-05-07T09:00+05:30"),
        ("2026-05-07", "2026-05-07T00:00+05:30"),
        ("2026-05-07T09,5", "2026-05-07T09:30+05:30"),
        ("2026-05-07T09:00.25Z", "2026-05-07T09:00:15Z"),
        ("2026-05-07T09:00:00,123456789Z", "2026-05-07T09:00:00.123456Z"),
        ("2026-05-06T24:00:00Z", "2026-05-07T00:00Z"),
        ("2016-12-31T23:59:60Z", "2016-12-31T23:59:59Z"),
        ("2026-05-07T09:00\N{MINUS SIGN}03:30", "2026-05-07T09:00-03:30"),
        ("2026-05-07T09:00+02:00[Europe/Paris]", "2026-05-07T09:00+02:00"),
        ("2026-05-07T09:00[Europe/Paris]", "2026-05-07T09:00+02:00"),
    ],
)
def test_spellings_of_a_time(read, spelling, usual):
    assert read(json.dumps({"type": "clock", "ts": spelling})).field("ts") == [datetime.fromisoformat(usual)]


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-05-07+05:30",
        "2026-366",
        "2025-W53-1",
        "2026-05-07T24:00:00.5",
        "2026-05-07T24:01",
        "2026-02-30",
        "07/05/2026",
        "2026-05-07T09:00[Mars/Olympus]",
        "",
    ],
)
def test_a_time_that_is_not_one_is_refused(read, spelling):
    [item] = read(json.dumps({"type": "clock", "ts": spelling})).unreadable
    assert "ISO 8601" in item.reason


@pytest.mark.parametrize("spelling", ["1601-01-01T00:00Z", "9999-12-31"])
def test_a_time_out_of_range_is_refused_as_that(read, spelling):
    [item] = read(json.dumps({"type": "clock", "ts": spelling})).unreadable
    assert "years 1900 to 8999" in item.reason


@given(st.datetimes(timezones=st.none() | st.timezones()), st.sampled_from("T "))
def test_what_python_writes_is_read_back(moment, separator):
    assert parse_iso(moment.isoformat(separator)).isoformat() == moment.isoformat()


@pytest.mark.parametrize("indent", [None, 1])
def test_an_array_is_read_alike_wherever_its_chunks_end(read, save, monkeypatch, indent):
    events = [{**EVENTS[serial % 2], "id": serial, "more": [True, -1.5e3, "\\é" * 40]} for serial in range(6)]
    path = save(json.dumps(events, indent=indent).replace('"id": 3', '"id": oops'))
    whole = read(path)
    assert (whole.field("id"), len(whole.unreadable)) == (["0", "1", "2", "4", "5"], 1)
    for chunk in range(1, 200, 3):
        monkeypatch.setattr(event_files, "_CHUNK", chunk)
        assert read(path) == whole


def test_a_member_of_an_array_that_is_too_long(read, monkeypatch):
    monkeypatch.setattr(event_files, "_CHUNK", 50)
    monkeypatch.setattr(event_files, "LONGEST_LINE", 200)
    result = read(json.dumps([EVENTS[0], {"text": "x" * 5000}, EVENTS[1]]))
    assert (result.field("sender"), ["longer" in item.reason for item in result.unreadable]) == (["a", "b"], [True])


@pytest.mark.parametrize("indent", [None, 2])
def test_events_inside_another_object_are_named_as_such(read, indent):
    [item] = read(json.dumps({"version": 1, "events": EVENTS}, indent=indent)).unreadable
    assert (item.is_error, "give the array alone" in item.reason) == (True, True)
