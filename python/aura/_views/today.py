"""Today: the dots, the cards, and the tray of what did not interrupt."""

from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime, time, tzinfo
from typing import Any

import msgspec
from msgspec import Struct

from aura._api.review import CardRecord, Current, HeldRecord
from aura._api.types import Budget, Card
from aura._engine.engine import Engine
from aura._views.health import advice_on, problems
from aura._views.held import Held, HeldGroup, fair_choice, groups_of, held_of
from aura._views.links import link_of
from aura._views.names import DIGEST_KIND, kind_in_words, sender_in_words
from aura._views.words import PLACES, counted, day_and_time

_LISTED = 50
_WEIGHED = 400  # held candidates, from which those that are listed are chosen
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
    """A card as it stands. `status` is empty where there is nothing to say, and `answer_by` set while it asks.

    `sender` is who it is from, and `link` its `url` if that is safe to click.
    """

    card: Card
    place: str
    status: str
    answer_by: datetime | None
    useful: bool
    dismissed: bool
    takes_taps: bool
    over: bool = False
    sender: str = ""
    link: str | None = None

    @property
    def needs_you(self) -> bool:
        """Whether it asks, or is urgent and has had no answer."""
        return bool(self.answer_by) or (self.card.urgent and not (self.useful or self.dismissed or self.over))


class Today(Struct, frozen=True, kw_only=True):
    """`cards` interrupted; `silent`, `scheduled` and `held` are the tray. Each has at most 50: the newest cards,
    the soonest of those that are due later, and the best of what is held, which `held_groups` has again by sender.

    `more` says that some were left out. `unacknowledged` are the listed cards that the host has yet to acknowledge.
    `notices` tell why Aura may be quieter than it should be.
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
    held_groups: tuple[HeldGroup, ...] = ()
    unacknowledged: tuple[str, ...] = ()


def dots_of(budget: Budget) -> Dots:
    filled = tuple(place < budget.tokens for place in range(budget.ceiling))
    return Dots(filled, f"{budget.tokens} of {budget.ceiling} left")


def today_of(engine: Engine, *, now: datetime | None = None) -> Today:
    """What came today, and what came earlier and is still good."""
    budget, checkup = engine.budget(now=now), engine.review.checkup(now=now)
    moment = (now or datetime.now(UTC)).astimezone(engine.tz)
    midnight = datetime.combine(moment.date(), time(), engine.tz)
    # One more card than is listed tells whether there are more.
    current = engine.review.current(midnight, limit=_LISTED + 1, most_held=_WEIGHED, now=now)
    groups = (current.cards, current.silent, current.scheduled)
    cards, silent, scheduled = (tuple(_tile(row, moment) for row in group[:_LISTED]) for group in groups)
    topics = held_of(_not_on_cards(current))
    held, listed = fair_choice(topics, _LISTED), {tile.card.id for tile in (*cards, *silent)}
    settings = engine.settings()
    return Today(
        date=moment.date(),
        dots=dots_of(budget),
        cards=cards,
        silent=silent,
        scheduled=scheduled,
        held=tuple(held),
        held_groups=groups_of(held),
        more=current.held_count > _WEIGHED or any(len(group) > _LISTED for group in (*groups, topics)),
        unacknowledged=tuple(card_id for card_id in current.unacknowledged if card_id in listed),
        notices=(
            *_modes(settings, moment, engine.tz),
            *_cap_notice(current, budget.tokens, settings["daily_cap"], moment),
            *problems(checkup, engine.tz, {row.card.id: row.card.title for row in current.cards}),
        ),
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


def _not_on_cards(current: Current) -> Iterator[HeldRecord]:
    """Leaves out the candidates of a card that failed, and those whose topic has had a card since they came."""
    cards = [row.card for row in (*current.cards, *current.silent, *current.scheduled)]
    members = {(card.agent, member) for card in cards for member in card.candidate_ids}
    told = {(card.agent, card.source, card.topic): card.ts for card in reversed(cards)}
    for row in current.held:
        has_ended = row.topic and row.state != "held"
        was_told_later = has_ended and told.get((row.agent, row.source, row.topic), row.ts) > row.ts
        if not (was_told_later or (row.agent, row.candidate_id) in members):
            yield row


def _tile(record: CardRecord, now: datetime) -> Tile:
    card, answer_by = record.card, record.answer_by
    # The time to answer may have run out since the last tick.
    outcome = "timed_out" if answer_by and answer_by <= now else record.outcome
    if record.scheduled:
        status = f"Due at {card.ts:%H:%M}" if card.ts.date() == now.date() else f"Due on {day_and_time(card.ts)}"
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
        sender="Aura" if DIGEST_KIND in card.kinds else sender_in_words(card.agent, card.source),
        link=link_of(card.url),
    )


def _cap_notice(current: Current, tokens: int, cap: int, now: datetime) -> Iterator[str]:
    """Says why things wait although the dots show a token."""
    waiting = (row for row in current.held if row.state == "held" and row.ts.date() == now.date())
    if tokens and any(row.reason_code == "daily_cap" for row in waiting):
        yield f"Today has reached its cap of {counted(cap, 'card')}, so Aura spends no more tokens until tomorrow."


def _modes(settings: Mapping[str, Any], now: datetime, zone: tzinfo) -> Iterator[str]:
    if settings["shadow"]:
        yield "Shadow mode is on, so no card is shown."
    if settings["memory.paused"]:
        yield "Memory is paused, so no agent sees a new signal."
    for kind, end in snoozes_of(settings, now, zone).items():
        yield f"{'Everything' if kind == '*' else kind_in_words(kind)} is snoozed until {day_and_time(end)}."
