"""What several views show: dots, cards and commands to copy."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from aura._api.types import Budget
from aura._views.words import PLACES
from aura.cli.render.screen import Phrase, Screen, Span

Command = Callable[..., str]  # words to a command line that uses the same store

_COLOURS = {"PHONE_CARD": "cyan", "WATCH": "magenta", "EARBUD_TTS": "blue", "SILENT": "dim"}


def dots(tokens: int, ceiling: int) -> list[Span]:
    return [("●" * tokens, "green"), ("○" * (ceiling - tokens), "dim")]


def today(budget: Budget) -> list[Span]:
    left = f"  {budget.tokens} of {budget.ceiling} left"
    return [("Today ", "bold"), *dots(budget.tokens, budget.ceiling), (left, "dim")]


def show_card(screen: Screen, card: Mapping[str, Any], details: Sequence[Phrase], gutter: str = "") -> None:
    """Prints a card, given its fields. Every line has the bar, so that none of its text can pass for the program's."""
    surface = card["surface"]
    place, colour = PLACES[surface], "red" if card["urgent"] else _COLOURS[surface]
    bar: Span = ("│ " if surface == "SILENT" else "┃ ", colour)
    margin: list[Span] = [" " * len(gutter), bar]
    screen.prose((card["title"], "bold"), margin, first=[gutter, bar])
    for line in card["body"].splitlines():
        screen.prose(line, margin)
    if card["url"]:
        screen.line((card["url"], "underline"), margin)  # unwrapped, to be copied
    if card["confirm_label"]:
        screen.prose((f"Confirm: {card['confirm_label']}", "yellow"), margin)
    consent: Span = ("asks first" if card["confirm_required"] else "", "yellow")
    urgent: Span = ("urgent" if card["urgent"] else "", "bold red")
    kinds = "+".join(dict.fromkeys(card["kinds"]))
    screen.items([urgent, (kinds, "dim"), (card["source"] or "", "dim"), (place, "dim"), consent, *details], margin)


def show_commands(screen: Screen, rows: Sequence[tuple[Span, Span]], margin: str = "") -> None:
    """Labels and their commands, which are never broken across lines."""
    if screen.fits(rows, margin):
        screen.table(rows, margin)
        return
    for label, command in rows:
        screen.prose(label, margin)
        screen.line(command, margin + "  ")
