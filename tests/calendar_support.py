"""Writes small calendars for the tests."""

from datetime import datetime

NINE = "DTSTART:20260507T090000"
CUSTOM_ZONE = """BEGIN:VTIMEZONE
TZID:Customized Time Zone
BEGIN:STANDARD
DTSTART:16010101T030000
TZOFFSETFROM:+0{1}00
TZOFFSETTO:+0{0}00
RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:16010101T020000
TZOFFSETFROM:+0{0}00
TZOFFSETTO:+0{1}00
RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3
END:DAYLIGHT
END:VTIMEZONE"""


def event(*lines, uid="u1", title="Private"):
    return "\n".join(["BEGIN:VEVENT", f"UID:{uid}", f"SUMMARY:{title}", *lines, "END:VEVENT"])


def calendar(*parts):
    return "\n".join(["BEGIN:VCALENDAR", *parts, "END:VCALENDAR\n"]).replace("\n", "\r\n")


def starts(result):
    assert result.unreadable == []
    return sorted(
        f"{start:%m-%d %H:%M}" if isinstance(start, datetime) else str(start) for start in result.field("start")
    )
