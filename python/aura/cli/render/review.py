"""What was held back, what other settings would change, what was learned, and what is broken."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from itertools import groupby
from typing import TypeVar

from aura._api.records import Lesson
from aura._api.review import Difference, WhatIf, Withheld
from aura._views.reasons import reason_in_words, why_withheld
from aura._views.words import counted, long_day
from aura.cli.render.parts import Command, show_commands
from aura.cli.render.screen import Phrase, Screen

_Row = TypeVar("_Row", Withheld, Difference)
_MARGIN = " " * len("07:45  ")


def show_why_not(found: Sequence[Withheld], more: bool, zone: tzinfo, command: Command) -> None:
    screen = Screen()
    if not found and not more:
        screen.prose("Nothing was held back.")
        return
    for row in _headed(screen, found, zone):
        why = why_withheld(row)
        scores = (
            "" if row.score is None or row.state == "shadowed" else f"scored {row.score:.2f}, needed {row.needed:.2f}"
        )
        screen.items([[(row.state, "yellow"), f": {why}"], (scores, "dim"), (row.candidate_id, "dim")], _MARGIN)
    if more:
        screen.prose(("There are earlier ones; --limit N lists more.", "dim"))
    steps = [("To see its reasons:", command("why", "ID")), ("If you wanted it:", command("missed", "ID"))]
    show_commands(screen, [((label, "dim"), line) for label, line in steps])


def show_what_if(result: WhatIf, zone: tzinfo) -> None:
    screen = Screen()
    for row in _headed(screen, result.differences, zone):
        screen.prose(_change(row, zone), _MARGIN)
    cards = f"{counted(result.cards_after, 'card')} in place of {result.cards_before:,}"
    verdict = cards if result.differences else "Nothing would differ"
    screen.items([(verdict, "bold"), f"{counted(result.candidates, 'stored candidate')} replayed"])


def show_lessons(lessons: Sequence[Lesson], command: Command) -> None:
    screen = Screen()
    if not lessons:
        screen.prose("Nothing is learned here yet. Mark cards useful, or dismiss them; urgent ones teach nothing.")
        return
    for lesson in sorted(lessons, key=lambda lesson: -lesson.correction):
        answers = [f"{count} {answer.replace('_', ' ')}" for answer, count in lesson.answers.items()]
        rate = f"proposed {lesson.per_day:.1f} times a day" if lesson.per_day else ""
        colour = "green" if lesson.correction > 0 else "yellow"
        items: list[Phrase] = [
            (lesson.kind, "bold"),
            lesson.agent,
            (", ".join(answers) or "no answers", "dim"),
            (rate, "dim"),
        ]
        screen.items(items, _MARGIN, first=(f"{lesson.correction:+.2f}  ", colour))
        for note in lesson.notes:
            screen.prose(note, _MARGIN)
    screen.blank()
    screen.prose(("Each figure is added to the value that the agent states.", "dim"))
    show_commands(screen, [(("To forget your answers to one:", "dim"), command("learned", "KIND", "--reset"))])


def show_reset(kinds: int) -> None:
    Screen().prose(f"Forgot the answers to {counted(kinds, 'kind')}." if kinds else "There was nothing to forget.")


def _headed(screen: Screen, rows: Sequence[_Row], zone: tzinfo) -> Iterator[_Row]:
    """Prints each day's heading and each row's first line, and leaves the rest of the row to the caller."""
    for day, own in groupby(rows, lambda row: row.ts.astimezone(zone).date()):
        screen.prose((long_day(day), "bold underline"))
        for row in own:
            screen.items([(row.kind, "bold"), row.title], _MARGIN, first=f"{row.ts.astimezone(zone):%H:%M}  ")
            yield row
        screen.blank()


def _change(row: Difference, zone: tzinfo) -> Phrase:
    before, after = (at and f"{at.astimezone(zone):%a %H:%M}" for at in (row.shown_before, row.shown_after))
    why = reason_in_words(row.reason_code, row.rule)
    if not after:
        return [("would not be shown", "yellow"), f": {why}"]
    if not before:
        return [("would be shown", "green"), f" on {after}; today's settings hold it because {why}"]
    if row.shown_before == row.shown_after:
        return "would go to another surface"
    return [("would move", "cyan"), f" from {before} to {after}"]
