"""The short answers of `offer`, `tap`, `tick`, `status`, `config` and their like."""

from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

import msgspec

from aura._api.types import Budget, Card, Decision, Tap, TapAction
from aura._views.glance import earbud_line_of
from aura._views.health import advice_on, problems
from aura._views.settings import Explained, value_in_words
from aura._views.status import Status
from aura._views.today import dots_of
from aura._views.words import counted, day_and_time, long_day
from aura.cli.render.history import standing
from aura.cli.render.parts import Command, show_card, show_commands, today
from aura.cli.render.screen import Phrase, Screen, Span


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
        _show_card(screen, card)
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
    screen.prose(today(dots_of(budget)))
    screen.blank()
    show_commands(screen, [((label, "dim"), line) for label, line in steps])


def show_due(card: Card) -> None:
    screen = Screen()
    _show_card(screen, card)
    screen.blank()


def show_resolved(topic: str, source: str | None, was_open: bool) -> None:
    whose = f"from {source}" if source else "with no --source"
    Screen().prose(f"Resolved: {topic}" if was_open else f"Nothing offered {whose} is open under the topic {topic}")


def show_withdrawn(candidate_id: str, was_waiting: bool) -> None:
    Screen().prose(f"Withdrawn: {candidate_id}" if was_waiting else f"Nothing waits under the id {candidate_id}")


def show_tap(action: TapAction, tap: Tap, budget: Budget) -> None:
    if action == "useful":
        said = "Marked useful. " + ("A token is back." if tap.refunded else "No token was due back.")
    elif action == "dismiss":
        said = "Dismissed." + (" Its action was already confirmed." if tap.outcome == "confirmed" else "")
    else:
        said = {
            "confirmed": "Confirmed.",
            "timed_out": "Too late: the time to confirm has passed, so nothing ran.",
            "dismissed": "The card was dismissed, so nothing ran.",
            "failed": "The card or its action failed; `aura why` says how.",
        }.get(tap.outcome, "This card needs no consent.")
    screen = Screen()
    screen.prose(said)
    screen.prose(today(dots_of(budget)))


def show_correction(corrected_id: str) -> None:
    Screen().prose(f"Your correction of {corrected_id} is kept.")


def show_status(budget: Budget, status: Status, zone: tzinfo, now: datetime, command: Command) -> None:
    screen, deadline = Screen(), status.next_deadline
    screen.items([today(dots_of(budget)), (long_day(budget.as_of), "dim")])
    screen.blank()
    for problem in problems(status.health, zone):
        screen.prose((problem, "yellow"), "  ", first=("! ", "bold yellow"))
    if not status.healthy:
        screen.blank()
    for source in status.health.unwelcome_sources:
        screen.prose(advice_on(source))
        show_commands(screen, [(("To make its cards wait:", "dim"), command("config", f"urgent.{source.name}", "off"))])
        screen.blank()
    for card in status.pending:
        _show_card(screen, card)
        screen.blank()
    snoozes = (f"{'all' if kind == '*' else kind} until {day_and_time(end)}" for kind, end in status.snoozes.items())
    facts = {
        "Pending": counted(len(status.pending), "card") if status.pending else "no cards",
        "Next deadline": "none" if deadline is None else day_and_time(deadline) if deadline > now else "due now",
        "Snoozed": "; ".join(snoozes),
        "Shadow mode": "on, so nothing is shown; `aura config shadow off` ends that" if status.shadow else "",
        "Agents": ", ".join(status.agents) or "none",
        "Sources": ", ".join(source.name for source in status.health.sources),
        "Model": Path(status.model).name if status.model else "",
        "Time zone": str(zone),
        "Memory": "paused; `aura memory resume` ends that" if status.memory_paused else "",
    }
    screen.pairs([((label, "dim"), value) for label, value in facts.items() if value])
    screen.line([("Store".ljust(max(map(len, facts)) + 2), "dim"), status.store])  # unwrapped, to be copied


def show_settings(settings: Mapping[str, object], *, value_only: bool) -> None:
    screen = Screen()
    rows: list[tuple[Phrase, Phrase]] = [(key, _setting(value)) for key, value in settings.items()]
    if value_only:
        screen.line(rows[0][1])
    else:
        screen.pairs(rows)


def show_explained(settings: Sequence[Explained]) -> None:
    screen = Screen()
    for own in settings:
        screen.line((own.key, "bold"))
        screen.prose(own.meaning, "  ")
        screen.items([(f"Takes: {own.values}", "dim"), (f"Default: {value_in_words(own.default)}", "dim")], "  ")


def _setting(value: object) -> Span:
    return ("" if value == "" else value_in_words(value), "dim" if value is None else "bold")


def _show_card(screen: Screen, card: Card) -> None:
    show_card(screen, msgspec.structs.asdict(card), [(card.id, "dim")])
    if card.surface == "EARBUD_TTS":
        screen.prose((f"Read aloud: {earbud_line_of(card)}", "dim"), "  ")
