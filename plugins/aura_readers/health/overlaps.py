"""Counts sleep and steps once, though a phone, a watch and apps each report them."""

from array import array
from collections import defaultdict
from collections.abc import Iterator

from aura_readers.health.readings import Reading

_DAY_S = 24 * 3600
_LONGEST_WAKING_S = 2 * 3600
_LONGEST_WALK_MIN = 60
_WEEK_MIN = 7 * 24 * 60


class Sleeps:
    """The union of intervals asleep, in any order. Two hours awake part one sleep from the next."""

    def __init__(self) -> None:
        self._by_day: defaultdict[int, array[float]] = defaultdict(lambda: array("d"))

    def add(self, start: float, end: float) -> None:
        _check_sleep(start, end)
        if end > start:
            self._by_day[int(start // _DAY_S)].extend((start, end))

    def overlaps(self, start: float, end: float) -> bool:
        _check_sleep(start, end)
        days = range(int(start // _DAY_S) - 1, int(end // _DAY_S) + 1)
        return any(first < end and start < last for day in days for first, last in self._on(day))

    def readings(self) -> Iterator[Reading]:
        asleep_s = woke = 0.0
        for start, end in (interval for day in sorted(self._by_day) for interval in sorted(self._on(day))):
            if asleep_s and start - woke >= _LONGEST_WAKING_S:
                yield "sleep_min", woke, round(asleep_s / 60, 2)
                asleep_s = 0.0
            asleep_s += max(0.0, end - max(start, woke))
            woke = max(woke, end)
        if asleep_s:
            yield "sleep_min", woke, round(asleep_s / 60, 2)

    def _on(self, day: int) -> Iterator[tuple[float, float]]:
        times = iter(self._by_day.get(day, ()))
        return zip(times, times, strict=True)


def _check_sleep(start: float, end: float) -> None:
    if not 0 <= end - start <= _DAY_S:
        raise ValueError("its sleep ends before it starts, or lasts over a day")


class Steps:
    """Each minute belongs to the first source that counts steps in it. A week's minutes are the bits of one number."""

    def __init__(self) -> None:
        self._taken: dict[int, int] = {}
        self._own: dict[tuple[str, int], int] = {}

    def share(self, source: str, start: float, end: float, count: float) -> float:
        """The part of `count` that falls in minutes which no other source has counted."""
        if end < start:
            raise ValueError("it ends before it starts")
        first = int(start // 60)
        length = min(max(1, -int(-end // 60) - first), _WEEK_MIN)
        week, place = divmod(first, _WEEK_MIN)
        minutes = ((1 << length) - 1) << place
        taken, own = self._taken.get(week, 0), self._own.get((source, week), 0)
        theirs = minutes & (taken ^ own)
        if length > _LONGEST_WALK_MIN + 1:  # a day's total must not hide when the person walked
            return 0 if theirs else count
        if count:
            self._taken[week], self._own[source, week] = taken | minutes, own | (minutes ^ theirs)
        return round(count * (1 - theirs.bit_count() / length)) if theirs else count
