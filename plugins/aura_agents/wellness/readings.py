"""The last two hours of readings, at most one a minute for each metric. Times are epoch milliseconds."""

from bisect import bisect_left
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import pairwise
from operator import itemgetter

from msgspec import Struct

from aura_agents.wellness.metrics import HEART_RATE, STEPS

MINUTE = 60_000
FRESH = 30 * MINUTE
KEPT = 120 * MINUTE

_MOST_PER_METRIC = 120
_SMOOTHED = 3 * MINUTE
_EXERTION_BPM = 120
_SETTLING = 90 * MINUTE
_LEAP_BPM, _LEAP = 30, 10 * MINUTE
_STEPS_LAG = 10 * MINUTE
# Steps that mark a reading as taken in motion: so many, from so long before it to so long after.
_MOTION = ((80, 5 * MINUTE, 5 * MINUTE), (600, 30 * MINUTE, _STEPS_LAG), (3000, _SETTLING, _STEPS_LAG))
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_value = itemgetter(1)

Point = tuple[int, float]


def millis(time: datetime) -> int:
    since = time - _EPOCH  # dividing it would be several times slower
    return (since.days * 86_400 + since.seconds) * 1000 + since.microseconds // 1000


def moment(at: int) -> datetime:
    return _EPOCH + at * _MILLISECOND


def hour_of(at: int, zone: tzinfo) -> int:
    return moment(at).astimezone(zone).hour


class Recent(Struct):
    series: dict[str, list[Point]] = {}

    def add(self, metric: str, at: int, value: float) -> None:
        """Within a minute, steps add up and the last of any other reading stands.

        Two counts of steps for one instant are two devices' counts of the same steps.
        """
        points = self.series.setdefault(metric, [])
        minute = at - at % MINUTE
        place = len(points) if not points or points[-1][0] < minute else bisect_left(points, (minute,))
        if place == len(points) or points[place][0] // MINUTE != at // MINUTE:
            points.insert(place, (at, value))
        elif metric == STEPS:
            known_at, count = points[place]
            points[place] = (max(at, known_at), max(value, count) if at == known_at else value + count)
        elif at >= points[place][0]:
            points[place] = (at, value)

    def trim(self, newest: int, now: int) -> None:
        """The clock is only a brake on forgetting, so that one reading dated years ahead does not clear the rest."""
        oldest = min(newest, now) - KEPT
        for points in self.series.values():
            first, last = bisect_left(points, (oldest,)), len(points) - 1
            while last - first >= _MOST_PER_METRIC:  # those nearest to the present stay
                if now - points[first][0] > points[last][0] - now:
                    first += 1
                else:
                    last -= 1
            del points[last + 1 :], points[:first]

    def between(self, metric: str, after: int, through: int) -> list[Point]:
        points = self.series.get(metric, [])
        return points[bisect_left(points, (after + 1,)) : bisect_left(points, (through + 1,))]

    def levels(self, after: int, through: int) -> dict[str, Point]:
        """Each metric's last reading. Where they come thick and fast, the median of three minutes steadies it."""
        levels = {}
        for metric, points in self.series.items():
            end = bisect_left(points, (through + 1,))
            if metric == STEPS or not end or points[end - 1][0] <= after:
                continue
            at, value = points[end - 1]
            if end >= 3 and points[end - 3][0] > max(after, at - _SMOOTHED):
                median = sorted(map(_value, points[end - 3 : end]))[1]
                # The pulse answers stress within a minute, and the median alone would trail each rise and fall.
                value = (value + median) / 2 if metric == HEART_RATE else median
            levels[metric] = (at, value)
        return levels

    def next_reading(self, after: int) -> int | None:
        """The first that is dated later."""
        ahead = [
            points[bisect_left(points, (after + 1,))][0]
            for metric, points in self.series.items()
            if metric != STEPS and points and points[-1][0] > after
        ]
        return min(ahead, default=None)

    def in_motion(self, at: int) -> bool:
        """Also true while the body settles after a walk or a workout, and for exercise without steps."""
        rates = self.between(HEART_RATE, at - _SETTLING, at)
        if rates and max(map(_value, rates)) >= _EXERTION_BPM:
            return True
        if rates and any(rates[-1][1] - rate >= _LEAP_BPM for time, rate in rates[-11:-1] if at - time <= _LEAP):
            return True  # a workout's first minutes, before its steps arrive
        steps = self.between(STEPS, at - _SETTLING - 1, at + _STEPS_LAG)
        return bool(steps) and any(
            sum([count for time, count in steps if at - before <= time <= at + after]) >= least
            for least, before, after in _MOTION
        )

    def turning_points(self, since: int) -> list[int]:
        """The times at which the load can change: each reading, and where one goes stale with none to follow it."""
        times: set[int] = set()
        for metric, points in self.series.items():
            last_before = max(bisect_left(points, (since,)) - 1, 0)
            if metric != STEPS and (own := [at for at, _ in points[last_before:]]):
                times.update(own, [own[-1] + FRESH])
                times.update([at + FRESH for at, later in pairwise(own) if later - at > FRESH])
        ordered = sorted(times)
        return ordered[bisect_left(ordered, since) :]
