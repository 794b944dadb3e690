"""`read`: an export as events."""

from datetime import datetime
from typing import Literal

import click

from aura._errors import InputError
from aura._exports import Export
from aura._plugins.contract import ReadOptions
from aura._zones import find_zone
from aura.cli import sources
from aura.cli.options import Options, date_order_option, pass_options, time, zoned_range
from aura.cli.output import print_json


@click.command(short_help="Print an export as events.")
@click.argument("path")
@click.option("--from", "start", type=time, metavar="TIME", help="Leave out what is before this time.")
@click.option("--to", "end", type=time, metavar="TIME", help="Leave out what is at or after this time.")
@date_order_option
@pass_options
def read(
    options: Options,
    path: str,
    start: datetime | None,
    end: datetime | None,
    date_order: Literal["dmy", "mdy", "ymd"] | None,
) -> None:
    """Print an export as JSON Lines in time order, which `replay` reads back. - is standard input.

    For a calendar, the range selects occurrences.
    """
    exports = [Export(path)]
    zone = find_zone(options.tz or sources.zone_named_by(exports))
    start, end = zoned_range(start, end, zone)
    events, faulty = sources.read_events(exports, ReadOptions(tz=zone, start=start, end=end, date_order=date_order))
    for event in events:
        print_json(event)
    if faulty:
        raise InputError(f"{faulty[0]} has records that could not be read; {len(events):,} others were printed")
