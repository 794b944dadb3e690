"""Heart rate and RMSSD from single beats."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean, median

Beat = tuple[float, float]  # its time, and the interval since the beat before, in seconds

SHORTEST_S, LONGEST_S = 0.25, 2.5
LEAST_DIFFERENCES = 2

_LARGEST_CHANGE = 1.4  # a missed, doubled or premature beat changes the interval by more
_FURTHEST = 1.7  # from the median, which catches two such intervals in a row
_SIGNS_OF_EXACT = ((0.05, 0.5), (0.002, 0.1))  # so many seconds or less off, for such a share of the beats
_LATE_STAMP_S = 1.5  # phones stamp beats when a packet of them arrives, about once a second


def rmssd_ms(beats: Sequence[Beat], least_differences: int = LEAST_DIFFERENCES) -> float | None:
    """Over neighbours only: never across dropped beats or an artefact."""
    pairs = list(pairwise(beats))
    if len(pairs) < least_differences:
        return None
    # A beat may be stamped at either end of its interval.
    slips = [min(abs(then - at - second), abs(then - at - first)) for (at, first), (then, second) in pairs]
    # A wristband can drop most beats, but stamps of packets are seldom right to the millisecond.
    is_exact = any(sum(slip < within for slip in slips) >= share * len(slips) for within, share in _SIGNS_OF_EXACT)
    tolerance = SHORTEST_S if is_exact else _LATE_STAMP_S
    usual = median(interval for _, interval in beats)
    squares = [
        (second - first) ** 2
        for ((_, first), (_, second)), slip in zip(pairs, slips, strict=True)
        if slip < tolerance and _are_alike(first, second, _LARGEST_CHANGE) and _are_alike(first, usual, _FURTHEST)
    ]
    return round(1000 * math.sqrt(fmean(squares)), 2) if len(squares) >= least_differences else None


def heart_rate_bpm(beats: Sequence[Beat]) -> float | None:
    usual = median(interval for _, interval in beats)
    intervals = [interval for _, interval in beats if _are_alike(interval, usual, _FURTHEST)]
    return round(60 / fmean(intervals), 1) if intervals else None


def _are_alike(first: float, second: float, ratio: float) -> bool:
    shorter, longer = (first, second) if first < second else (second, first)
    return shorter >= SHORTEST_S and longer <= LONGEST_S and longer <= shorter * ratio
