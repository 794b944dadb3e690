"""A drawer in the terminal."""

from collections.abc import Sequence

from aura._views.drawer import TITLES, Choice, Considered, Drawer, Seen
from aura._views.glance import glance_of
from aura.cli.render.parts import Command, show_commands
from aura.cli.render.screen import Phrase, Screen, Span


def show_drawer(screen: Screen, drawer: Drawer, command: Command | None, margin: str = "") -> None:
    """Without `command` the store is a throwaway, so the choices are described and no command is offered."""
    inner = margin + "  "
    sections = (_why_now, _saw, _considered, _chose)
    for title, section in zip(TITLES[:-1], sections, strict=True):
        screen.prose((title, "bold cyan"), margin)
        section(screen, drawer, inner)
        if not margin:  # inside a timeline it is kept compact
            screen.blank()
    screen.prose((TITLES[-1], "bold cyan"), margin)
    rows = [_choice(drawer, choice, command) for choice in drawer.choices]
    if command:
        show_commands(screen, rows, inner)
    else:
        screen.pairs(rows, inner)


def _why_now(screen: Screen, drawer: Drawer, margin: str) -> None:
    screen.prose(drawer.why_now, margin)


def _saw(screen: Screen, drawer: Drawer, margin: str) -> None:
    facts = [(seen.label, seen.amount, _usual(seen)) for seen in drawer.saw]
    facts += [(label, words, ("", "")) for label, words in drawer.circumstances]
    rows: Sequence[Sequence[Phrase]] = [[(label, "dim"), amount, usual] for label, amount, usual in facts]
    if not rows:
        screen.prose(("No facts came with it.", "dim"), margin)
    elif screen.fits(rows, margin):
        screen.table(rows, margin)
    else:
        screen.pairs([((label, "dim"), [amount, "  ", usual]) for label, amount, usual in facts], margin)


def _usual(seen: Seen) -> Span:
    return (f"usually {seen.usual_amount}" if seen.usual_amount else "", "dim")


def _considered(screen: Screen, drawer: Drawer, margin: str) -> None:
    scores = [f"{row.score:.2f}" for row in drawer.considered]
    width = max(map(len, scores), default=0)
    under = margin + " " * (width + 2)
    for score, row in zip(scores, drawer.considered, strict=True):
        name: Span = (row.name, "bold" if row.won else "")
        screen.items([name, (row.verdict, "green" if row.won else "")], under, f"{margin}{score:>{width}}  ")
        screen.items([(row.kind, "dim"), *_terms(row)], under)
    for note in drawer.left_out:
        screen.prose((note, "yellow"), margin)


def _terms(row: Considered) -> list[Phrase]:
    return [(f"{name} {term:+.2f}", "dim") for name, term in row.components.items() if round(term, 2)]


def _chose(screen: Screen, drawer: Drawer, margin: str) -> None:
    screen.prose((drawer.decision, "bold"), margin)
    screen.prose(drawer.because, margin)
    if drawer.confirm_label:
        screen.prose((f"Confirm: {drawer.confirm_label}", "yellow"), margin)
    if any(row.won and (row.kind, row.surface) == (drawer.kind, "WATCH") for row in drawer.considered):
        screen.prose((f'On a watch: {drawer.kind_name}, "{glance_of(drawer).words}"', "dim"), margin)


def _choice(drawer: Drawer, choice: Choice, command: Command | None) -> tuple[Span, Span]:
    if not choice.applies:
        return (choice.label, "dim"), (f"({choice.note})", "dim")
    if command is None:
        return choice.label, choice.note
    if choice.name == "rule":
        words = ["rules", "add", f"kind={drawer.kind}"]
    elif choice.name == "edit":
        words = ["tap", drawer.card_id or drawer.trace_id, "edit", "--note", "TEXT"]
    else:
        words = ["tap", str(drawer.card_id), choice.name]
    return choice.label, command(*words)
