"""Dates, counts and figures, written the same way in every view."""

from datetime import date, datetime

PLACES = {"PHONE_CARD": "phone", "WATCH": "watch", "EARBUD_TTS": "earbuds", "SILENT": "waits in the app"}


def long_day(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B %Y}"


def day_and_time(moment: datetime) -> str:
    return f"{moment:%a} {moment.day} {moment:%b %Y, %H:%M}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def figure(value: float | None) -> str:
    if value is None:
        return "-"
    return "<0.01" if 0 < value < 0.005 else f"{value:,.2f}".rstrip("0").rstrip(".")


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:,.0f} min"
