"""`memory` and `purge`: see, export, delete and pause what Aura remembers."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, tzinfo
from functools import partial
from typing import Any, TypedDict, get_args

import click
import msgspec

from aura._api.errors import NotFoundError
from aura._api.records import StoredNode
from aura._api.types import NodeType
from aura._engine.engine import Engine
from aura._views.words import counted
from aura.cli.consent import ask, yes_option
from aura.cli.listing import limit_option, limited
from aura.cli.options import Options, global_options, now_option, pass_options, text, time, zoned, zoned_range
from aura.cli.output import print_json, print_json_pieces

_TYPES = get_args(NodeType)
_node_id = click.IntRange(0, 2**63 - 1)


class _Selection(TypedDict):
    type: NodeType | None
    since: datetime | None
    until: datetime | None


def _selection_options(command: Callable[..., None]) -> Callable[..., None]:
    types = click.Choice(_TYPES, case_sensitive=False)
    for decorate in (
        click.option("--to", "end", type=time, metavar="TIME", help="Only what is before this time."),
        click.option("--from", "start", type=time, metavar="TIME", help="Only what is at or after this time."),
        click.option("--type", type=types, metavar="TYPE", help=f"Only this type: {', '.join(_TYPES)}."),
    ):
        command = decorate(command)
    return command


def _selection(zone: tzinfo, type: NodeType | None, start: datetime | None, end: datetime | None) -> _Selection:
    since, until = zoned_range(start, end, zone)
    return {"type": type, "since": since, "until": until}


@click.group()
@global_options
def memory() -> None:
    """Search, export, delete or pause what Aura remembers."""


@memory.command("list")
@_selection_options
@limit_option
@pass_options
def list_nodes(options: Options, limit: int | None, **parts: Any) -> None:
    """List nodes, oldest first. A node is one thing that Aura remembers, such as an event or a payment."""
    _list(options, None, limit, parts)


@memory.command(short_help="Find nodes by their words or their meaning.")
@click.argument("words", metavar="WORD...", type=text, nargs=-1, required=True)
@_selection_options
@limit_option
@pass_options
def search(options: Options, words: Sequence[str], limit: int | None, **parts: Any) -> None:
    """List the nodes whose text has a word beginning with each WORD, in any case, newest first.

    With an embedding model (`aura model pull minilm`) it also goes by meaning, and lists the nearest first.
    Titles, places, groups and merchants can be found. Messages and their senders' names are not stored.
    """
    _list(options, " ".join(words), limit, parts)


def _list(options: Options, words: str | None, limit: int | None, parts: dict[str, Any]) -> None:
    with options.open_to_look() as engine:
        zone = options.display_zone(engine)
        selection = _selection(zone, **parts)
        if options.json and limit is None:
            stream = engine.memory.iter_nodes if words is None else partial(engine.memory.iter_search, words)
            for node in stream(**selection):
                print_json(node)
            return
        fetch = engine.memory.nodes if words is None else partial(engine.memory.search, words)
        shown, more = limited(options, limit, lambda most: fetch(**selection, limit=most), keep_first=words is not None)
    if options.json:
        for node in shown:
            print_json(node)
        return
    from aura.cli.render import graph

    graph.show_nodes(shown, more, zone, options.command, is_search=words is not None)


@memory.command(short_help="Show one node and its edges.")
@click.argument("node_id", metavar="NODE", type=_node_id)
@pass_options
def show(options: Options, node_id: int) -> None:
    """Show one node, and its edges with the nodes at their other ends. NODE is an id from `memory list`."""
    with options.open_to_look() as engine:
        edges = engine.memory.edges(node_id)
        ends = {node_id, *(end for edge in edges for end in (edge.source, edge.target))}
        nodes = {node.id: node for node in engine.memory.nodes(ends)}
        zone = options.display_zone(engine)
    _require([node_id], list(nodes.values()))
    others = [edge.target if edge.source == node_id else edge.source for edge in edges]
    # Another process may have erased a node between the two reads.
    links = [(edge, nodes[other]) for edge, other in zip(edges, others, strict=True) if other in nodes]
    links.sort(key=lambda link: link[1].ts)
    if options.json:
        linked = [{**msgspec.structs.asdict(edge), "node": other} for edge, other in links]
        print_json({**msgspec.structs.asdict(nodes[node_id]), "edges": linked})
    else:
        from aura.cli.render import graph

        graph.show_node(nodes[node_id], links, zone)


@memory.command(short_help="Print all of memory as JSON, unredacted.")
@pass_options
def export(options: Options) -> None:
    """Print nodes, edges, traces, corrections, settings and the rest as one JSON object. It is not redacted."""
    with options.open_to_look() as engine:
        print_json_pieces(engine.memory.iter_export())


@memory.command(short_help="List the daily counters.")
@pass_options
def counters(options: Options) -> None:
    """List each day's count of each kind, and the shares accepted and dismissed. They outlive the traces."""
    with options.open_to_look() as engine:
        found = engine.memory.counters()
    if options.json:
        for counter in found:
            print_json(counter)
    else:
        from aura.cli.render import graph

        graph.show_counters(found)


@memory.command(short_help="Erase nodes by id, type or time.")
@click.argument("ids", metavar="[NODE]...", type=_node_id, nargs=-1)
@_selection_options
@yes_option
@pass_options
def delete(options: Options, ids: Sequence[int], yes: bool, **parts: Any) -> None:
    """Erase for good the nodes that match every part given, and the decisions that drew on them.

    The type Trace, or a time range alone, selects decisions too.
    """
    if not ids and not any(parts.values()):
        raise click.UsageError("say what to delete: a NODE, --type, --from or --to; `aura wipe` destroys everything")
    with options.open_to_look() as engine:
        selection = _selection(options.display_zone(engine), **parts)
        if not yes:
            aside = options.store.parent / "damaged"
            also = [f"The store that a restore set aside in {aside} is destroyed whole."] if aside.exists() else []
            ask(*_what_goes(engine, ids, selection), *also, question="Erase for good?")
        erased = engine.memory.delete(ids or None, **selection)
    if options.json:
        print_json(erased)
    else:
        from aura.cli.render import graph

        graph.show_erased(erased)


def _what_goes(engine: Engine, ids: Sequence[int], selection: _Selection) -> Iterator[str]:
    if ids:
        _require(ids, engine.memory.nodes(ids))
    nodes = engine.memory.nodes(ids, **selection) if ids else engine.memory.iter_nodes(**selection)
    types = Counter(node.type for node in nodes)
    if types:
        is_ranged = selection["since"] or selection["until"]
        within = ", or of one that spans more, the part in the range" if is_ranged else ""
        listed = ", ".join(f"{count:,} {name}" for name, count in types.most_common())
        yield f"This erases {counted(types.total(), 'node')} ({listed}){within}."
        yield (
            "With them go the people, places and apps that nothing else links to, the decisions that drew on them, "
            "and their agents' working state."
        )
    else:
        yield "No node matches."
    if not ids and selection["type"] in (None, "Trace"):
        bounds = (("from", selection["since"]), ("before", selection["until"]))
        span = " and".join(f" {word} {moment.isoformat()}" for word, moment in bounds if moment)
        yield f"Every decision{span} is erased, with its cards and corrections, and each reminder that was set then."


def _require(ids: Sequence[int], found: Sequence[StoredNode]) -> None:
    if missing := set(ids) - {node.id for node in found}:
        raise NotFoundError(f"there is no node {min(missing)}; `aura memory list` lists them")


@memory.command(short_help="Stop remembering new signals.")
@pass_options
def pause(options: Options) -> None:
    """Stop remembering: until `memory resume`, no agent sees a new signal. What is stored stays."""
    _set_paused(options, True)


@memory.command(short_help="Remember new signals again.")
@pass_options
def resume(options: Options) -> None:
    """Remember new signals again."""
    _set_paused(options, False)


def _set_paused(options: Options, paused: bool) -> None:
    with options.open() as engine:
        engine.configure("memory.paused", paused or None)
    if options.json:
        print_json({"memory.paused": paused})
    else:
        from aura.cli.render import graph

        graph.show_paused(paused, options.command)


@click.command()
@now_option
@pass_options
def purge(options: Options, now: datetime | None) -> None:
    """Erase for good whatever is older than its retention.TYPE setting, which `aura config` lists."""
    with options.open_to_look() as engine:
        counts = engine.memory.purge(now=zoned(now, options.display_zone(engine)))
    if options.json:
        print_json(counts)
    else:
        from aura.cli.render import graph

        graph.show_purged(counts)
