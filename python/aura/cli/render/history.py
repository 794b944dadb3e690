"""Past decisions: the list, and one in full."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from itertools import groupby

from aura._api.types import Decision
from aura._views.drawer import drawer_of, subject_of
from aura._views.reasons import DO_NOTHING, Trace, outcome_in_words
from aura._views.words import day_and_time, long_day
from aura.cli.render.drawer import show_drawer
from aura.cli.render.offers import standing
from aura.cli.render.parts import Command, dots, show_commands
from aura.cli.render.screen import Phrase, Screen, Span

_ROOMY = 60  # columns; with fewer, each id gets a line of its own


def show_traces(traces: Sequence[Trace], more: bool, zone: tzinfo, command: Command) -> None:
    screen = Screen()
    if not traces and not more:
        screen.prose("This store has no decision yet.")
        return
    timed = [(datetime.fromisoformat(trace["ts"]).astimezone(zone), trace) for trace in traces]
    for day, rows in groupby(timed, lambda row: row[0].date()):
        screen.prose((long_day(day), "bold underline"))
        for moment, trace in rows:
            gutter = f"{moment:%H:%M}  {trace['trace_id']}  "
            first: list[Span] = [f"{moment:%H:%M}  ", (f"{trace['trace_id']}  ", "dim")]
            if screen.width >= _ROOMY:
                screen.items(_gist(trace), " " * len(gutter), first)
            else:
                screen.line(first)
                screen.items(_gist(trace), " " * len("07:45  "))
        screen.blank()
    if more:
        screen.prose(("There are earlier ones; --limit N lists more.", "dim"))
    show_commands(screen, [(("To see a decision's reasons:", "dim"), command("why", "ID"))])


def show_why(decision: Decision | None, trace: Trace | None, wanted: str, zone: tzinfo, command: Command) -> None:
    screen = Screen()
    if decision:
        screen.prose([f"The candidate {decision.candidate_id} ({decision.kind}) ", *standing(decision, zone)])
    if trace is None:
        screen.prose(("No decision has weighed it, so it has no trace.", "dim"))
        return
    if decision:
        screen.blank()
    own_cards = (card["card_id"] for card in trace.get("cards", ()) if decision and decision.kind in card["kinds"])
    if decision and decision.state in ("held", "expired", "withdrawn"):
        drawer = drawer_of(trace, held=decision.kind, candidate_id=decision.candidate_id)
    else:
        drawer = drawer_of(trace, next(own_cards, wanted))
    heading: list[Phrase] = [(drawer.trace_id, "bold"), day_and_time(drawer.ts.astimezone(zone))]
    if budget := trace.get("budget"):
        change: list[Span] = [" → ", *dots(budget["after"], budget["ceiling"])]
        heading.append(dots(budget["before"], budget["ceiling"]) + change * (budget["after"] != budget["before"]))
    screen.items(heading)
    screen.blank()
    show_drawer(screen, drawer, command)


def _gist(trace: Trace) -> list[Phrase]:
    if trace["chosen"] == DO_NOTHING:
        return [(f"Silent on {subject_of(trace).get('kind', 'everything')}: {outcome_in_words(trace)}", "dim")]
    outcome = "" if trace["outcome"] == "executed_auto" and not trace.get("shadow") else outcome_in_words(trace)
    return [(trace["chosen"], "bold"), subject_of(trace).get("title", ""), (outcome, "yellow")]
