"""The report, ready to lay out."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from aura._api.review import Day
from aura._views.names import sender_in_words
from aura._views.report import wording
from aura._views.report.charts import Chart, Column
from aura._views.report.figures import TARGET_TOKENS_LEFT, Report, report_of, total
from aura._views.report.pilot import Pilot
from aura._views.report.traffic import Traffic, saving_in_words, traffic_by_day, traffic_by_source, traffic_chart
from aura._views.words import day_labels

if TYPE_CHECKING:
    import jinja2

_TOKENS, _CARDS = "Tokens left at day's end", "Cards a day"
_TARGET_NOTE = f"The dashed line is the target for the mean, {TARGET_TOKENS_LEFT:.1f}. Idle days count."
_STUB = 0.06  # so that a day with no token left does not look like a missing day
_KEY = {"good": "useful", "plain": "neither", "bad": "dismissed"}


class Summary(Struct, frozen=True, kw_only=True):
    """A headline is a label, a value and a note. A silence is a reason, its size and that size written out.

    `agents` is a table whose first row is its heading, or is empty. `saving` says in a sentence how much came and how
    much interrupted, `traffic` draws that by day, and `sources` has it by source. They are empty if nothing came.
    """

    period: str
    headlines: Sequence[tuple[str, str, str]]
    charts: Sequence[Chart]
    silences: Sequence[tuple[str, float, str]]
    agents: Sequence[Sequence[str]]
    saving: str = ""
    traffic: Chart | None = None
    sources: Sequence[Traffic] = ()

    def html(self, *, title: str | None = None) -> str:
        """Escaped HTML with no style of its own. With a `title`, a whole page, which runs and loads nothing."""
        return templates().get_template("page.html" if title else "figures.html").render(summary=self, title=title)


@cache
def templates() -> "jinja2.Environment":
    """The report's templates. Another page that stands alone extends `page.html`."""
    import jinja2

    loader = jinja2.PackageLoader("aura._views.report")
    found = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, auto_reload=False)
    found.filters["sender_in_words"] = sender_in_words
    return found


def summary_of(days: Sequence[Day]) -> Summary:
    """`days` are some or all of `engine.review.days()`."""
    report, by_day = report_of(days), traffic_by_day(days)
    return structs.replace(
        _summary(report, wording.period(report), _daily_charts(days)),
        saving=saving_in_words(by_day),
        traffic=traffic_chart(by_day) if report.arrivals else None,
        sources=traffic_by_source(days),
    )


def pilot_summary_of(pilot: Pilot, reports: Sequence[Report]) -> Summary:
    lead = f"People: {pilot.people}. Each figure is the mean of theirs, with its 95% confidence interval."
    return _summary(pilot, lead, _personal_charts(reports))


def _summary(report: Report | Pilot, period: str, charts: Iterator[Chart]) -> Summary:
    return Summary(
        period=period,
        headlines=wording.headlines(report),
        charts=list(charts),
        silences=wording.silences(report),
        agents=wording.agents(report) if report.agents else [],
    )


def _daily_charts(days: Sequence[Day]) -> Iterator[Chart]:
    labelled = list(zip(day_labels([day.date for day in days]), days, strict=True))
    if left := [_tokens_column(label, day.tokens_left) for label, day in labelled if day.tokens_left is not None]:
        ceiling = max(day.ceiling for day in days)
        yield Chart(_TOKENS, left, note=_TARGET_NOTE, least_top=ceiling, target=TARGET_TOKENS_LEFT)
    if days:
        yield Chart(_CARDS, [_cards_column(label, day) for label, day in labelled], key=_KEY)


def _personal_charts(reports: Sequence[Report]) -> Iterator[Chart]:
    if means := sorted(report.mean_eod_budget for report in reports if report.mean_eod_budget is not None):
        columns = [_tokens_column(f"person {place}", mean) for place, mean in enumerate(means, 1)]
        note = f"One bar for each person, lowest first. {_TARGET_NOTE}"
        yield Chart(_TOKENS, columns, note=note, target=TARGET_TOKENS_LEFT)


def _tokens_column(label: str, tokens: float) -> Column:
    return Column(label, f"{tokens:g} left", [("good" if tokens >= TARGET_TOKENS_LEFT else "bad", max(tokens, _STUB))])


def _cards_column(label: str, day: Day) -> Column:
    tally = total(day.agents.values())
    dismissed = max(min(tally.dismissed, tally.cards - tally.useful), 0)  # a card can have both taps
    parts = [("good", tally.useful), ("plain", tally.cards - tally.useful - dismissed), ("bad", dismissed)]
    note = f"{tally.cards} shown, {tally.useful} useful, {tally.dismissed} dismissed"
    return Column(label, note, [part for part in parts if part[1] > 0])
