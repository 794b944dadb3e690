"""What Aura saved the person: all that came, against what interrupted them."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from aura._api.review import Day, Tally
from aura._views.names import HOST, MESSAGES_AGENT, sender_in_words
from aura._views.report.charts import Chart, Column
from aura._views.words import counted, day_labels

_MOST_SOURCES = 12


class Traffic(Struct, frozen=True):
    """How much came on one day or from one source, and how many cards interrupted for it."""

    label: str
    arrivals: int
    interruptions: int

    @property
    def in_words(self) -> str:
        return f"{self.arrivals:,} came, {self.interruptions:,} interrupted"


def traffic_by_day(days: Sequence[Day]) -> list[Traffic]:
    labels = day_labels([day.date for day in days])
    return [total_of(label, _sources_of(day)) for label, day in zip(labels, days, strict=True)]


def traffic_by_source(days: Sequence[Day]) -> list[Traffic]:
    arrivals, interruptions = Counter[str](), Counter[str]()
    for row in (row for day in days for row in _sources_of(day)):
        arrivals[row.label] += row.arrivals
        interruptions[row.label] += row.interruptions
    return busiest(arrivals, interruptions)


def busiest(arrivals: Counter[str], interruptions: Counter[str]) -> list[Traffic]:
    """By source, the busiest first. Past a dozen, the rest share the last row."""
    rows = [Traffic(name, count, interruptions[name]) for name, count in arrivals.most_common()]
    rows = [row for row in rows if row.arrivals or row.interruptions]
    rest = rows[_MOST_SOURCES - 1 :]
    return rows if len(rest) <= 1 else [*rows[: _MOST_SOURCES - 1], total_of(f"{len(rest):,} other sources", rest)]


def traffic_chart(days: Sequence[Traffic]) -> Chart:
    def column(day: Traffic) -> Column:
        parts = [("good", day.interruptions), ("plain", day.arrivals - day.interruptions)]
        return Column(day.label, day.in_words, [part for part in parts if part[1] > 0])

    key = {"good": "interrupted you", "plain": "stayed quiet"}
    return Chart("What came each day", [column(day) for day in days], key=key)


def saving_in_words(rows: Sequence[Traffic]) -> str:
    """Empty if nothing came."""
    whole = total_of("", rows)
    if not whole.arrivals:
        return ""
    came = f"{counted(whole.arrivals, 'thing')} came"
    if not whole.interruptions:
        return f"{came}, and none interrupted you."
    rang = (
        f"{came}, and Aura interrupted you {'once' if whole.interruptions == 1 else f'{whole.interruptions:,} times'}"
    )
    fewer = 100 * (whole.arrivals - whole.interruptions) // whole.arrivals
    return f"{rang}: {fewer}% fewer." if fewer > 0 else f"{rang}."


def _sources_of(day: Day) -> list[Traffic]:
    rows = [Traffic(name, own.arrivals, own.cards) for name, own in day.sources.items()]
    named = total_of("", rows)
    for agent, tally in (dict.fromkeys((HOST, MESSAGES_AGENT), Tally()) | day.agents).items():
        arrivals, cards = tally.proposed, tally.cards
        if agent == HOST:
            arrivals, cards = arrivals + day.repeats - named.arrivals, cards - named.interruptions
        elif agent == MESSAGES_AGENT:
            arrivals = max(arrivals, day.messages)  # what it proposes are some of those very messages
        rows.append(Traffic(sender_in_words(agent), max(arrivals, 0), max(cards, 0)))
    return rows


def total_of(label: str, rows: Sequence[Traffic]) -> Traffic:
    return Traffic(label, sum(row.arrivals for row in rows), sum(row.interruptions for row in rows))
