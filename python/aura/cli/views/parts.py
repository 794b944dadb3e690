"""What several views show: dots, times, cards and commands to copy."""

from collections.abc import Callable, Sequence
from datetime import date, datetime

from aura.cli.views.screen import Phrase, Screen, Span

Command = Callable[..., str]  # words to a command line that uses the same store

_SURFACES = {
    "PHONE_CARD": ("phone", "cyan"),
    "WATCH": ("watch", "magenta"),
    "EARBUD_TTS": ("earbuds", "blue"),
    "SILENT": ("waits in the app", "dim"),
}


def dots(tokens: int, ceiling: int) -> list[Span]:
    return [("●" * tokens, "green"), ("○" * (ceiling - tokens), "dim")]


def today(tokens: int, ceiling: int) -> list[Span]:
    return [("Today ", "bold"), *dots(tokens, ceiling), (f"  {tokens} of {ceiling} left", "dim")]


def long_day(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B %Y}"


def day_and_time(moment: datetime) -> str:
    return f"{moment:%a} {moment.day} {moment:%b %Y, %H:%M}"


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
    place, colour = _SURFACES[surface]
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
