"""The short answers of `tap`, `status`, `config` and their like."""

from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from pathlib import Path

from aura._api.types import Budget, Tap, TapAction
from aura._views.health import advice_on, problems
from aura._views.settings import Explained, value_in_words
from aura._views.status import Status
from aura._views.words import counted, day_and_time, long_day
from aura.cli.render.offers import show_own_card
from aura.cli.render.parts import Command, show_commands, today
from aura.cli.render.screen import Phrase, Screen, Span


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
    screen.prose(today(budget))


def show_correction(corrected_id: str) -> None:
    Screen().prose(f"Your correction of {corrected_id} is kept.")


def show_status(budget: Budget, status: Status, zone: tzinfo, now: datetime, command: Command) -> None:
    screen, deadline = Screen(), status.next_deadline
    screen.items([today(budget), (long_day(budget.as_of), "dim")])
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
        show_own_card(screen, card)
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
