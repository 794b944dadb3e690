"""What several views show: dots, cards and commands to copy."""

from collections.abc import Callable, Sequence

from aura._views.today import Dots
from aura._views.words import PLACES
from aura.cli.views.screen import Phrase, Screen, Span

Command = Callable[..., str]  # words to a command line that uses the same store

_COLOURS = {"PHONE_CARD": "cyan", "WATCH": "magenta", "EARBUD_TTS": "blue", "SILENT": "dim"}


def dots(tokens: int, ceiling: int) -> list[Span]:
    return [("●" * tokens, "green"), ("○" * (ceiling - tokens), "dim")]


def today(left: Dots) -> list[Span]:
    return [("Today ", "bold"), *dots(sum(left.filled), len(left.filled)), (f"  {left.label}", "dim")]


def show_card(
    screen: Screen,
    *,
    surface: str,
    title: str,
    body: str,
    kinds: Sequence[str],
    confirm_required: bool,
    details: Sequence[Phrase],
    gutter: str = "",
) -> None:
    """Every line has the bar, so that no text in a card can pass for the program's own."""
    place, colour = PLACES[surface], _COLOURS[surface]
    bar: Span = ("│ " if surface == "SILENT" else "┃ ", colour)
    margin: list[Span] = [" " * len(gutter), bar]
    screen.prose((title, "bold"), margin, first=[gutter, bar])
    for line in body.splitlines():
        screen.prose(line, margin)
    consent: Span = ("asks first" if confirm_required else "", "yellow")
    screen.items([("+".join(kinds), "dim"), (place, "dim"), consent, *details], margin)


def show_commands(screen: Screen, rows: Sequence[tuple[Span, Span]], margin: str = "") -> None:
    """Labels and their commands, which are never broken across lines."""
    if screen.fits(rows, margin):
        screen.table(rows, margin)
        return
    for label, command in rows:
        screen.prose(label, margin)
        screen.line(command, margin + "  ")
