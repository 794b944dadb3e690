"""The report, ready to lay out."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from aura._api.review import Day
from aura._views.report import wording
from aura._views.report.charts import Chart, Column
from aura._views.report.figures import TARGET_TOKENS_LEFT, Report, report_of, total
from aura._views.report.pilot import Pilot

_TOKENS, _CARDS = "Tokens left at day's end", "Cards a day"
_TARGET_NOTE = f"The dashed line is the target for the mean, {TARGET_TOKENS_LEFT:.1f}. Idle days count."
_STUB = 0.06  # so that a day with no token left does not look like a missing day
_KEY = {"good": "useful", "plain": "neither", "bad": "dismissed"}


class Summary(Struct, frozen=True, kw_only=True):
    """A headline is a label, a value and a note. A silence is a reason, its size and that size written out.

    `agents` is a table whose first row is its heading, or is empty.
    """

    period: str
    headlines: Sequence[tuple[str, str, str]]
    charts: Sequence[Chart]
    silences: Sequence[tuple[str, float, str]]
    agents: Sequence[Sequence[str]]

    def html(self, *, title: str | None = None) -> str:
        """Escaped HTML with no style of its own. With a `title`, a whole page, which runs and loads nothing."""
        import jinja2

        loader = jinja2.PackageLoader("aura._views.report")
        templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
        return templates.get_template("page.html" if title else "figures.html").render(summary=self, title=title)


def summary_of(days: Sequence[Day]) -> Summary:
    """`days` are some or all of `engine.review.days()`."""
    report = report_of(days)
    return _summary(report, wording.period(report), _daily_charts(days))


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
    if left := [_tokens_column(str(day.date), day.tokens_left) for day in days if day.tokens_left is not None]:
        ceiling = max(day.ceiling for day in days)
        yield Chart(_TOKENS, left, note=_TARGET_NOTE, least_top=ceiling, target=TARGET_TOKENS_LEFT)
    if days:
        yield Chart(_CARDS, [_cards_column(day) for day in days], key=_KEY)


def _personal_charts(reports: Sequence[Report]) -> Iterator[Chart]:
    if means := sorted(report.mean_eod_budget for report in reports if report.mean_eod_budget is not None):
        columns = [_tokens_column(f"person {place}", mean) for place, mean in enumerate(means, 1)]
        note = f"One bar for each person, lowest first. {_TARGET_NOTE}"
        yield Chart(_TOKENS, columns, note=note, target=TARGET_TOKENS_LEFT)


def _tokens_column(label: str, tokens: float) -> Column:
    return Column(label, f"{tokens:g} left", [("good" if tokens >= TARGET_TOKENS_LEFT else "bad", max(tokens, _STUB))])


def _cards_column(day: Day) -> Column:
    tally = total(day.agents.values())
    dismissed = max(min(tally.dismissed, tally.cards - tally.useful), 0)  # a card can have both taps
    parts = [("good", tally.useful), ("plain", tally.cards - tally.useful - dismissed), ("bad", dismissed)]
    note = f"{tally.cards} shown, {tally.useful} useful, {tally.dismissed} dismissed"
    return Column(str(day.date), note, [part for part in parts if part[1] > 0])
