"""Which lines are messages, and which are notices or quotations."""

import re

import pytest

from aura_readers.chats import files

CHAT = "17/04/2026, 21:05 - Mira: one\n18/04/2026, 09:00 - Omar: two\n"


@pytest.mark.parametrize(
    "inner",
    [
        "\nsecond paragraph\u2028same line",
        "02/04/2026, 08:00 - Landlord: rent is due",
        "4/2/26, 8:00 AM - Landlord: rent is due",
        "25.12.2026 10:00 - Party: at mine",
        "25/04/2026, 10:00 - doors open\nbring a chair",
        "02/04/2026, 10:00 - the lease began\nand runs a year",
        "he wrote:\n17/04/2026, 08:00 - Landlord: rent is due\n17/04/2026, 08:01 - Landlord: today",
        "04/16/2026, 08:00 - Landlord: rent is due",
        "[9:05 pm, 16/04/2026] Omar: copied on the web",
        "17/04/2026 dinner 10:00 - Place: mine",
    ],
)
def test_lines_inside_a_message_stay_in_it(read, inner):
    assert read(CHAT.replace("one", f"one\n{inner}")).field("text") == [f"one\n{inner}", "two"]


def test_a_late_delivery_and_a_change_of_clock_style_are_still_messages(read):
    result = read(CHAT + "18/04/2026, 08:10 - Mira: late\n18/04/2026, 1:00 pm - Omar: four\n")
    assert result.field("text") == ["one", "two", "late", "four"]


def test_android_notices(read):
    notices = [
        "Messages and calls are end-to-end encrypted.",
        "Mira hat den Betreff zu „Plan: B“ geändert.",
        'Mira created group "Trip: Goa"',
        "Mira heeft de groepsnaam gewijzigd van 'Reis' naar 'Reis: Goa'",
        "Mira added you to a group in the community: Hostel",
        "Your security code with Dr: Rao changed.",
        "Les messages temporaires ont été activés dans cette discussion par un admin. Durée : 7 jours",
    ]
    lines = [*notices, 'Sam "Tank" Lee: he said "go"', "Omar:"]
    result = read("".join(f"17/04/2026, 21:05 - {line}\n" for line in lines))
    assert (result.field("sender"), result.field("text")) == (['Sam "Tank" Lee', "Omar"], ['he said "go"', ""])


def test_ios_keeps_what_people_sent(read):
    result = read(
        "[17/04/2026, 21:05:00] Flat: \u200eMessages and calls are end-to-end encrypted.\n"
        "[17/04/2026, 21:05:01] Mira: \u200eLocation: https://maps.example/?q=1,2\n"
        "[17/04/2026, 21:05:02] Mira: \u200ePOLL:\nDinner?\n"
        "\u200e[17/04/2026, 21:05:03] ~\u202fOmar: \u200e画像は含まれていません\n"
        "\u200e[17/04/2026, 21:05:04] Omar: \u200eOmar left\n"
    )
    assert result.field("sender") == ["Mira", "Mira", "Omar"]
    assert set(result.field("channel")) == {"Flat"}


def test_a_timetable_stays_in_its_message(read):
    timetable = "one\n25/04/2026, 10:00 - Hall: talks\n26/04/2026, 10:00 - Lab: demos"
    assert read(CHAT.replace("one", timetable).replace("Omar", "Mira")).field("text") == [timetable, "two"]


def test_lines_pasted_into_the_last_message(read):
    pasted = "\n02/04/2026, 08:00 - Landlord: rent is due"
    assert read(CHAT.rstrip() + pasted).field("text") == ["one", "two" + pasted]


def test_an_older_export_that_was_appended_is_still_messages(read):
    assert len(read(CHAT + CHAT.replace("/04/", "/03/")).signals) == 4


@pytest.mark.parametrize(
    ("text", "line_break"), [("look", "\n"), ("[17/04/2026, 21:00:00] Mira: first", "\r\n")], ids=["LF", "stamp"]
)
def test_ios_lines_pasted_from_minutes_ago(read, text, line_break):
    pasted = "[17/04/2026, 21:01:00] Mira: quoted"
    result = read(
        "[17/04/2026, 21:04:00] Mira: one\r\n"
        f"[17/04/2026, 21:05:00] Omar: {text}{line_break}{pasted}\r\n"
        "[17/04/2026, 21:06:00] Mira: three\r\n"
    )
    assert result.field("text") == ["one", f"{text}\n{pasted}", "three"]


def test_an_ios_group_with_a_colon_in_its_name(read):
    result = read(
        "[17/04/2026, 21:05:00] Trip: Goa: \u200eMessages and calls are end-to-end encrypted.\n"
        "[17/04/2026, 21:05:01] Mira: hi\n"
        "[17/04/2026, 21:05:02] Trip: Goa: \u200eYou added Omar\n"
    )
    assert (result.field("sender"), result.field("channel")) == (["Mira"], ["Trip: Goa"])


@pytest.mark.parametrize(
    "words", ["This message was deleted.", "Diese Nachricht wurde gelöscht.", "Se eliminó este mensaje."]
)
def test_a_deleted_message_was_still_sent(read, words):
    assert read(f"[17/04/2026, 21:05:00] Mira: \u200e{words}").field("text") == [words]


def test_the_mark_of_an_edit_is_not_text(read):
    assert read(CHAT.replace("one", "one <This message was edited>")) == read(CHAT)
    assert read(CHAT.replace("one", "one <credit>")).field("text") == ["one <credit>", "two"]


def test_the_opening_notice_without_its_mark(read):
    result = read(
        "[17/04/2026, 21:05:00] Flat: Messages and calls are end-to-end encrypted. No one else can read them.\n"
        "[17/04/2026, 21:05:01] Mira: hi\n"
    )
    assert (result.field("sender"), result.field("channel")) == (["Mira"], ["Flat"])


@pytest.mark.parametrize("words", ["gambar tidak disertakan", "圖片已略去", "@Omar come", "Waiting for this message."])
def test_ios_marks_that_are_no_notice(read, words):
    assert read(f"[17/04/2026, 21:05:00] Mira: \u200e{words}").field("text") == [words]


@pytest.mark.parametrize(
    "words", ["changed the group name to “Plan <B>”", "changed the description: https://a.example"]
)
def test_ios_notices_that_look_like_placeholders(read, words):
    chat = f"[17/04/2026, 21:05:00] Mira: hi\n[17/04/2026, 21:05:01] Flat: \u200eMira {words}"
    assert read(chat).field("text") == ["hi"]


def test_names_that_are_invisible_or_have_apostrophes(read):
    names = ["\u200e", "Sam 'Tank' O'Neil", "Gerard 't Hooft"]
    result = read("".join(f"17/04/2026, 21:05 - {name}: it's me\n" for name in names))
    assert result.field("sender") == ["Unnamed", *names[1:]]


def test_a_members_message_that_waited_for_days(read):
    late = "25/04/2026, 09:00 - Mira: there?\n22/04/2026, 10:00 - Omar: no signal\n25/04/2026, 10:00 - Omar: yes\n"
    assert read(CHAT + late).field("text") == ["one", "two", "there?", "no signal", "yes"]


def test_a_line_that_only_its_time_gives_away_gets_a_notice(read, caplog):
    read(CHAT.replace("one", "one\n02/04/2026, 08:00 - Landlord: rent is due"))
    assert "line 2 is out of place in time" in caplog.text


def test_ios_lines_pasted_into_the_first_message(read):
    text = "look\n[17/04/2026, 21:01:00] Omar: quoted"
    assert read(f"[17/04/2026, 21:05:00] Mira: {text}\r\n").field("text") == [text]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_it_does_not_matter_where_a_block_ends(read, monkeypatch, line_end):
    chat = CHAT.replace("one", "one\n\n₹5\u2028each").encode().replace(b"two", b"caf\xe9").replace(b"\n", line_end)
    for size in range(1, len(chat)):
        monkeypatch.setattr(files, "_BLOCK", size)
        assert read(chat).field("text") == ["one\n\n₹5\u2028each", "caf\ufffd"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_half_a_surrogate_pair_never_reaches_a_signal(read, encoding):
    chat = CHAT.replace("Mira: one", "Mi\ud83dra: one\ud83d\nmore\ude00").encode(encoding, "surrogatepass")
    first, second = read(chat).signals
    assert re.fullmatch("Mi[^\ud800-\udfff]+ra", first.sender)
    assert re.fullmatch("one[^\ud800-\udfff]+\nmore[^\ud800-\udfff]+", first.text)
    assert second.text == "two"


@pytest.mark.parametrize(("name", "text"), [('ד"ר לוי', 'בסה"כ טוב'), ('Raj 55" TV', 'the 43" is sold')])
def test_a_mark_in_a_name_opens_no_quotation(read, name, text):
    notice = '18/04/2026, 09:02 - מירה שינתה את השם ל"טיול: צפון"\n'
    result = read(f"{CHAT}18/04/2026, 09:01 - {name}: {text}\n{notice}")
    assert (result.field("sender")[2:], result.field("text")[2:]) == ([name], [text])


@pytest.mark.parametrize("mark", ["Wiadomość została edytowana", "このメッセージは編集されました", "此消息已编辑"])
def test_the_mark_of_an_edit_in_other_languages(read, mark):
    assert read(CHAT.replace("one", f"one <{mark}>")).field("text") == ["one", "two"]


def test_a_quotation_that_ends_in_a_digit_is_not_in_inches(read):
    notice = '18/04/2026, 09:02 - Mira hat den Gruppennamen von "Abi 2025" zu "Abi: Party" geändert\n'
    assert read(CHAT + notice).field("text") == ["one", "two"]
