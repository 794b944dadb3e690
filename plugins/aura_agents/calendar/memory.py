"""Events in the memory graph. A node's time is its event's end, so that retention never takes one still running."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

import msgspec
from msgspec import Struct

import aura
from aura_agents.calendar.events import DAY, Event, instant

_MOST_SINGLE_LOOKUPS = 20  # each is audited, so a larger batch reads all events once
_ZONE_SLACK = 2 * DAY  # an all-day event's node keeps the time that it had in the zone of its arrival


class _Version(Struct, frozen=True, omit_defaults=True):
    """The latest word on one event. A cancelled one leaves only this marker, so that an older version cannot win."""

    known_at: datetime
    cancelled: bool = False
    title: str = ""
    times: tuple[datetime, datetime] | None = None
    days: tuple[date, date] | None = None
    location: str | None = None
    travel_min: float | None = None
    buffer_min: float | None = None


class _Extent(Struct, frozen=True):
    """Bounds on all the events in memory."""

    longest_s: float = 0
    last_end: datetime = datetime.min.replace(tzinfo=UTC)

    def including(self, start: datetime, end: datetime) -> "_Extent":
        return _Extent(max(self.longest_s, (end - start).total_seconds()), max(self.last_end, end))


def record(signals: Sequence[aura.CalendarEvent], ctx: aura.Context) -> None:
    ids = sorted({signal.id for signal in signals})
    if len(ids) > _MOST_SINGLE_LOOKUPS:
        nodes = ctx.recall("Event")
    else:
        nodes = [node for key in ids for node in ctx.recall("Event", key=key)]
    latest = {node.key: (msgspec.convert(node.data, _Version), node.ts.astimezone(UTC)) for node in nodes}
    changed = set()
    for signal in signals:
        version = _version(signal)
        start, end = _span(version, ctx)
        before, ended = latest.get(signal.id, (version, end))
        if version.known_at < before.known_at:
            continue
        if signal.cancelled:
            latest[signal.id] = _Version(version.known_at, cancelled=True), max(end, ended)
        else:
            latest[signal.id] = version, end
            ctx.save("extent", _extent(ctx).including(start, end))
        changed.add(signal.id)
    for key in sorted(changed):
        _remember(key, *latest[key], ctx)


def between(since: datetime, until: datetime, ctx: aura.Context) -> list[Event]:
    """The events that touch [since, until), by their start."""
    extent = _extent(ctx)
    if extent.last_end < since - _ZONE_SLACK:
        return []
    longest = timedelta(seconds=extent.longest_s)
    horizon = until + min(longest, max(extent.last_end - until, timedelta())) + _ZONE_SLACK
    events = (_event(node, ctx) for node in ctx.recall("Event", since=since - _ZONE_SLACK, until=horizon))
    touching = (event for event in events if event and event.touches(since, until))
    return sorted(touching, key=lambda event: (event.start, event.end, event.id))


def find(event_id: str, ctx: aura.Context) -> Event | None:
    return next((_event(node, ctx) for node in ctx.recall("Event", key=event_id)), None)


def any_after(moment: datetime, ctx: aura.Context) -> bool:
    """Whether an event may end after `moment`, told without an audited read."""
    return _extent(ctx).last_end >= moment


def _version(signal: aura.CalendarEvent) -> _Version:
    start, end = signal.start, signal.end or signal.start
    times = days = None
    if isinstance(start, datetime) and isinstance(end, datetime):
        times = start.astimezone(UTC), end.astimezone(UTC)
    else:
        days = start, max(end, start + DAY)  # as in iCalendar, the end is the day after the last
    return _Version(
        known_at=signal.ts.astimezone(UTC),
        title=signal.title,
        times=times,
        days=days,
        location=" ".join((signal.location or "").split()) or None,
        travel_min=signal.travel_min,
        buffer_min=signal.buffer_min,
    )


def _span(version: _Version, ctx: aura.Context) -> tuple[datetime, datetime]:
    if version.days:
        return instant(version.days[0], ctx.tz), instant(version.days[1], ctx.tz)
    assert version.times, "only a cancelled event has neither days nor times"
    return version.times


def _extent(ctx: aura.Context) -> _Extent:
    """Worked out from the nodes if it is missing, since erasing one event erases it too."""
    extent = ctx.load("extent", _Extent)
    if extent is None:
        extent = _Extent()
        for event in filter(None, (_event(node, ctx) for node in ctx.recall("Event"))):
            extent = extent.including(event.start, event.end)
        ctx.save("extent", extent)
    return extent


def _remember(key: str, version: _Version, end: datetime, ctx: aura.Context) -> None:
    node = aura.Node("Event", key, end, msgspec.to_builtins(version))
    ctx.remember(node)
    if version.location:
        place = aura.Node("Place", ctx.hash(version.location.casefold()), end, {"name": version.location})
        ctx.remember(place)
        ctx.link(node, "located_at", place)


def _event(node: aura.Node, ctx: aura.Context) -> Event | None:
    version = msgspec.convert(node.data, _Version)
    if version.cancelled:
        return None
    start, end = _span(version, ctx)
    return Event(
        id=node.key,
        title=version.title,
        start=start,
        end=end,
        all_day=version.days is not None,
        known_at=version.known_at,
        location=version.location,
        travel_min=version.travel_min,
        buffer_min=version.buffer_min,
    )
