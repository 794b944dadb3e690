"""A replay as a timeline, day by day."""

from datetime import date, datetime

from aura._engine.engine import Engine
from aura._replay.run import Line
from aura._views.drawer import drawer_of, subject_of
from aura._views.reasons import reason_in_words
from aura._views.words import counted, long_day, scorecard_in_words
from aura.cli.render.drawer import show_drawer
from aura.cli.render.parts import Command, dots, show_card, show_commands
from aura.cli.render.screen import Phrase, Screen, Span

_MARGIN = " " * len("07:45  ")
_ROOMY = 70  # columns; with fewer, a drawer needs the gutter's space
_TAPS = {"useful": "marked useful", "confirm": "confirmed", "dismiss": "dismissed"}
_ACTIONS = {
    "confirmed": ("ran", "green"),
    "executed_auto": ("ran", "green"),
    "dismissed": ("did not run: it was dismissed", ""),
    "timed_out": ("did not run: no answer came in time", ""),
    "failed": ("failed", "red"),
}


class Timeline:
    """Give `show` each line of a replay. `command` is None for a throwaway store."""

    def __init__(self, engine: Engine, command: Command | None, *, drawers: bool, title: str | None) -> None:
        self._engine = engine
        self._command = command
        self._drawers = drawers
        self._screen = Screen()
        self._ceiling: int = engine.settings()["ceiling"]
        self._day: date | None = None
        self._card_lines: dict[str, Line] = {}
        self._counts: dict[str, int] = {}  # by card, as last printed
        self._explained: dict[str, str] = {}  # trace ids, and the time of day at which each drawer was shown
        self._apart = False
        if title:
            self._screen.blank()
            self._screen.line((f"━━ {title} ".ljust(self._screen.width, "━"), "bold"))

    def show(self, line: Line) -> None:
        if line["event"] == "summary":
            self._summary(line)
            return
        now = datetime.fromisoformat(line["ts"]).astimezone(self._engine.tz)
        is_card = line["event"] == "card"
        if now.date() != self._day:
            self._day = now.date()
            self._screen.blank()
            self._screen.prose((long_day(self._day), "bold underline"))
            self._apart = True
        if self._apart or is_card:
            self._screen.blank()
        self._apart = is_card
        getattr(self, f"_{line['event']}")(line, now)

    def _card(self, line: Line, now: datetime) -> None:
        self._card_lines[line["card_id"]] = line
        details: list[Phrase] = [(line["trace_id"], "dim"), dots(line["tokens"], self._ceiling)]
        show_card(self._screen, line, details, f"{now:%H:%M}  ")
        if not self._drawers:
            return
        self._screen.blank()
        margin = _MARGIN if self._screen.width >= _ROOMY else " "
        if earlier := self._explained.get(line["trace_id"]):
            self._screen.prose((f"Decided with the card at {earlier}, whose drawer is above.", "dim"), margin)
        else:
            self._explained[line["trace_id"]] = f"{now:%H:%M}"
            drawer = drawer_of(self._engine.trace(line["trace_id"], now=now), line["card_id"])
            show_drawer(self._screen, drawer, self._command, margin)

    def _card_updated(self, line: Line, now: datetime) -> None:
        """One line, and for a storm fewer and fewer of them, so that the timeline does not nag either."""
        before = self._counts.get(line["card_id"]) or self._card_of(line).get("count", 1)
        if line["count"] >= 2 * before:
            self._counts[line["card_id"]] = line["count"]
            what = f"{line['title']}: {line['count']:,} so far, on the same card"
            self._entry((f"{now:%H:%M}  ", "dim"), (what, "dim"))

    def _card_over(self, line: Line, now: datetime) -> None:
        what = f"{self._card_of(line).get('title', 'A card')}: no longer needs you"
        self._entry((f"{now:%H:%M}  ", "dim"), (what, "dim"))

    def _silence(self, line: Line, now: datetime) -> None:
        subject = subject_of(self._engine.trace(line["trace_id"], now=now))
        others = len(line["candidate_ids"]) - 1
        what = subject.get("kind", "a candidate") + (f" and {others} more" if others > 0 else "")
        words = f"Silent on {what}: {reason_in_words(line['reason_code'], line.get('rule'))}"
        self._entry((f"{now:%H:%M}  ", "dim"), (words, "dim"), (line["trace_id"], "dim"))

    def _shadow(self, line: Line, now: datetime) -> None:
        what: list[Span] = ["Would have shown ", ("+".join(line["kinds"]), "bold")]
        self._entry(f"{now:%H:%M}  ", what, line["title"], (line["trace_id"], "dim"))

    def _tap(self, line: Line, now: datetime) -> None:
        what: list[Span] = [
            "+".join(self._card_of(line).get("kinds", ["A card"])),
            " ",
            (_TAPS[line["action"]], "bold"),
        ]
        self._entry(f"{now:%H:%M}  ", what, self._trace_of(line), dots(line["tokens"], self._ceiling))

    def _action(self, line: Line, now: datetime) -> None:
        ending = _ACTIONS.get(line["outcome"], (line["outcome"], ""))
        self._entry(f"{now:%H:%M}  ", [f"{line['kind']} ", ending], self._trace_of(line))

    def _entry(self, gutter: Span, *items: Phrase) -> None:
        self._screen.items(items, _MARGIN, first=gutter)

    def _card_of(self, line: Line) -> Line:
        """Empty for a card that was in the store before this replay."""
        return self._card_lines.get(line["card_id"], {})

    def _trace_of(self, line: Line) -> Span:
        return (self._card_of(line).get("trace_id") or line["card_id"], "dim")

    def _summary(self, line: Line) -> None:
        self._screen.blank()
        counts = [(counted(line[f"{noun}s"], noun), "bold") for noun in ("signal", "card", "silence")]
        left: list[Span] = [*dots(line["tokens"], self._ceiling), f" {line['tokens']} of {self._ceiling} left"]
        self._screen.items([*counts, left])
        if messages := line.get("messages"):
            self._screen.blank()
            self._screen.prose(scorecard_in_words(**messages))


def show_next_steps(command: Command | None, *, drawers_shown: bool) -> None:
    screen = Screen()
    screen.blank()
    if command:
        show_commands(screen, [(("To see a decision's reasons:", "dim"), command("why", "ID"))])
        return
    why = "" if drawers_shown else "Add --why to see each card's reasons, or --html FILE for a page. "
    screen.prose((f"{why}These traces are not kept: add --home DIR to keep them for `aura why`.", "dim"))
