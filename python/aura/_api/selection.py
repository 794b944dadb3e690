"""Tells whether a signal lies in the range that a reader was asked for."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo

from aura._api.contract import ReadOptions
from aura._api.signals import CalendarEvent, Signal


def instant(moment: date, zone: tzinfo) -> datetime:
    """The moment in UTC, where times compare rightly across clock changes. A date stands for its start in `zone`."""
    return (moment if isinstance(moment, datetime) else datetime.combine(moment, time(), zone)).astimezone(UTC)


def is_selected(signal: Signal, options: ReadOptions) -> bool:
    """Whether its `ts` is in the range; for a calendar event, whether any part of it is."""
    if options.start is None and options.end is None:
        return True
    first = last = instant(signal.ts, options.tz)
    if isinstance(signal, CalendarEvent):
        usual_length = timedelta(days=0 if isinstance(signal.start, datetime) else 1)
        first = instant(signal.start, options.tz)
        last = max(first, instant(signal.end or signal.start + usual_length, options.tz) - timedelta.resolution)
    return (options.start is None or last >= options.start) and (options.end is None or first < options.end)
