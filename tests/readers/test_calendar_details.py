"""Zones, places, answers and text, as calendar programs write them."""

import pytest

from aura_readers.calendar import ics
from calendar_support import CUSTOM_ZONE, NINE, calendar, event, starts

ME = ("Asha@Example.org",)
MEET = "https://meet.google.com/abc-defg-hij"


def only(read, *lines, header="", title="Private", **options):
    [signal] = read(calendar(header, event(NINE, *lines, title=title)), **options).signals
    return signal


@pytest.mark.parametrize(
    ("tzid", "utc"),
    [
        ('"(UTC+01:00) Amsterdam, Berlin, Bern, Rome"', "07:00"),
        ("(GMT+01.00) Sarajevo/Warsaw/Zagreb", "07:00"),
        ("(UTC-05:00) Eastern Time (US & Canada)", "13:00"),
        ('"(GMT) Greenwich Mean Time : Dublin, Edinburgh"', "08:00"),
        ("Pacific Time (US & Canada)", "16:00"),
        ("Central Daylight Time", "14:00"),
        ("GMT+05:30", "03:30"),
        ("UTC-11", "20:00"),
        ("Etc/GMT+5", "14:00"),
        ("US/Eastern", "13:00"),
        ("tzone://Microsoft/Utc", "09:00"),
    ],
)
def test_zone_names_without_a_definition(read, tzid, utc):
    assert starts(read(calendar(event(f"DTSTART;TZID={tzid}:20260707T090000")), tz="UTC")) == [f"07-07 {utc}"]


@pytest.mark.parametrize("tzid", ["IST", "(UTC+09:00) Berlin", "Customized Time Zone"])
def test_a_doubtful_zone_is_not_guessed(read, tzid):
    [item] = read(calendar(event(f'DTSTART;TZID="{tzid}":20260707T090000'))).unreadable
    assert item.is_error
    assert "TZID" in item.reason


def observance(start, before, after, *lines):
    return "\n".join(
        ["BEGIN:STANDARD", f"DTSTART:{start}", f"TZOFFSETFROM:{before}", f"TZOFFSETTO:{after}", *lines, "END:STANDARD"]
    )


@pytest.mark.parametrize(
    ("parts", "utc"),
    [
        ([observance("16010101T000000", "+0530", "+0530")], "03:30"),
        ([observance("18930401T000000", "+0100", "+5328"), observance("19450101T000000", "+5328", "+0100")], "08:00"),
        ([observance("20261101T020000", "-400", "-500")], "13:00"),  # before its first change
        (
            [
                observance("20240301T020000", "+0100", "+0200", "RDATE:20250301T020000,20260301T020000"),
                observance("20241001T030000", "+0200", "+0100", "RRULE:FREQ=YEARLY"),
            ],
            "07:00",
        ),
        (
            [
                observance("20100301T020000", "+0100", "+0200", "RRULE:FREQ=YEARLY;UNTIL=20190301T010000Z"),
                observance("20101001T030000", "+0200", "+0100", "RRULE:FREQ=YEARLY;COUNT=10"),
            ],
            "08:00",
        ),
        (
            ["X-LIC-LOCATION:Asia/Tokyo", observance("19700101T000000", "+0100", "+0200", "RRULE:FREQ=SECONDLY")],
            "00:00",
        ),
    ],
)
def test_a_zone_that_the_file_defines(read, parts, utc):
    zone = "\n".join(["BEGIN:VTIMEZONE", "TZID:Here\\, there", *parts, "END:VTIMEZONE"])
    content = calendar(event('DTSTART;TZID="Here, there":20260707T090000'), zone)
    assert starts(read(content, tz="UTC")) == [f"07-07 {utc}"]


def test_a_short_copy_of_a_known_zone_is_not_believed(read):
    zone = CUSTOM_ZONE.format(1, 2).replace("Customized Time Zone", "Asia/Tokyo")
    assert starts(read(calendar(zone, event("DTSTART;TZID=Asia/Tokyo:20260707T090000")), tz="UTC")) == ["07-07 00:00"]


def test_an_outlook_all_day_event_written_in_utc(read):
    lines = ["DTSTART:20260506T183000Z", "DTEND:20260507T183000Z", "X-MICROSOFT-CDO-ALLDAYEVENT:TRUE"]
    [signal] = read(calendar(event(*lines))).signals
    assert (str(signal.start), str(signal.end)) == ("2026-05-07", "2026-05-08")


@pytest.mark.parametrize(
    ("attendees", "declined"),
    [
        (["PARTSTAT=DECLINED:MAILTO:asha@example.org"], True),
        (['CN="Rao, Asha";EMAIL=asha@example.org;PARTSTAT=DECLINED:urn:uuid:1'], True),
        (["PARTSTAT=DELEGATED:mailto:asha@example.org"], True),
        (["PARTSTAT=DECLINED:mailto:natasha@example.org", "PARTSTAT=NEEDS-ACTION:mailto:asha@example.org"], False),
        (
            ["PARTSTAT=DECLINED:mailto:asha@example.org", "CN=asha@example.org;PARTSTAT=ACCEPTED:mailto:a@b.example"],
            False,
        ),
    ],
)
def test_only_the_persons_own_answer_counts(read, attendees, declined):
    lines = [f"ATTENDEE;{attendee}" for attendee in attendees]
    assert only(read, *lines, me=ME).declined is declined
    assert only(read, *lines).declined is False


@pytest.mark.parametrize("header", ["X-WR-CALNAME:asha@example.org", 'X-OWNER;CN="A":mailto:asha@example.org'])
def test_a_calendar_may_name_its_owner(read, header):
    assert only(read, "ATTENDEE;PARTSTAT=DECLINED:mailto:asha@example.org", header=header).declined


def test_one_occurrence_can_be_declined(read):
    no = event("RECURRENCE-ID:20260508T090000", "ATTENDEE;PARTSTAT=DECLINED:mailto:asha@example.org")
    assert read(calendar(event(NINE, "RRULE:FREQ=DAILY;COUNT=3"), no), me=ME).field("declined") == [False, True, False]


def test_outlook_says_it_in_the_title(read):
    outlook = ["STATUS:CONFIRMED", "X-MICROSOFT-CDO-BUSYSTATUS:FREE"]
    assert read(calendar(event(NINE, *outlook, title="Canceled: Review"))).signals == []
    assert only(read, *outlook, title="Declined: Review").declined
    assert not only(read, title="Cancelled: a talk on culture").cancelled


@pytest.mark.parametrize(
    ("line", "free"),
    [("TRANSP:TRANSPARENT", True), ("X-MICROSOFT-CDO-BUSYSTATUS:FREE", True), ("TRANSP:OPAQUE", False)],
)
def test_free_time(read, line, free):
    assert only(read, line).free is free


@pytest.mark.parametrize(
    ("lines", "online"),
    [
        ([f"X-GOOGLE-CONFERENCE:{MEET}"], True),
        (["CONFERENCE;VALUE=URI:https://talk.example/1"], True),
        (["LOCATION:https://us02web.zoom.us/j/123?pwd=x"], True),
        (["LOCATION:Zoom (https://zoom.us/j/123)"], True),
        (["LOCATION:Zoom Room 4", "URL:https://zoom.us/j/123"], False),
        (["LOCATION:Microsoft Teams-Besprechung"], True),
        (["LOCATION:Reunião do Microsoft Teams"], True),
        (["LOCATION:Microsoft Teams Room 4"], False),
        (["LOCATION:Phone call"], True),
        ([f"DESCRIPTION:Join at\\n{MEET}\\nSee you"], True),
        ([f"X-GOOGLE-CONFERENCE:{MEET}", "LOCATION:Room 4"], False),
        (["LOCATION:Microsoft Teams Meeting\\; Room 4"], False),
        (["LOCATION:https://maps.app.goo.gl/x"], False),
        (["DESCRIPTION:Prices are at https://zoom.us/pricing"], False),
    ],
)
def test_online_meetings(read, lines, online):
    assert only(read, *lines).online is online


@pytest.mark.parametrize(
    ("line", "point"),
    [
        ("GEO:12.97;77.59", (12.97, 77.59)),
        ("GEO:-33.9\\;+151.2", (-33.9, 151.2)),
        ('X-APPLE-STRUCTURED-LOCATION;VALUE=URI;X-TITLE="Gate 2: east":geo:12.97,77.59', (12.97, 77.59)),
        ('X-APPLE-STRUCTURED-LOCATION;X-TITLE=Gate 2: the 5" door:geo:12.97,77.59;u=10', (12.97, 77.59)),
        ("GEO:0;0", (None, None)),
        ("GEO:120;77", (None, None)),
        ("GEO:12,97;77,59", (None, None)),
    ],
)
def test_coordinates(read, line, point):
    signal = only(read, line)
    assert (signal.latitude, signal.longitude) == point


def test_an_alarm_lends_the_event_nothing(read):
    alarm = ["BEGIN:VALARM", "UID:other", "SUMMARY:Ring", "DURATION:PT5M", "END:VALARM"]
    signal = only(read, *alarm, "LOCATION:Hall")
    assert (signal.id, signal.title, signal.end, signal.location) == (only(read).id, "Private", None, "Hall")


def test_quoted_printable_text(read):
    signal = only(
        read, "LOCATION;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:Caf=C3=\n=A9 =\nNoir", "URL:x=", "TRANSP:TRANSPARENT"
    )
    assert (signal.location, signal.free) == ("Café Noir", True)


def test_an_overlong_line_matters_only_if_it_is_needed(read, monkeypatch):
    monkeypatch.setattr(ics, "LONGEST_LINE", 100)
    folded = "\n ".join(["x" * 70] * 9)
    assert only(read, f"ATTACH:{'x' * 93}SUMMARY:No", f"DESCRIPTION:{folded}", "LOCATION:Hall").location == "Hall"
    [item] = read(calendar(event(NINE, f"ATTACH:{'x' * 999}"), event(NINE, f"LOCATION:{folded}", uid="u2"))).unreadable
    assert (item.where, "LOCATION is longer" in item.reason) == ("line 8", True)


def test_what_is_no_event_is_counted(read, caplog):
    result = read(calendar("BEGIN:VTODO", NINE, "END:VTODO", event(NINE)))
    assert (len(result.signals), result.unreadable) == (1, [])
    assert caplog.messages == ["A calendar's to-dos are not events, and are left out (1)"]


def test_short_uids_belong_to_their_calendar(read):
    def ids(uid):
        return {read(calendar(f"X-WR-CALNAME:{name}", event(NINE, uid=uid))).signals[0].id for name in ("Bins", "Gym")}

    assert (len(ids("1")), len(ids("1@example.org"))) == (2, 1)


def test_the_limit_on_events(read, monkeypatch):
    monkeypatch.setattr(ics, "MOST_EVENTS", 2)
    with pytest.raises(ValueError, match="over 2 events"):
        read(calendar(*(event(NINE, uid=str(n)) for n in range(3))))


@pytest.mark.parametrize(
    ("title", "charset"), [("Приём к врачу в поликлинике", "cp1251"), ("東京で打ち合わせ", "cp932")]
)
def test_legacy_charsets(read, title, charset):
    assert read(calendar(event(NINE, title=title)).encode(charset)).field("title") == [title]


@pytest.mark.parametrize(
    ("place", "online"),
    [
        ("Réunion Microsoft\u00a0Teams", True),
        ("Microsoft Teams Meeting\\, Room 4", False),
        ("Microsoft Teams Meeting\\, ID 123 456", True),
        ("Microsoft Teams-Besprechung (Link folgt\\, siehe Mail)", True),
    ],
)
def test_teams_among_the_rooms(read, place, online):
    assert only(read, f"LOCATION:{place}").online is online


@pytest.mark.parametrize("title", ["Inställt: Fika", "已取消\uff1a周会"])
def test_outlook_cancels_in_other_languages(read, title):
    assert read(calendar(event(NINE, "X-MICROSOFT-CDO-BUSYSTATUS:FREE", title=title))).signals == []
