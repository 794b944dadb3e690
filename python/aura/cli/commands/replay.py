"""`replay`: files through an engine, on a simulated clock."""

from collections.abc import Sequence
from datetime import datetime

import click

from aura._api.errors import InputError
from aura._api.zones import find_zone
from aura.cli import sources
from aura.cli.exits import FAILED_CHECK
from aura.cli.failures import traceback_printer
from aura.cli.options import Options, pass_options, settings_option
from aura.cli.output import notice
from aura.cli.replaying import chosen_zone, printer, run, simulated_engine

_Setting = tuple[str, object]


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@settings_option
@click.option("--why", is_flag=True, help="Show each card's reasons under it.")
@click.option("--traceback", is_flag=True, help="Show where an agent failed, with messages that may quote the files.")
@sources.range_options
@sources.pass_hints
@pass_options
def replay(
    options: Options,
    files: Sequence[str],
    settings: Sequence[_Setting],
    why: bool,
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
    """
    found = sources.find(files, options.store.parent, hints)
    zone = options.tz or chosen_zone(options) or sources.zone_named_by(found)
    events, faulty = sources.read_events(found, hints.options(find_zone(zone), start, end, cancellations=True))
    if not events.count:
        raise InputError("there are no events to replay")
    with simulated_engine(options, zone, settings, next(iter(events)).ts) as engine:
        engine._runner.on_traceback = traceback_printer() if traceback else None
        has_failures = run(engine, events, events.count, printer(options, engine, drawers=why))
    if not options.json:
        from aura.cli.render import timeline

        timeline.show_next_steps(options.command if options.home else None, drawers_shown=why)
    if has_failures and not traceback:
        notice("Add --traceback to see where an agent failed.")
    if faulty:
        raise InputError(f"some of {', '.join(faulty)} could not be read; all the rest was run")
    if has_failures:
        raise click.exceptions.Exit(FAILED_CHECK)
