"""`replay`: files through an engine, on a simulated clock."""

from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext
from datetime import datetime

import click

from aura._api.errors import InputError
from aura._api.zones import find_zone
from aura._engine.engine import Engine
from aura._importer import SortedEvents
from aura._replay.run import Line
from aura.cli import sources
from aura.cli.exits import FAILED_CHECK
from aura.cli.failures import traceback_printer
from aura.cli.options import Options, pass_options, settings_option
from aura.cli.output import notice
from aura.cli.page_file import private_page
from aura.cli.replaying import chosen_zone, printer, run, simulated_engine

_NAMES = "comms.names"

_Setting = tuple[str, object]


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@settings_option
@click.option("--why", is_flag=True, help="Show each card's reasons under it.")
@click.option(
    "--html",
    metavar="FILE",
    help="In place of the timeline, write a page of all that came, what rang and what waited. With -, print it.",
)
@click.option("--traceback", is_flag=True, help="Show where an agent failed, with messages that may quote the files.")
@sources.range_options
@sources.pass_hints
@pass_options
def replay(
    options: Options,
    files: Sequence[str],
    settings: Sequence[_Setting],
    why: bool,
    html: str | None,
    traceback: bool,
    start: datetime | None,
    end: datetime | None,
    hints: sources.Hints,
) -> None:
    """Show what Aura would have said about your exports, by running them on a simulated clock.

    A FILE is an export of chats, SMS, mail, a calendar, health data or a bank statement, or a file of events. It may be
    a zip or a folder, and - is standard input. The files are merged by time.

    Nothing is kept unless you give --home, whose store must be new or hold only settings and earlier replays.

    \b
      aura replay "WhatsApp Chat with Family.txt" --me Mira
      aura replay takeout.zip --from 2026-05-01 --set ceiling=2 --why
      aura replay sms.xml mail.mbox --html month.html
    """
    if html == "-" and (options.json or why):
        raise click.UsageError("--html - prints the page alone; name a file to have --json or --why too")
    with nullcontext() if html is None else private_page(html) as write_page:
        found = sources.find(files, options.store.parent, hints)
        zone = options.tz or chosen_zone(options) or sources.zone_named_by(found)
        events, faulty = sources.read_events(found, hints.options(find_zone(zone), start, end, cancellations=True))
        if not events.count:
            raise InputError("there are no events to replay")
        first = next(iter(events)).ts
        with simulated_engine(options, zone, settings, first) as engine:
            _introduce(engine, hints.me, first)
            engine._runner.on_traceback = traceback_printer() if traceback else None
            show = printer(options, engine, drawers=why)
            if write_page is None:
                has_failures = run(engine, events, events.count, show)
            else:
                shown = () if html == "-" else None if options.json or why else ("summary",)
                has_failures = _run_for_page(engine, events, write_page, show, only=shown)
    if not options.json and html is None:
        from aura.cli.render import timeline

        timeline.show_next_steps(options.command if options.home else None, drawers_shown=why)
    if has_failures and not traceback:
        notice("Add --traceback to see where an agent failed.")
    if faulty:
        raise InputError(f"some of {', '.join(faulty)} could not be read; all the rest was run")
    if has_failures:
        raise click.exceptions.Exit(FAILED_CHECK)


def _introduce(engine: Engine, names: Sequence[str], now: datetime) -> None:
    """Lets `--me` say whom a group's message must name to be for the person, unless a setting already does."""
    if names and engine.settings().get(_NAMES) == "":
        engine._override_setting(_NAMES, ", ".join(names), now)


def _run_for_page(
    engine: Engine,
    events: SortedEvents,
    write: Callable[[str], None],
    show: Callable[[Line], None],
    only: Collection[str] | None,
) -> bool:
    """`only` names the lines that are shown beside the page, unless all are. Returns whether an agent failed."""
    from aura._views.month import Month

    month = Month(engine.tz, lambda trace_id, now: engine.trace(trace_id, now=now))

    def note(line: Line) -> None:
        month.note_line(line)
        if only is None or line["event"] in only:
            show(line)

    month.note_events(events)
    has_failures = run(engine, events, events.count, note)
    write(month.html())
    return has_failures
