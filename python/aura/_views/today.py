"""Today: the dots, the cards, and the tray of what did not interrupt."""

from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

import msgspec
from msgspec import Struct

from aura._api.review import CardRecord, Withheld
from aura._api.types import Budget, Card
from aura._engine.engine import Engine
from aura._views.health import advice_on, problems
from aura._views.reasons import why_withheld
from aura._views.words import PLACES, day_and_time

_LISTED = 50
_LONGEST_STAY = timedelta(days=7)  # of a card that has not expired
_ENDINGS = {
    "confirmed": "Confirmed",
    "dismissed": "Dismissed",
    "timed_out": "No answer came in time",
    "failed": "Its action failed",
}


class Dots(Struct, frozen=True):
    """`filled` has one item for each token of the ceiling, true while it is unspent."""

    filled: tuple[bool, ...]
    label: str


class Tile(Struct, frozen=True, kw_only=True):
    """A card as it stands. `status` is empty where there is nothing to say, and `answer_by` set while it asks."""

    card: Card
    place: str
    status: str
    answer_by: datetime | None
    useful: bool
    dismissed: bool
    takes_taps: bool
    over: bool = False


class Held(Struct, frozen=True, kw_only=True):
    """A candidate that has not reached the person. `trace_id` is None if no decision has weighed it."""

    candidate_id: str
    trace_id: str | None
    ts: datetime
    agent: str
    kind: str
    title: str
    status: str


class Today(Struct, frozen=True, kw_only=True):
    """`cards` interrupted; `silent`, `scheduled` and `held` are the tray. Each has its latest 50, newest first.

    `more` says that some were left out. `notices` tell why Aura may be quieter than it should be.
    `unwelcome` has a sentence for each source that the person may want to keep from being urgent, by its name.
    """

    date: date
    dots: Dots
    cards: tuple[Tile, ...]
    silent: tuple[Tile, ...]
    scheduled: tuple[Tile, ...]
    held: tuple[Held, ...]
    more: bool
    notices: tuple[str, ...]
    has_signals: bool
    unwelcome: Mapping[str, str] = {}


def dots_of(budget: Budget) -> Dots:
    filled = tuple(place < budget.tokens for place in range(budget.ceiling))
    return Dots(filled, f"{budget.tokens} of {budget.ceiling} left")


def today_of(engine: Engine, *, now: datetime | None = None) -> Today:
    """What came today, and what came earlier and is still good."""
    budget, checkup = engine.budget(now=now), engine.review.checkup(now=now)
    moment = (now or datetime.now(UTC)).astimezone(engine.tz)
    midnight = datetime.combine(moment.date(), time(), engine.tz)

    def is_current(item: Card | Withheld) -> bool:
        return item.ts >= midnight or item.expires >= moment

    records = [row for row in engine.review.cards(since=midnight - _LONGEST_STAY, now=now) if is_current(row.card)]
    records.sort(key=lambda row: (row.card.ts, row.card.id), reverse=True)
    shown = [row for row in records if not row.scheduled]
    groups = (
        [row for row in shown if row.card.surface != "SILENT"],
        [row for row in shown if row.card.surface == "SILENT"],
        [row for row in records if row.scheduled],
    )
    cards, silent, scheduled = (tuple(_tile(row, moment) for row in group[:_LISTED]) for group in groups)
    on_cards = {(row.card.agent, member) for row in records for member in row.card.candidate_ids}
    withheld = reversed(engine.review.why_not(limit=_LISTED + 1, now=now))
    held = [row for row in withheld if is_current(row) and (row.agent, row.candidate_id) not in on_cards]
    return Today(
        date=moment.date(),
        dots=dots_of(budget),
        cards=cards,
        silent=silent,
        scheduled=scheduled,
        held=tuple(map(_held, held[:_LISTED])),
        more=any(len(group) > _LISTED for group in (*groups, held)),
        notices=(*_modes(engine.settings(), moment, engine.tz), *problems(checkup, engine.tz)),
        has_signals=bool(checkup.sources),
        unwelcome={source.name: advice_on(source) for source in checkup.unwelcome_sources},
    )


def snoozes_of(settings: Mapping[str, Any], now: datetime, zone: tzinfo) -> dict[str, datetime]:
    """The end of each snooze that holds, by its kind or by `*`."""
    ends = {
        key.partition(".")[2] or "*": msgspec.convert(end, datetime).astimezone(zone)
        for key, end in settings.items()
        if key.partition(".")[0] == "snooze"
    }
    return {kind: end for kind, end in ends.items() if end > now}


def _tile(record: CardRecord, now: datetime) -> Tile:
    card, answer_by = record.card, record.answer_by
    # The time to answer may have run out since the last tick.
    outcome = "timed_out" if answer_by and answer_by <= now else record.outcome
    if record.scheduled:
        status = f"Due at {card.ts:%H:%M}"
    elif record.over:
        status = "It no longer needs you"
    else:
        status = "It could not be delivered" if record.undelivered else _ENDINGS.get(outcome, "")
    return Tile(
        card=card,
        place=PLACES[card.surface],
        status=status,
        answer_by=answer_by if outcome == "pending" else None,
        useful="useful" in record.taps,
        dismissed=outcome == "dismissed",
        takes_taps=not (record.scheduled or record.undelivered),
        over=record.over,
    )


def _held(row: Withheld) -> Held:
    return Held(
        candidate_id=row.candidate_id,
        trace_id=row.trace_id,
        ts=row.ts,
        agent=row.agent,
        kind=row.kind,
        title=row.title,
        status=f"{row.state.capitalize()}: {why_withheld(row)}",
    )


def _modes(settings: Mapping[str, Any], now: datetime, zone: tzinfo) -> Iterator[str]:
    if settings["shadow"]:
        yield "Shadow mode is on, so no card is shown."
    if settings["memory.paused"]:
        yield "Memory is paused, so no agent sees a new signal."
    for kind, end in snoozes_of(settings, now, zone).items():
        yield f"{'Everything' if kind == '*' else kind} is snoozed until {day_and_time(end)}."
