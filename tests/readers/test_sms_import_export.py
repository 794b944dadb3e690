import json
import random
import zipfile

import pytest

import aura
from aura_readers.sms import import_export
from support import T0

SECONDS = int(T0.timestamp())


def sms(body="hello", **columns):
    row = {"_id": "1", "address": "AD-HDFCBK-S", "date": f"{SECONDS}000", "type": "1", "body": body, **columns}
    return {key: value for key, value in row.items() if value is not None}


def mms(*texts, box="1", prefix="__"):
    parts = [{"ct": "application/smil", "text": "<smil/>"}, {"ct": "image/png", "_data": "PART_1"}, {}]
    return {
        "date": str(SECONDS),
        "msg_box": box,
        f"{prefix}sender_address": {"address": "+1666", "type": "137"},
        f"{prefix}parts": parts + [{"ct": "text/plain", "text": text} for text in texts],
    }


def lines(*rows):
    return "".join((row if isinstance(row, str) else json.dumps(row, ensure_ascii=False)) + "\n" for row in rows)


def test_a_zip_gives_what_was_received_and_not_its_attachments(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "messages-2026-05-07.zip", "w") as archive:
        archive.writestr("messages.ndjson", lines(sms(), sms(type="2"), mms("a", "b"), mms("c", box="2"), mms()))
        archive.writestr("data/PART_1", "17/04/2026, 21:05 - Mira: an attached chat\n")
    result = read(tmp_path / "messages-2026-05-07.zip")
    assert [(each.ts, each.sender, each.text) for each in result.signals] == [
        (T0, "AD-HDFCBK-S", "hello"),
        (T0, "+1666", "a\nb"),
    ]
    assert (result.unreadable, result.skipped) == ([], [])


def test_only_a_line_feed_ends_a_record(read):
    content = lines(sms("a\u2028b\x85c@d")).replace("@", "\r")
    assert read(content).field("text") == ["a\u2028b\nc\nd"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_an_editor_saves_it(read, encoding):
    content = lines(sms("₹5"), "", sms("\U0001d5e5s 6")).replace("\n", "\r\n")
    assert read(content.encode(encoding)).field("text") == ["₹5", "Rs 6"]


def test_the_array_of_version_1(read):
    assert read(json.dumps([sms(), mms("old", prefix="")], indent=2)).field("text") == ["hello", "old"]


def test_ids_agree_with_the_other_apps_backup(read):
    xml = f'<smses><sms address="AD-HDFCBK-S" date="{SECONDS}000" type="1" body="hello" /></smses>'
    assert read(lines(sms())).field("id") == read(xml).field("id")


@pytest.mark.parametrize(
    ("row", "cause"),
    [(sms(date=None), "`date`"), (sms(type=None), "`type`"), (sms(None), "`body`"), ("[1]", "not a"), ('{"a', "JSON")],
)
def test_a_bad_record_spoils_no_other(read, row, cause):
    result = read(lines(sms("one"), row, sms("two", address=None)))
    [item] = result.unreadable
    assert (result.field("text"), item.where, item.is_error) == (["one", "two"], "line 2", False)
    assert cause in item.reason


def test_a_line_beyond_the_limit_spoils_no_other(read, monkeypatch):
    monkeypatch.setattr(import_export, "LONGEST_VALUE", 2**20)
    result = read(lines(sms("one"), sms("x" * 2**22), sms("two")))
    assert result.field("text") == ["one", "two"]
    assert result.unreadable == [aura.Unreadable("line 2", "it is longer than 1 MiB")]


def test_a_truncated_backup(read):
    result = read(lines(sms("one"), sms("two"))[:-9])
    assert (result.field("text"), [item.is_error for item in result.unreadable]) == (["one"], [True])


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"SSEF\0\1\2\3", "encrypted"), ('[{"number": "1", "date": "1", "duration": "5", "type": "1"}]', "unknown")],
)
def test_the_apps_other_files_are_named(read, content, cause):
    with pytest.raises(aura.InputError, match=cause):
        read(content)


@pytest.mark.parametrize("seed", range(20))
def test_any_value_in_any_column_spoils_no_other_record(read, seed):
    generator = random.Random(seed)
    rows = [generator.choice([sms(), mms("a")]) for _ in range(20)]
    for row in rows:
        row[generator.choice(list(row))] = generator.choice([None, 1, 1.5, "", "²", [None], {"ct": 5}, "9" * 5000])
    texts = read(lines(sms("one"), *rows, sms("two"))).field("text")
    assert (texts[0], texts[-1]) == ("one", "two")
