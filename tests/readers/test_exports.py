import gzip
import io
import json
import os
import random
import subprocess
import sys
from datetime import date
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

import aura
import aura_readers
from aura._api.zones import find_zone
from aura._importer import find_exports, guess_zone, read_together, walk, zone_guess
from support import T0, ZONE

OPTIONS = aura.ReadOptions(tz=ZoneInfo(ZONE))
CHAT = b"17/04/2026, 21:05 - Mira: one\n"


def export_of(path):
    [export] = find_exports([path]).exports
    return export


def clocks(*times):
    return "\n".join(json.dumps({"type": "clock", "ts": ts}) for ts in times)


def calendar(*lines, header=""):
    events = "".join(f"BEGIN:VEVENT\n{line}\nEND:VEVENT\n" for line in lines)
    return f"BEGIN:VCALENDAR\n{header}\n{events}END:VCALENDAR\n"


@pytest.fixture
def plugin(monkeypatch):
    """Puts a reader with the given methods ahead of the built-in ones."""

    def install(**methods):
        readers = [SimpleNamespace(name="diary", **methods), *aura_readers.aura_readers()]
        monkeypatch.setattr(walk, "find_readers", lambda home: readers)

    return install


def fail(*arguments):
    raise KeyError("private")


def test_files_are_known_by_content(save, data):
    paths = sorted((data / "exports").glob("[!.]*"), key=lambda path: path.suffix)
    formats = [export_of(save(path.read_bytes(), "events.jsonl")).format for path in paths]
    assert formats == ["calendar", "WhatsApp chat", "SMS backup"]
    assert export_of(save(clocks("2026-05-07T09:00"), "chat.txt")).format == "events"
    assert (
        export_of(save(CHAT + clocks("2026-05-07T09:00").encode() + b"\nBEGIN:VCALENDAR\n")).format == "WhatsApp chat"
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (b"[ ]", "empty"),
        (b"SSEF\x00\x01", "encrypted"),
        (b"%PDF-1.7", "PDF; .*CSV"),
        (b"SQLite format 3\x00", "database"),
        pytest.param(gzip.compress(CHAT), "unpack", id="gzip"),
        (b'{"name": "x", "type": "recipe"}', "line 1 is not an event"),
        (b"\x89PNG\r\n\x1a\n\x00\x00", "picture"),
        (b"dear diary", "unknown format; .*events, .*WhatsApp chat, .*calendar"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(save, content, cause):
    path = save(content)
    with pytest.raises(aura.InputError, match=f"export: .*{cause}"):
        export_of(path)


def test_paths_that_are_not_files(tmp_path):
    with pytest.raises(aura.InputError, match="gone: there is no such file"):
        export_of(tmp_path / "gone")
    with pytest.raises(aura.InputError, match="there are no files in it"):
        export_of(tmp_path)
    with pytest.raises(aura.InputError, match="it cannot be read"):
        export_of(tmp_path / ("x" * 5000))


def test_standard_input_can_be_read_twice(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CHAT)))
    export = export_of("-")
    assert export.label == "standard input"
    assert [signal.channel for _ in range(2) for signal in export.read(OPTIONS)] == ["WhatsApp chat"] * 2


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="needs /dev/fd")
def test_process_substitution():
    source, sink = os.pipe()
    os.write(sink, CHAT)
    os.close(sink)
    export = export_of(f"/dev/fd/{source}")
    os.close(source)
    assert [signal.text for signal in export.read(OPTIONS)] == ["one"]


def test_only_its_name_tells_that_a_phones_backup_is_encrypted(save):
    with pytest.raises(aura.InputError, match="encrypted"):
        export_of(save(random.Random(1).randbytes(500), "msgstore.db.crypt15"))


def test_a_reader_that_raises_spoils_no_other(plugin, save, caplog):
    plugin(recognises=fail)
    assert export_of(save(CHAT)).format == "WhatsApp chat"
    assert "The diary reader failed" in caplog.text
    assert "private" not in caplog.text


def test_a_reader_that_fails_on_its_own_file_is_named(plugin, save):
    plugin(recognises=lambda path, head: True, read=fail, zone=fail)
    export = export_of(save("dear diary"))
    assert guess_zone([export]) is None
    with pytest.raises(aura.InputError, match=r"export: the diary reader failed \(KeyError at test_exports.py:\d+\)"):
        list(export.read(OPTIONS))


def test_a_readers_signals_are_checked(plugin, read):
    naive = aura.Device(ts=T0.replace(tzinfo=None), event="lock")
    plugin(recognises=lambda path, head: True, read=lambda path, options: ["junk", naive])
    result = read("dear diary")
    assert (result.field("ts"), [item.where for item in result.unreadable]) == ([T0], ["record 1"])


def test_an_endless_series_ends_with_the_other_files(save):
    daily = export_of(save(calendar("DTSTART:20260415T233000\nRRULE:FREQ=DAILY")))
    chat = export_of(save(CHAT))
    items = list(read_together([daily, chat], OPTIONS))
    assert [export for export, _ in items] == [chat, daily, daily, daily]
    assert items[-1][1].start.date() == date(2026, 4, 17)
    assert len(list(read_together([daily], OPTIONS))) == 366


def test_occurrences_far_from_the_other_files_are_left_out(save, caplog):
    birthday = "DTSTART;VALUE=DATE:19700401\nRRULE:FREQ=YEARLY;UNTIL=20500401"
    course = "DTSTART;VALUE=DATE:20200101\nDTEND;VALUE=DATE:20270101"
    diary = export_of(save(calendar(birthday, course, "DTSTART:20260514T090000")))
    days = sorted(str(item.ts.date()) for _, item in read_together([diary, export_of(save(CHAT))], OPTIONS))
    assert days == ["2026-03-17", "2026-04-01", "2026-04-17", "2026-05-14"]
    assert caplog.messages[0].endswith("are left out (80)")
    assert len(list(read_together([diary, export_of(save(clocks("2050-05-01T00:00")))], OPTIONS))) == 83 + 1


@pytest.mark.parametrize(
    ("system", "contents", "expected"),
    [
        ("UTC", [clocks("2026-05-07T09:00+05:30", "2026-05-07T09:00Z", "2026-05-07T10:00Z")], "+05:30"),
        ("UTC", [clocks("2026-05-07T09:00-03:30", "2026-05-07T09:01-03:30", "2026-05-07T09:02+09:00")], "-03:30"),
        (ZONE, [clocks("2026-05-07T09:00+05:30")], None),
        (ZONE, [clocks("2026-05-07T09:00Z", "2026-05-07T09:00"), CHAT], None),
        ("UTC", [clocks("2026-03-07T09:00-05:00"), clocks("2026-03-08T09:00-04:00")], "America/New_York"),
        ("UTC", [clocks("2026-03-28T09:00+00:00", "2026-03-29T09:00+01:00")], "Europe/London"),
        ("UTC", [clocks("2026-05-07T09:00+09:00"), calendar(header="X-WR-TIMEZONE:Europe/Paris")], "+09:00"),
        ("UTC", [clocks("2026-05-07T09:00+02:00"), calendar(header="X-WR-TIMEZONE:Europe/Paris")], "Europe/Paris"),
        ("UTC", [CHAT, calendar("DTSTART;TZID=Asia/Tokyo:20260507T090000", header=f"X-WR-TIMEZONE:{ZONE}")], ZONE),
        (
            "UTC",
            [calendar("DTSTART;TZID=Tokyo Standard Time:20260507T090000", header="X-WR-TIMEZONE:UTC")],
            "Asia/Tokyo",
        ),
        ("UTC", [calendar("DTSTART;TZID=Mars/Olympus:20260507T090000")], None),
    ],
)
def test_guess_zone(monkeypatch, save, system, contents, expected):
    monkeypatch.setattr(zone_guess, "find_zone", lambda name: find_zone(name or system))
    assert guess_zone([export_of(save(content)) for content in contents]) == expected


def test_damaged_files_give_only_clear_errors(read, data, caplog, monkeypatch):
    generator = random.Random(7)
    paths = sorted([*data.glob("inputs/*/**/*"), *data.glob("exports/[!.]*")])
    samples = [path.read_bytes()[:1500] for path in paths if path.is_file()]
    readers = aura_readers.aura_readers()
    monkeypatch.setattr(walk, "find_readers", lambda home: readers)  # finding them takes longer than reading
    failures, signals = [], 0
    for _ in range(400):
        content = bytearray(generator.choice(samples))
        for _ in range(generator.randint(1, 4)):
            start = generator.randrange(len(content))
            content[start : start + generator.randint(0, 2)] = generator.choices(b'0123456789:;"<\n \xff', k=1)
        try:
            signals += len(read(bytes(content), horizon=T0).signals)
        except aura.InputError as error:
            failures += [(bytes(content), error)] if "reader failed" in str(error) else []
    assert failures == []
    assert [message for message in caplog.messages if " reader " in message] == []
    assert signals > 400


def test_the_calendar_libraries_load_only_for_a_calendar():
    code = "import sys, aura._importer, aura_readers; aura_readers.aura_readers(); print('icalendar' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_any_reader_may_declare_that_it_expands_series(plugin, save):
    days = [aura.CalendarEvent(ts=ts, id=str(ts), title="a", start=ts) for ts in (T0, T0.replace(year=2020))]
    plugin(recognises=lambda path, head: head == b"diary", read=lambda path, options: days, expands_series=True)
    diary, chat = export_of(save("diary")), export_of(save(CHAT))
    assert [(export, item.ts.year) for export, item in read_together([diary, chat], OPTIONS)] == [
        (chat, 2026),
        (diary, 2026),
    ]


def test_any_reader_may_offer_times_to_guess_the_zone_from(plugin, save, monkeypatch, caplog):
    monkeypatch.setenv("TZ", "UTC")
    plugin(recognises=lambda path, head: True, times_with_offsets=lambda path: [T0])
    assert guess_zone([export_of(save("diary"))]) == "+05:30"
    plugin(recognises=lambda path, head: True, times_with_offsets=fail)
    assert guess_zone([export_of(save("diary"))]) is None
    assert "The diary reader found no zone" in caplog.text
