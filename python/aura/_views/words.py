"""Dates, counts and figures, written the same way in every view."""

from collections.abc import Sequence
from datetime import date, datetime

PLACES = {"PHONE_CARD": "phone", "WATCH": "watch", "EARBUD_TTS": "earbuds", "SILENT": "waits in the app"}


def long_day(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B %Y}"


def short_day(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b %Y}"


def day_labels(days: Sequence[date]) -> list[str]:
    """For a chart: "7 May", with the year only if they are not all of one."""
    form = "%b %Y" if len({day.year for day in days}) > 1 else "%b"
    return [f"{day.day} {day:{form}}" for day in days]


def day_and_time(moment: datetime) -> str:
    return f"{short_day(moment)}, {moment:%H:%M}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def figure(value: float | None) -> str:
    if value is None:
        return "-"
    return "<0.01" if 0 < value < 0.005 else f"{value:,.2f}".rstrip("0").rstrip(".")


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:,.0f} min"


def length_of_time(seconds: float) -> str:
    """In its two largest units, as in "5 h 12 min"."""
    if round(seconds) < 60:
        return f"{seconds:.3g} s"
    if round(seconds) < 600:
        large, small, (whole, rest) = "min", "s", divmod(round(seconds), 60)
    elif round(seconds / 60) < 48 * 60:
        large, small, (whole, rest) = "h", "min", divmod(round(seconds / 60), 60)
    else:
        large, small, (whole, rest) = "days", "h", divmod(round(seconds / 3600), 24)
    return " ".join(f"{count:,} {unit}" for count, unit in ((whole, large), (rest, small)) if count)


def scorecard_in_words(cards: int, answered: int, missed: int, sent: int) -> str:
    raised = f"Aura raised {counted(cards, 'card')} about messages"
    if not sent:
        return f"{raised}. Include what you sent, to see how many of them you went on to answer."
    overlooked = f"It missed {counted(missed, 'message')} that you answered."
    return f"{raised}, and you went on to answer {answered:,} of them. {overlooked}"
