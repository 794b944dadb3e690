"""The answers of `memory` and `purge`."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo
from itertools import groupby

from aura._api.records import DailyCounter, Edge, Erased, StoredNode
from aura._views.memories import remembered_of
from aura._views.nodes import gist_of, written
from aura._views.words import counted, day_and_time, long_day
from aura.cli.render.parts import Command, show_commands
from aura.cli.render.screen import Phrase, Screen, Span


def show_nodes(nodes: Sequence[StoredNode], more: bool, zone: tzinfo, command: Command, *, is_search: bool) -> None:
    screen = Screen()
    if not nodes and not more:
        screen.prose("No node was found.")
        return
    width = max((len(str(node.id)) for node in nodes), default=0)
    for day, of_day in groupby(nodes, lambda node: node.ts.astimezone(zone).date()):
        screen.prose((long_day(day), "bold underline"))
        for node in of_day:
            first: list[Span] = [f"{node.ts.astimezone(zone):%H:%M}  ", (f"{node.id:>{width}}  ", "cyan")]
            said = remembered_of(node, zone)
            row: list[Phrase] = [(node.type, "dim"), (said.name, "bold"), *filter(None, [said.hint])]
            screen.items(row, " " * (len("07:45    ") + width), first)
        screen.blank()
    if more:
        screen.prose((f"There are {'other matches' if is_search else 'earlier ones'}; --limit N lists more.", "dim"))
    show_commands(screen, [(("To see a node and its edges:", "dim"), command("memory", "show", "NODE"))])


def show_node(node: StoredNode, links: Sequence[tuple[Edge, StoredNode]], zone: tzinfo) -> None:
    screen = Screen()
    screen.items([(f"{node.type} {node.id}", "bold"), day_and_time(node.ts.astimezone(zone)), (node.agent, "dim")])
    fields = [("key", node.key), *node.data.items()]
    screen.pairs([((name, "dim"), written(value)) for name, value in fields], "  ")
    screen.blank()
    screen.prose(("Edges", "bold cyan") if links else ("It has no edges.", "dim"))
    for edge, other in links:
        way = f"{edge.kind} → {other.id}" if edge.source == node.id else f"{other.id} {edge.kind} → this"
        screen.items([(way, "cyan"), *_gist(other), (day_and_time(other.ts.astimezone(zone)), "dim")], "    ", "  ")


def show_counters(counters: Sequence[DailyCounter]) -> None:
    screen = Screen()
    if not counters:
        screen.prose("Nothing has been counted yet.")
        return
    heading: list[Phrase] = [(title, "dim") for title in ("date", "kind", "count", "accepted", "dismissed")]
    rows: list[list[Phrase]] = [
        [str(row.date), row.kind, f"{row.count:,}", f"{row.accept_rate:.0%}", f"{row.dismiss_rate:.0%}"]
        for row in counters
    ]
    if screen.fits([heading, *rows]):
        screen.table([heading, *rows], right=range(2, 5))
        return
    for day, kind, count, accepted, dismissed in rows:
        screen.items([day, kind, count, f"{accepted} accepted", f"{dismissed} dismissed"], "  ", "")


def show_erased(erased: Erased) -> None:
    Screen().prose(f"Erased {counted(erased.nodes, 'node')} and {counted(erased.traces, 'trace')}.")


def show_paused(paused: bool, command: Command) -> None:
    screen = Screen()
    screen.prose("Memory is paused: no agent sees a new signal." if paused else "Memory is on.")
    if paused:
        show_commands(screen, [(("To end the pause:", "dim"), command("memory", "resume"))])


def show_purged(counts: Mapping[str, int]) -> None:
    screen = Screen()
    screen.prose("Erased, as older than its retention:" if any(counts.values()) else "Nothing is past its retention.")
    if rows := [(name, f"{count:,}") for name, count in counts.items() if count]:
        screen.table(rows, "  ", right=[1])


def _gist(node: StoredNode) -> list[Phrase]:
    fields: list[Phrase] = [[(f"{name} ", "dim"), text] for name, text in gist_of(node).items()]
    return [(node.type, "bold"), *fields]
