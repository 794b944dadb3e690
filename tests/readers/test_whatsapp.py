# ruff: noqa: RUF001

import io
import random
import re
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

import aura
from support import at

CHAT = "17/04/2026, 21:05 - Mira: one\n18/04/2026, 09:00 - Omar: two\n"


def clock(result):
    return [f"{ts:%Y-%m-%d %H:%M}" for ts in result.field("ts")]


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def test_reference_chat(read, data):
    result = read(data / "exports" / "WhatsApp Chat with Thesis Studio 4B.txt")
    first = result.signals[0]
    assert (first.ts, first.app, first.sender) == (at(hours=13.5), "com.whatsapp", "Ishaan")
    assert (first.channel, first.text) == ("Thesis Studio 4B", "my cat just sat on the keyboard")
    assert len(set(result.field("id"))) == len(result.signals) == 47


@pytest.mark.parametrize(
    "stamp",
    [
        "4/17/26, 9:05\u202fPM",
        "17/4/2026, 9:05\u00a0p.\u00a0m.",
        "17.04.26, 9:05 abends",
        "17/04/2026 à 21:05",
        "17/04/2026 9:05 da noite",
        "17-04-2026 21:05",
        "17.4.2026 klo 21.05",
        "17.04.26 г., 21:05 ч.",
        "17. 04. 2026. 21:05",
        "17.04.2026 ÖS 9:05",
        "17/4/26, 9:05 μ.μ.",
        "2026-04-17 21 h 05",
        "2026. 04. 17. du. 9:05",
        "1\u200e7/04/20\u200f26, 2\u20661:0\u20695",
        "2026/4/17 晚上9:05",
        "2026/04/17 午後9:05",
        "26/4/17 午後9:05",
        "26. 4. 17. 오후 9:05",
        "21:05, 17/04/2026",
        "9:05 CH 17/4/26",
        "\u200f١٧\u200f/٤\u200f/٢٠٢٦، ٩:٠٥ م",
        "۱۴۰۵/۱/۲۸, ۲۱:۰۵",
        "१७/४/२६, रात ९:०५",
        "১৭/৪/২৬, ৯:০৫ PM",
        "17/4/69 21:05 น.",
        "17/4/2569 21:05",
        "2026年4月17日 下午9:05",
        "２０２６／４／１７ ２１：０５",
        "17/4/26, 9:05 de la noche",
        "17.04.2026, 9:05 вечера",
        "17/4/26, இரவு 9:05",
        "၁၇-၄-၂၀၂၆ ၂၁:၀၅",
        "2026/4/17 (21:05)",
        "PM 9:05, 17/04/2026",
        "17.4.2026, 9:05 אחה״צ",
        "17/4/26, 9:05 रात्री",
        "17/4/2569 BE, 9:05 PM",
        "1/28/1405 AP, 9:05 PM",
        "17.04.2026 r., 9:05 PM",
        "17/4/26, பிற்பகல் 9:05",
        "R8/04/17 21:05",
        "民國115/4/17 下午9:05",
        "115/4/17 下午9:05",
        "2026-04-17T21:05",
    ],
)
@pytest.mark.parametrize("frame", ["{} - Mira: hello: there", "[{}] Mira: hello: there"])
def test_locales(read, stamp, frame):
    result = read(frame.format(stamp))
    assert (clock(result), result.field("sender")) == (["2026-04-17 21:05"], ["Mira"])
    assert result.field("text") == ["hello: there"]


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        ("12:05 am", "00:05"),
        ("12:05 pm", "12:05"),
        ("午後0:05", "12:05"),
        ("中午12:05", "12:05"),
        ("凌晨12:05", "00:05"),
        ("11:05 nachts", "23:05"),
        ("晚上12:05", "00:05"),
        ("凌晨6:05", "06:05"),
        ("2:05 nachts", "02:05"),
        ("24:05", "00:05"),
    ],
)
def test_noon_and_midnight(read, time, expected):
    assert clock(read(f"17/04/2026, {time} - Mira: hi")) == [f"2026-04-17 {expected}"]


def test_older_ios(read):
    assert clock(read("4/17/14, 9:05:59 PM: Mira: hi")) == ["2014-04-17 21:05"]


def test_an_unknown_half_day_word_is_not_guessed(read):
    with pytest.raises(aura.InputError, match=r"line 1: .*24-hour clock"):
        read("17/04/2026, 9:05 xyz - Mira: hi")


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (["03/04/26", "03/14/26"], ["2026-03-04", "2026-03-14"]),
        (["12/03/26", "01/04/26"], ["2026-03-12", "2026-04-01"]),
        (["03/12/26", "04/01/26"], ["2026-03-12", "2026-04-01"]),
        (["05/05/26"], ["2026-05-05"]),
        (["26/04/29", "26/04/30", "26/05/01"], ["2026-04-29", "2026-04-30", "2026-05-01"]),
        (["25/12/31", "26/01/01"], ["2025-12-31", "2026-01-01"]),
    ],
)
def test_the_whole_file_settles_the_order(read, dates, expected):
    assert clock(read("".join(f"{day}, 10:00 - Mira: hi\n" for day in dates))) == [f"{d} 10:00" for d in expected]


@pytest.mark.parametrize("stamp", ["26/4/17 下午9:05", "26. 4. 17. 21:05"])
def test_a_short_year_that_may_come_first_is_not_guessed(read, stamp):
    with pytest.raises(aura.InputError, match=r"--date-order ymd \(17 April 2026\)"):
        read(f"{stamp} - Mira: hi")
    assert clock(read(f"{stamp} - Mira: hi", date_order="ymd")) == ["2026-04-17 21:05"]


def test_a_day_that_could_begin_with_the_year_is_read_with_a_notice(read, caplog):
    assert len(clock(read("17/04/26, 10:00 - Mira: hi\n18/04/26, 10:00 - Mira: hi"))) == 2
    assert clock(read("26-04-17, 10:00 - Mira: hi", date_order="ymd")) == ["2026-04-17 10:00"]
    assert caplog.messages == []
    assert clock(read("26-04-17, 10:00 - Mira: hi")) == ["2017-04-26 10:00"]
    assert "(17 April 2026), pass --date-order ymd" in caplog.text


def test_a_stated_order_that_the_file_contradicts_is_refused(read):
    with pytest.raises(aura.InputError, match="use --date-order dmy"):
        read(CHAT, date_order="mdy")
    assert clock(read("2026-04-03, 10:00 - Mira: hi", date_order="dmy")) == ["2026-04-03 10:00"]


def test_an_impossible_date_costs_one_message(read):
    result = read(CHAT + "31/04/2026, 10:00 - Mira: lost\nwith this\n01/05/2026, 10:00 - Omar: three\n")
    assert result.field("text") == ["one", "two", "three"]
    assert result.unreadable == [aura.Unreadable("line 3", "its date or time does not exist")]


def test_the_repeated_hour_keeps_its_order(read):
    chat = "".join(f"25/10/2026, {time} - Mira: hi\n" for time in ("02:40", "02:10", "02:50", "03:00"))
    times = [f"{ts.astimezone(UTC):%H:%M}" for ts in read(chat, tz="Europe/Berlin").field("ts")]
    assert times == ["00:40", "01:10", "01:50", "02:00"]


@pytest.mark.parametrize(
    ("name", "channel"),
    [
        ("WhatsApp Chat with Tea with Sam (2).txt", "Tea with Sam"),
        ("WhatsApp_Chat_with_Flat_4B.txt", "Flat 4B"),
        ("WhatsApp-Chat mit Chor.txt", "Chor"),
        ("Conversa do WhatsApp com Família.txt", "Família"),
        ("WhatsApp Chat - Flat 4B/_chat.txt", "Flat 4B"),
        ("Чат WhatsApp \u0441 контактом Юля.txt", "Юля"),
        ("Chat WhatsApp s uživatelem Eva.txt", "Eva"),
        ("WhatsApp Chat with Batch (2019) (1).txt", "Batch (2019)"),
        ("family.txt", "family"),
        ("_chat.txt", "WhatsApp chat"),
    ],
)
def test_channel(read, save, name, channel):
    assert read(save(CHAT, name)).field("channel") == [channel, channel]


def test_ids(read, save):
    earlier = read(save(CHAT + CHAT.splitlines()[1], "WhatsApp Chat with A.txt")).field("id")
    later = read(save("4/18/26, 9:00 AM - Omar: two\n" * 3, "WhatsApp Chat with A (1).txt"), tz="UTC").field("id")
    other_chat = read(save(CHAT, "WhatsApp Chat with B.txt")).field("id")
    assert earlier[1:] == later[:2]
    assert len({*earlier, *later, *other_chat}) == 6
    assert all(re.fullmatch(r"wa-[0-9a-f]{24}(-\d)?", each) for each in later)


def test_an_editors_spaces_change_no_id(read):
    chat = CHAT.replace("one", "one more\nline")
    assert read(chat.replace("\n", "  \n")) == read(chat)
    assert read(chat.replace(" ", "\u00a0")).field("id") == read(chat).field("id")


@pytest.mark.parametrize("own_name", ["_chat.txt", "WhatsApp Chat with Flat.txt"])
def test_a_zip_gives_its_own_chat_and_not_an_attached_one(read, save, own_name):
    attached = "19/01/2026, 10:00 - Stranger: other\n"
    members = {"0001-old.txt": attached, "__MACOSX/._chat.txt": b"\0", own_name: CHAT}
    result = read(save(zipped(members), "WhatsApp Chat - Flat.zip"))
    assert (result.field("text"), result.field("channel")) == (["one", "two"], ["Flat", "Flat"])


@pytest.mark.parametrize("filling", ["x" * 2**21, "some words\n" * 100_000], ids=["line", "lines"])
def test_a_message_that_is_too_long_costs_no_other(read, filling):
    result = read(zipped({"_chat.txt": CHAT.replace("one", filling)}))
    assert result.field("text") == ["two"]
    assert result.unreadable == [aura.Unreadable("line 1", "the message is longer than 1,048,576 characters")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_break", ["\r\n", "\r"])
def test_encodings(read, encoding, line_break):
    chat = CHAT.replace("one", "café\n£5").replace("\n", line_break)
    assert read(chat.encode(encoding)).field("text") == ["café\n£5", "two"]


def test_text_above_the_chat_is_named(read):
    result = read("Saved from my phone\n\n" + CHAT)
    assert (len(result.signals), [item.where for item in result.unreadable]) == (2, ["line 1"])


def test_range(read):
    second = datetime.fromisoformat("2026-04-18T09:00+05:30")
    assert (read(CHAT, end=second).field("text"), read(CHAT, start=second).field("text")) == (["one"], ["two"])


@pytest.mark.parametrize(("author", "me"), [("Omar K", "omar k"), ("\u202a+91 55500 01234\u202c", "055500-01234")])
def test_my_own_messages_go_to_the_chat(read, save, author, me):
    path = save(CHAT.replace("Omar", author), "WhatsApp Chat with Flat.txt")
    result = read(path, me=(me,))
    assert (result.field("outgoing"), result.field("sender")) == ([False, True], ["Mira", "Flat"])
    assert result.field("id") == read(path).field("id")


def test_exports_with_and_without_media_agree(read):
    without = read(CHAT.replace("one", "<Media omitted>"))
    with_media = read(CHAT.replace("one", "IMG-20260417-WA0001.jpg (file attached)\nlook"))
    assert without.field("id") == with_media.field("id")


def test_a_renamed_zip_is_one_chat_only_if_all_else_is_attached(read, save):
    other = "19/01/2026, 10:00 - Stranger: other\n"
    attached = {"WhatsApp Chat with A.txt": CHAT.replace("one", "old.txt (file attached)"), "old.txt": other}
    assert read(save(zipped(attached), "a.zip")).field("sender") == ["Mira", "Omar"]
    gathered = {"WhatsApp Chat with A.txt": CHAT, "old.txt": other}
    assert sorted(read(save(zipped(gathered), "a.zip")).field("sender")) == ["Mira", "Omar", "Stranger"]


@pytest.mark.parametrize("seed", range(40))
def test_any_spelling_gives_back_the_chat(read, seed):
    generator = random.Random(seed)
    zero = ord(generator.choice("0٠۰०০๐၀"))
    fields = generator.choice([("%d", "%m", "%Y"), ("%m", "%d", "%y"), ("%Y", "%m", "%d"), ("%d", "%m", "%y")])
    day = generator.choice(["/", ".", "-", ". ", "\u200f/"]).join(fields)
    hour = generator.choice(["%H:%M", "%H.%M", "%I:%M\u202f%p", "%p %I:%M", "%p%I.%M"])
    spelling = generator.choice([f"{day}, {hour}", f"{day} {hour}", f"{hour}, {day}"])
    am, pm = generator.choice([("am", "pm"), ("a. m.", "p. m."), ("ص", "م"), ("vorm.", "nachm."), ("SA", "CH")])
    frame = generator.choice(["{} - {}: {}\n", "[{}] {}: {}\r\n"])
    ts, lines, sent = datetime(2026, 3, 25, tzinfo=UTC), [], []
    for _ in range(40):
        ts += timedelta(minutes=generator.randrange(900))
        stamp = ts.strftime(spelling).replace("AM", am).replace("PM", pm)
        author = generator.choice(["Mira", "+1 (555) 010-2", "Omar - work", "李"])
        text = generator.choice(["a - b: c", "one\n\ntwo", "at 10:30", "12/12/12", "[x] done"])
        lines.append(frame.format(stamp.translate({48 + digit: zero + digit for digit in range(10)}), author, text))
        sent.append((ts, author, text))
    assert [(each.ts, each.sender, each.text) for each in read("".join(lines), tz="UTC").signals] == sent


@pytest.mark.parametrize("word", ["முற்பகல்", "утра", "sáng", "morgens"])
def test_a_word_for_the_morning_can_stand_for_am(read, word):
    assert clock(read(f"17/4/2026, 12:10 {word} - Mira: hi")) == ["2026-04-17 00:10"]


@pytest.mark.parametrize("own_name", ["chat.txt", "WhatsApp Chat with A.txt"])
def test_the_chat_that_attaches_the_others_is_the_zips_own(read, save, own_name):
    name = own_name.replace(".txt", " B.txt")
    members = {name: "19/01/2026, 10:00 - Stranger: x\n", own_name: CHAT.replace("one", f"{name} (file attached)")}
    assert read(save(zipped(members), "a.zip")).field("sender") == ["Mira", "Omar"]


def test_a_dated_file_beside_a_chat_is_no_attachment(read, save):
    members = {"WhatsApp Chat with A.txt": CHAT, "2026-01 old.txt": "19/01/2026, 10:00 - Stranger: other\n"}
    assert len(read(save(zipped(members), "a.zip")).signals) == 3


@pytest.mark.parametrize("separator", ",;\t|")
def test_a_statement_with_times_and_dashes_is_no_chat(read, separator):
    statement = "Date,Time,Details,Amount\n13/04/2026,10:11:12,UPI - Tea stall,-20.00\n"
    assert read(statement.replace(",", separator), currency="INR").formats == ["bank statement"]
