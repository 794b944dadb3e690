"""The answers of `offer`, `tick`, `resolve` and `withdraw`. Scripts wait for these, so it imports little."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo
from typing import Any

import msgspec

from aura._api.types import Budget, Card, Decision
from aura._views.reasons import reason_in_words
from aura._views.words import day_and_time
from aura.cli.render.parts import Command, show_card, show_commands, today
from aura.cli.render.screen import Screen, Span


def show_offer(
    decision: Decision,
    others: Sequence[Mapping[str, Any]],
    updated: Sequence[Mapping[str, Any]],
    budget: Budget,
    zone: tzinfo,
    command: Command,
) -> None:
    screen = Screen()
    steps = [("See why", command("why", decision.trace_id))] if decision.trace_id else []
    if card := decision.card:
        show_own_card(screen, card)
        steps.append(("Mark it useful", command("tap", card.id, "useful")))
    elif decision.state != "shown" or not updated:
        screen.prose([f"{decision.kind} ", *standing(decision, zone)])
    for grown in updated:
        screen.prose(("Added to a card that is already shown:", "dim"))
        show_card(screen, grown, [(grown["card_id"], "dim")])
    for other in others:
        screen.blank()
        screen.prose(("This one was waiting, and its turn has come:", "dim"))
        show_card(screen, other, [(other["card_id"], "dim")])
    screen.blank()
    screen.prose(today(budget))
    screen.blank()
    show_commands(screen, [((label, "dim"), line) for label, line in steps])


def show_due(card: Card) -> None:
    screen = Screen()
    show_own_card(screen, card)
    screen.blank()


def show_resolved(topic: str, source: str | None, was_open: bool) -> None:
    whose = f"from {source}" if source else "with no --source"
    Screen().prose(f"Resolved: {topic}" if was_open else f"Nothing offered {whose} is open under the topic {topic}")


def show_withdrawn(candidate_id: str, was_waiting: bool) -> None:
    Screen().prose(f"Withdrawn: {candidate_id}" if was_waiting else f"Nothing waits under the id {candidate_id}")


def standing(decision: Decision, zone: tzinfo) -> list[Span]:
    """The rest of a sentence about a candidate."""
    reason = reason_in_words(decision.reason_code, decision.rule) if decision.reason_code else ""
    match decision.state:
        case "scheduled" if decision.deliver_at:
            return [("is scheduled", "bold"), f" for {day_and_time(decision.deliver_at.astimezone(zone))}."]
        case "held" | "scheduled":
            return [(f"is {decision.state}", "bold"), f": {reason}." if reason else "."]
        case "repeat":
            return [("is a repeat", "bold"), f" of {decision.repeat_of}, and does not interrupt again."]
        case "shadowed":
            return [("would have been shown", "bold"), ", but shadow mode is on."]
        case "shown" | "withdrawn":
            return [(f"was {decision.state}", "bold"), "."]
        case "expired" if decision.reason_code not in (None, "expired"):
            return [("expired", "bold"), f" while it was held because {reason}."]
        case "expired" | "failed":
            return [(decision.state, "bold"), f": {reason}." if reason else "."]


def show_own_card(screen: Screen, card: Card) -> None:
    show_card(screen, msgspec.structs.asdict(card), [(card.id, "dim")])
    if card.surface == "EARBUD_TTS":
        from aura._views.glance import earbud_line_of

        screen.prose((f"Read aloud: {earbud_line_of(card)}", "dim"), "  ")
