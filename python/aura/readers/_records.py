"""What every reader does with a record: gives it an id, and tells whether it was asked for."""

import hashlib
import json
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta, tzinfo

import aura


def digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


class Ids:
    """Ids drawn from content, so that overlapping exports agree. Repeats within a file are numbered."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._seen: Counter[str] = Counter()

    def next(self, *parts: str) -> str:
        key = digest(*parts)
        self._seen[key] += 1
        return f"{self._prefix}-{key}" if self._seen[key] == 1 else f"{self._prefix}-{key}-{self._seen[key]}"


def instant(moment: date, zone: tzinfo) -> datetime:
    """In UTC, where times compare rightly across clock changes. A date stands for its start in `zone`."""
    return (moment if isinstance(moment, datetime) else datetime.combine(moment, time(), zone)).astimezone(UTC)


def is_selected(signal: aura.Signal, options: aura.ReadOptions) -> bool:
    """Whether its `ts` is in the range; for a calendar event, whether any part of it is."""
    if options.start is None and options.end is None:
        return True
    first = last = instant(signal.ts, options.tz)
    if isinstance(signal, aura.CalendarEvent):
        usual_length = timedelta(days=0 if isinstance(signal.start, datetime) else 1)
        first = instant(signal.start, options.tz)
        last = max(first, instant(signal.end or signal.start + usual_length, options.tz) - timedelta.resolution)
    return (options.start is None or last >= options.start) and (options.end is None or first < options.end)
