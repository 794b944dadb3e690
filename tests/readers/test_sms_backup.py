import json
import random

import pytest

import aura
from aura_readers import xml_scanner
from support import T0, at

MILLIS = int(T0.timestamp()) * 1000


def sms(body="hello", **fields):
    fields = {"address": "AD-HDFCBK-S", "date": MILLIS, "type": 1, "body": body, **fields}
    return "<sms " + " ".join(f'{name}="{value}"' for name, value in fields.items() if value is not None) + " />"


def mms(*parts, box=1, date=MILLIS):
    return (
        f'<mms date="{date}" msg_box="{box}" address="+1555~+1666"><parts>{"".join(parts)}</parts>'
        '<addrs><addr address="+1555" type="151" /><addr address="+1666" type="137" /></addrs></mms>'
    )


def text_part(text):
    return f'<part seq="0" ct="text/plain" text="{text}" />'


def backup(*records, between="\n"):
    prologue = "<?xml version='1.0' encoding='UTF-8' ?><!--File Created By <an app>--><?xml-stylesheet href='a'?>"
    return between.join([prologue, f'<smses count="{len(records)}">', *records, "</smses>"])


def test_reference_backup(read, data):
    path = data / "exports" / "sms-20260509210000.xml"
    result = read(path)
    assert len(set(result.field("id"))) == path.read_text("utf-8").count(' type="1"')
    assert result.signals[0].text.startswith("Sent Rs.995.00\nFrom HDFC Bank")
    assert (result.signals[0].ts.isoformat(), result.unreadable) == ("2026-04-01T09:18:00+05:30", [])


def test_only_what_was_received(read):
    result = read(backup(sms("in"), sms("sent", type=2), sms("draft", type=3), mms(text_part("sent"), box=2)))
    assert (result.field("text"), result.unreadable) == (["in"], [])


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("&#55357;&#56832; &#xD83D;&#xDE00; &#128512;", "😀 😀 😀"),
        ("&#55349;&#56801;&#55349;&#56814; Rs\u00a05", "Na Rs 5"),
        ("Rs 500¹ for 1½ kg", "Rs 500 1 for 1 1\u20442 kg"),
        ("cut &#55357;", "cut \ufffd"),
        ("a&#0;\x01&#27;b\vc&#13;&#10;d", "ab\nc\nd"),
        ("&lt;#&gt; &amp;lt; &quot;A&T&quot; > 5 < 6 &#9999999;", '<#> &lt; "A&T" > 5 < 6 \ufffd'),
        ("set type='2' now", "set type='2' now"),
    ],
)
def test_text(read, body, text):
    assert read(backup(sms(body))).field("text") == [text]


def test_single_quotes_and_null(read):
    result = read(backup(f"<sms body='say \"hi\"' address='null' date='{MILLIS}' type='1'></sms>"))
    assert (result.field("sender"), result.field("text")) == ([""], ['say "hi"'])


def test_mms(read):
    layout = '<part ct="application/smil" text="&lt;smil/&gt;" />'
    picture = '<part ct="image/jpeg" text="null" data="AAAA" />'
    result = read(backup(mms(layout, text_part("a"), picture, text_part("b"), date=MILLIS // 1000), mms(picture)))
    assert [(each.ts, each.sender, each.text) for each in result.signals] == [(T0, "+1666", "a\nb")]
    assert result.unreadable == []


def test_records_and_attachments_may_span_chunks(read, monkeypatch):
    monkeypatch.setattr(xml_scanner, "_CHUNK", 301)
    monkeypatch.setattr(xml_scanner, "LONGEST_PIECE", 2000)
    picture = f'<part ct="image/jpeg" data="{"QUJD" * 5000}" />'
    texts = [f"message {number}" for number in range(200)]
    result = read(backup(mms(picture, text_part("caption")), sms("long\n" * 1000), sms(date="x"), *map(sms, texts)))
    assert result.field("text") == ["caption", *texts]
    assert [item.where for item in result.unreadable] == ["line 4, message 2", "line 1005, message 3"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_one_line_in_any_encoding(read, encoding):
    assert read(backup(sms("₹5"), sms("two"), between="").encode(encoding)).field("text") == ["₹5", "two"]


def test_entities_are_not_expanded(read, save):
    secret = save("secret")
    doctype = f'<!DOCTYPE smses [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;"><!ENTITY c SYSTEM "{secret.as_uri()}">]>'
    with pytest.raises(aura.InputError, match="declares XML entities"):
        read(f"{doctype}<smses>{sms('&b; &c;')}</smses>")
    assert read(backup(sms("&b; &c;"))).field("text") == ["&b; &c;"]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (sms("private", date="soon"), "`date`"),
        (sms("private", date=10**20), "`date`"),
        (sms("private", type=None), "`type`"),
        (sms("null"), "`body`"),
        (sms('private " quote'), "XML"),
        ('<sms body="private', "XML"),
        (mms(text_part("private"))[:-20], "XML"),
    ],
)
def test_a_bad_record_spoils_no_other(read, record, cause):
    result = read(backup(sms("one"), record, sms("two")))
    [item] = result.unreadable
    assert (result.field("text"), item.where, item.is_error) == (["one", "two"], "line 4, message 2", False)
    assert cause in item.reason
    assert "private" not in item.reason


@pytest.mark.parametrize(("cut", "texts"), [(3, ["one", "two"]), (9, ["one", "two"]), (16, ["one"])])
def test_a_truncated_backup_gives_its_whole_records(read, cut, texts):
    result = read(backup(sms("one"), sms("two"))[:-cut])
    [item] = result.unreadable
    assert (result.field("text"), item.is_error) == (texts, True)
    assert "cut short" in item.reason


def test_a_backup_with_no_messages(read):
    assert read('<smses count="0" />') == read(backup()) == ([], [], ["SMS backup"], [])


def test_ids_agree_across_backups_and_number_repeats(read):
    earlier = read(backup(sms("old"), sms(read=0), sms(read=0))).field("id")
    later = read(backup(sms(read=1), sms(read=1), sms("new")), tz="UTC").field("id")
    assert earlier[1:] == later[:2]
    assert len({*earlier, *later}) == 4


def test_range(read):
    content = backup(sms("early"), sms("late", date=MILLIS + 60_000))
    assert read(content, start=T0, end=at(1)).field("text") == ["early"]


def test_a_call_log_is_not_taken_for_messages(read):
    with pytest.raises(aura.InputError, match="unknown format"):
        read('<?xml version="1.0"?><!-- <smses> --><calls count="0"></calls>')


def test_the_time_of_sending_stands_in_for_a_missing_date(read):
    assert read(backup(sms(date=0, date_sent=MILLIS))).field("ts") == [T0]


@pytest.mark.parametrize("seed", range(30))
def test_damage_to_one_record_spoils_no_other(read, seed):
    generator = random.Random(seed)
    record = list(generator.choice([sms("a &#55357;&#56832; b"), mms(text_part("c"))]))
    for _ in range(3):
        record[generator.randrange(len(record))] = generator.choice([*"<>\"'&=/\0", "", "&#", "9" * 30])
    texts = read(backup(sms("one"), "".join(record), sms("two"))).field("text")
    assert (texts[0], texts[-1]) == ("one", "two")


@pytest.mark.parametrize("fault", ['<!ATTLIST sms a CDATA "open', "<ATTLIST sms a CDATA>"])
def test_a_broken_dtd_does_not_hide_the_root(read, fault):
    backup = f'<!DOCTYPE smses [{fault}]><smses><sms date="1778112000000" body="hi" type="1" address="X"/></smses>'
    assert read(backup).field("text") == ["hi"]


def test_rcs_cards(read):
    def card(**message):
        text = json.dumps({"message": message}).replace('"', "&quot;")
        return mms(f'<part ct="application/vnd.gsma.botmessage.v1.0+json" text="{text}" />')

    one = card(generalPurposeCard={"content": {"title": "Bill", "description": "Rs 450 is due"}})
    row = card(generalPurposeCardCarousel={"content": [{"title": "A"}, {"description": "B"}]})
    result = read(backup(one, row, card(generalPurposeCard=5)))
    assert result.field("text") == ["Bill\nRs 450 is due", "A\nB"]
    assert [fault.reason for fault in result.unreadable] == ["its RCS card cannot be read"]
