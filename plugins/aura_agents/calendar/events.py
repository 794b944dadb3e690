"""Events, and how they lie in a day. Times are in UTC, where arithmetic is safe across clock changes."""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from msgspec import Struct

DAY = timedelta(days=1)
_OPEN_ENDED = timedelta(minutes=30)  # how long an event with no end keeps the person busy
_WARNING = timedelta(minutes=15)


def instant(day: date, zone: tzinfo, clock: time = time.min) -> datetime:
    return datetime.combine(day, clock, zone).astimezone(UTC)


class Event(Struct, frozen=True, kw_only=True):
    """`end` is `start` where none was given. An all-day event runs between midnights in the person's zone."""

    id: str
    title: str
    start: datetime
    end: datetime
    all_day: bool
    known_at: datetime
    location: str | None
    travel_min: float | None
    buffer_min: float | None

    @property
    def busy_until(self) -> datetime:
        return self.end if self.end > self.start else self.start + _OPEN_ENDED

    def touches(self, since: datetime, until: datetime) -> bool:
        return self.start < until and self.busy_until > since


class Trip(Struct, frozen=True):
    """The way to an event whose travel time is known."""

    event: Event
    travel_min: float
    buffer_min: float

    @property
    def leave_by(self) -> datetime:
        return self.event.start - timedelta(seconds=round(60 * (self.travel_min + self.buffer_min)))

    @property
    def alert_at(self) -> datetime:
        return self.leave_by - _WARNING


def trip_to(event: Event, default_buffer_min: float) -> Trip | None:
    if event.all_day or event.travel_min is None:
        return None
    return Trip(event, event.travel_min, default_buffer_min if event.buffer_min is None else event.buffer_min)


def clashes(events: Iterable[Event]) -> Iterator[tuple[Event, Event]]:
    """Pairs of timed events that overlap or start together. An end that was not given causes no clash."""
    running: list[Event] = []
    for event in sorted((event for event in events if not event.all_day), key=lambda event: event.start):
        running = [earlier for earlier in running if earlier.end > event.start or earlier.start == event.start]
        yield from ((earlier, event) for earlier in running)
        running.append(event)


def gaps(
    events: Iterable[Event], since: datetime, until: datetime, default_buffer_min: float
) -> Iterator[tuple[datetime, datetime]]:
    """The stretches of [since, until) that hold no timed event and no travel to one."""
    taken = [
        (trip.leave_by if (trip := trip_to(event, default_buffer_min)) else event.start, event.busy_until)
        for event in events
        if not event.all_day
    ]
    for start, end in sorted([*taken, (until, until)]):
        if since < min(start, until):
            yield since, min(start, until)
        since = max(since, end)
