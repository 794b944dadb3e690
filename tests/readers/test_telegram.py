import json
import random

import pytest

import aura
from aura_readers import json_stream
from support import T0, at

SECONDS = int(T0.timestamp())


def message(text="hello", id=1, **fields):
    row = {"id": id, "type": "message", "date": "2020-01-01T00:00:00", "date_unixtime": str(SECONDS)}
    row |= {"from": "Mira", "from_id": "user7", "text": text, **fields}
    return {key: value for key, value in row.items() if value is not ...}


def chat(*messages, name="Flat", type="private_group", id=99):
    return {"name": name, "type": type, "id": id, "messages": list(messages)}


def account(*chats, left=()):
    return {
        "about": "Here is the data you requested. Remember: Telegram is ad free.",
        "personal_information": {"user_id": 5, "first_name": "Omar"},
        "contacts": {"about": "", "list": [{"first_name": "messages", "date_unixtime": "1"}]},
        "chats": {"about": "", "list": list(chats)},
        "left_chats": {"about": "", "list": list(left)},
    }


def saved(export, **options):
    return json.dumps(export, **{"indent": 1, "ensure_ascii": False, **options})


def test_one_chat(read):
    [first] = read(saved(chat({"id": 0, "type": "service", "action": "create_group"}, message()))).signals
    assert (first.ts, first.app, first.outgoing) == (T0, "org.telegram.messenger", False)
    assert (first.channel, first.sender, first.text) == ("Flat", "Mira", "hello")


@pytest.mark.parametrize("options", [{}, {"indent": None, "ensure_ascii": True}, {"sort_keys": True}])
def test_an_account(read, options):
    mine = message("mine", id=2, from_id="user5", **{"from": "Omar"})
    export = account(chat(message("😀"), mine), chat(id=3), left=[chat(message(), name="Old", id=4)])
    result = read(saved(export, **options))
    assert [(each.channel, each.sender, each.text, each.outgoing) for each in result.signals] == [
        ("Flat", "Mira", "😀", False),
        ("Flat", "Flat", "mine", True),
        ("Old", "Mira", "hello", False),
    ]
    assert (len(set(result.field("id"))), result.unreadable) == (3, [])


def test_whose_messages_are_mine_in_a_single_chat(read):
    rows = message(), message(id=2, from_id="user5", **{"from": "Omar"})
    assert read(saved(chat(*rows, name="Mira", type="personal_chat", id=7))).field("outgoing") == [False, True]
    assert read(saved(chat(*rows))).field("outgoing") == [False, False]
    assert read(saved(chat(*rows)), me=("omar",)).field("outgoing") == [False, True]


@pytest.mark.parametrize(
    ("row", "text"),
    [
        (message(["see ", {"type": "link", "text": "a.example"}, "", " now"]), "see a.example now"),
        (message("", photo="(File not included.)"), "<photo>"),
        (message("caption", photo="photos/1.jpg"), "caption"),
        (message("", file="a.tgs", media_type="sticker", sticker_emoji="👍"), "<sticker> 👍"),
        (message("", poll={"question": "Dinner?"}), "<poll> Dinner?"),
        (message("", poll={"question": ["Tea ", {"type": "custom_emoji", "text": "🍵"}]}), "<poll> Tea 🍵"),
        (message("", todo_list={"title": "Packing", "answers": []}), "<checklist> Packing"),
        (message("", invoice_information="{}"), "<invoice>"),
        (message("", game_title="Chess"), "<game>"),
        (message(..., rich_message={"blocks": [{"type": "divider"}]}), "<rich message>"),
        (message("half \ud83d"), "half \ufffd"),
        (message(...), ""),
    ],
)
def test_text(read, row, text):
    assert read(saved(chat(row), ensure_ascii=True)).field("text") == [text]


def test_telegrams_own_escape_for_a_control_character(read):
    assert read(saved(chat(message("@ \\x41"))).replace("@", "a\\x0Bb")).field("text") == ["a\vb \\x41"]


def test_rows_without_an_author(read):
    assert read(saved(chat(message(**{"from": None})))).field("sender") == ["Deleted Account"]
    assert read(saved(chat(message(**{"from": ...}), type="public_channel"))).field("sender") == ["Flat"]


def test_an_older_export_is_on_the_local_clock(read):
    [ts] = read(saved(chat(message(date_unixtime=...)))).field("ts")
    assert ts.isoformat() == "2020-01-01T00:00:00+05:30"


@pytest.mark.parametrize("row", [{"id": 2, "type": "unsupported"}, message(date_unixtime="9" * 30), 5])
def test_a_bad_row_spoils_no_other(read, row):
    result = read(saved(chat(row, message())))
    assert (result.field("text"), [item.where for item in result.unreadable]) == (["hello"], ["message 1"])


def test_an_id_outlasts_edits_renaming_and_the_kind_of_export(read):
    later = account(chat(message("edited"), name="Renamed"))
    assert read(saved(chat(message()))).field("id") == read(saved(later), tz="UTC").field("id")


def test_numbers_that_a_tool_saved_with_a_point(read):
    assert read(saved(chat(message(id=1.0, date_unixtime=float(SECONDS))))) == read(saved(chat(message())))


def test_range(read):
    content = saved(chat(message("early"), message("late", id=2, date_unixtime=SECONDS + 60)))
    assert read(content, start=at(1)).field("text") == ["late"]


def test_a_truncated_export_gives_its_whole_messages(read):
    content = saved(chat(message("one"), message("two", id=2)))
    for end in range(content.index("},") + 1, len(content), 7):
        result = read(content[:end])
        [item] = result.unreadable
        assert (result.field("text")[0], item.is_error, "cut short" in item.reason) == ("one", True, True)


@pytest.mark.parametrize("field", ["text", "from"])
def test_a_message_beyond_the_limit_is_left_out(read, field):
    result = read(saved(chat(message() | {field: "x" * (2**20 + 1)}, message())))
    assert result.field("text") == ["hello"]
    assert result.unreadable == [aura.Unreadable("message 1", "the message is longer than 1,048,576 characters")]


def test_a_record_beyond_the_limit_ends_the_file(read, monkeypatch):
    monkeypatch.setattr(json_stream, "LONGEST_VALUE", 2**20)
    [item] = read(saved(chat(message("x" * 2**22)))).unreadable
    assert item == aura.Unreadable("message 1", "a record is longer than 1 MiB", is_error=True)


def test_the_html_export_is_named(read):
    with pytest.raises(aura.InputError, match="format set to JSON"):
        read('<!DOCTYPE html>\n<html><head><title>Exported Data</title></head><body><div class="page_wrap">')


@pytest.mark.parametrize("seed", range(20))
def test_where_a_chunk_ends_changes_nothing(read, monkeypatch, seed):
    generator = random.Random(seed)
    texts = ["a" + "".join(generator.choices('\\x1"{],é😀@\n', k=generator.randrange(30))) + "z" for _ in range(20)]
    export = account(chat(*(message(text, id=number) for number, text in enumerate(texts)), id=123456789))
    content = saved(export, ensure_ascii=seed % 2 == 0).replace("@", "\\x01")
    whole = read(content)
    monkeypatch.setattr(json_stream, "_CHUNK", generator.randrange(1, 40))
    assert read(content) == whole
    assert whole.field("text") == [text.replace("@", "\x01") for text in texts]


@pytest.mark.parametrize("seed", range(40))
def test_damage_keeps_what_came_before(read, seed):
    generator = random.Random(seed)
    content = saved(account(chat(message("one"), message(["a", {"text": "b"}], id=2)), chat(message(), id=3)))
    place = generator.randrange(content.index('"id": 2'), len(content))
    damaged = content[:place] + generator.choice([*'{}[]",:\\', "null", "[" * 5000]) + content[place + 1 :]
    assert read(damaged).field("text")[0] == "one"


def test_a_rich_message_keeps_its_words(read):
    def plain(text):
        return {"type": "plain", "text": text}

    rent = {"type": "concat", "text": [plain("Rent is "), {"type": "bold", "text": plain("due")}]}
    blocks = [
        {"type": "paragraph", "text": rent},
        {"type": "list", "items": [{"text": plain("keys")}, {"blocks": [{"type": "code", "text": plain("4B")}]}]},
        {"type": "table", "title": {"type": "empty"}, "rows": [{"cells": [{"text": plain(c)} for c in ("May", "9")]}]},
        {"type": "photo", "caption": {"text": plain("the door"), "credit": {"type": "empty"}}},
    ]
    result = read(saved(chat(message(..., rich_message={"rtl": False, "blocks": blocks}))))
    assert result.field("text") == ["Rent is due\nkeys\n4B\nMay 9\nthe door"]
