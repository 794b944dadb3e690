"""Many people's reports as means with 95% confidence intervals. Each person counts once, however many their days."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean, stdev

from msgspec import Struct

from aura._api.review import Tally
from aura._views.report.figures import TARGET_TOKENS_LEFT, Report, share

# Student's t for a 95% interval, with 1 to 30 degrees of freedom.
_CRITICAL_T = (
    *(12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228),
    *(2.201, 2.179, 2.160, 2.145, 2.131, 2.120, 2.110, 2.101, 2.093, 2.086),
    *(2.080, 2.074, 2.069, 2.064, 2.060, 2.056, 2.052, 2.048, 2.045, 2.042),
)


class Estimate(Struct, frozen=True, kw_only=True):
    """Over the `people` who have the figure. An interval takes two of them."""

    mean: float | None
    low: float | None
    high: float | None
    people: int


class Pilot(Struct, frozen=True, kw_only=True):
    """`silences` and each agent's `cards_a_day` are by the day, and count as zero for those who had none."""

    people: int
    mean_eod_budget: Estimate
    target_eod_budget: float = TARGET_TOKENS_LEFT
    cards_a_day: Estimate
    useful_share: Estimate
    dismissed_share: Estimate
    silences: dict[str, Estimate]
    agents: dict[str, dict[str, Estimate]]


def pilot_of(reports: Sequence[Report]) -> Pilot:
    def of_agent(name: str) -> dict[str, Estimate]:
        tallies = [(report.agents.get(name, Tally()), len(report.days)) for report in reports]
        return {
            "cards_a_day": estimate(share(tally.cards, days) for tally, days in tallies),
            "useful_share": estimate((share(tally.useful, tally.cards) for tally, _ in tallies), at_most=1),
        }

    ceiling = max((day.ceiling for report in reports for day in report.days), default=0)
    reasons = sorted({reason for report in reports for reason in report.silences})
    return Pilot(
        people=sum(bool(report.days) for report in reports),
        mean_eod_budget=estimate((report.mean_eod_budget for report in reports), at_most=ceiling),
        cards_a_day=estimate(report.cards_a_day for report in reports),
        useful_share=estimate((report.useful_share for report in reports), at_most=1),
        dismissed_share=estimate((report.dismissed_share for report in reports), at_most=1),
        silences={
            reason: estimate(share(report.silences.get(reason, 0), len(report.days)) for report in reports)
            for reason in reasons
        },
        agents={name: of_agent(name) for name in sorted({name for report in reports for name in report.agents})},
    )


def estimate(figures: Iterable[float | None], at_most: float = math.inf) -> Estimate:
    """Student's t interval, cut to the range that the figure can have."""
    known = [figure for figure in figures if figure is not None]
    if len(known) < 2:
        return Estimate(mean=known[0] if known else None, low=None, high=None, people=len(known))
    mean, margin = fmean(known), _critical_t(len(known) - 1) * stdev(known) / math.sqrt(len(known))
    low, high = max(mean - margin, 0), min(mean + margin, at_most)
    return Estimate(mean=round(mean, 3), low=round(low, 3), high=round(high, 3), people=len(known))


def _critical_t(freedom: int) -> float:
    """Past the table, this is within 0.001 of the true value."""
    return _CRITICAL_T[freedom - 1] if freedom <= len(_CRITICAL_T) else 1.96 + 2.45 / freedom
