"""Finds the zone that best explains the offsets in a set of times."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from aura._api.zones import find_zone, name_of

# Many zones change their clocks together. These are tried first, so that the name is a familiar one.
_FAMILIAR = (
    "Europe/London",
    "Europe/Berlin",
    "Europe/Athens",
    "America/New_York",
    "America/Chicago",
    "America/Denver",
    "America/Los_Angeles",
    "America/Santiago",
    "Australia/Sydney",
    "Pacific/Auckland",
)


def best_zone(times: Iterable[datetime], named: Sequence[str]) -> str | None:
    """None stands for the system's zone. `named` are the zones that files name, the likeliest first."""
    offsets: Counter[timedelta] = Counter()
    samples: set[tuple[datetime, timedelta]] = set()
    for moment in times:
        offset, utc = moment.utcoffset() or timedelta(), moment.astimezone(UTC)
        if not offset % timedelta(minutes=1):
            offsets[offset] += 1
            samples.add((utc.replace(minute=utc.minute // 15 * 15, second=0, microsecond=0), offset))
    if not samples:
        return next(iter(named), None)

    def agrees(zone: tzinfo) -> bool:
        return all(utc.astimezone(zone).utcoffset() == offset for utc, offset in samples)

    if agrees(find_zone(None)):
        return None
    for name in named:
        if agrees(find_zone(name)):
            return name
    changing = (name for name in _iana_names() if agrees(ZoneInfo(name))) if len(offsets) > 1 else iter(())
    return next(changing, None) or name_of(timezone(offsets.most_common(1)[0][0]))


def _iana_names() -> Iterator[str]:
    yield from _FAMILIAR
    yield from sorted(name for name in available_timezones() if "/" in name)
