"""One person's days, summed up."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Literal

from msgspec import Struct, structs

from aura._api.review import Day, Tally
from aura._views.report.traffic import traffic_by_day

TARGET_TOKENS_LEFT = 1.0


class Counters(Struct, frozen=True, kw_only=True):
    """The part of a report that merging reads."""

    format: Literal["aura-report.v1"]
    days: Sequence[Day]


class Report(Struct, frozen=True, kw_only=True):
    """A mean or a share is None where there is nothing to take it over."""

    format: Literal["aura-report.v1"] = "aura-report.v1"
    arrivals: int
    interruptions: int
    mean_eod_budget: float | None
    target_eod_budget: float = TARGET_TOKENS_LEFT
    cards_a_day: float | None
    useful_share: float | None
    dismissed_share: float | None
    silences: dict[str, int]
    agents: dict[str, Tally]
    days: Sequence[Day]


def report_of(days: Sequence[Day]) -> Report:
    ended = [day.tokens_left for day in days if day.tokens_left is not None]
    names = sorted({name for day in days for name in day.agents})
    agents = {name: total(day.agents[name] for day in days if name in day.agents) for name in names}
    overall = total(agents.values())
    return Report(
        arrivals=sum(day.arrivals for day in traffic_by_day(days)),
        interruptions=overall.cards,
        mean_eod_budget=round(fmean(ended), 3) if ended else None,
        cards_a_day=share(overall.cards, len(days)),
        useful_share=share(overall.useful, overall.cards),
        dismissed_share=share(overall.dismissed, overall.cards),
        silences=dict(sum((Counter(day.silences) for day in days), Counter[str]()).most_common()),
        agents=agents,
        days=[structs.replace(day, sources={}) for day in days],  # a report is for sharing, and names no source
    )


def total(tallies: Iterable[Tally]) -> Tally:
    listed = list(tallies)
    return Tally(**{field: sum(getattr(tally, field) for tally in listed) for field in Tally.__struct_fields__})


def share(part: int, whole: int) -> float | None:
    return round(part / whole, 3) if whole else None
