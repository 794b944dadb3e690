"""`read`: an export as events."""

from datetime import datetime

import click
import msgspec

from aura._api.errors import InputError
from aura._api.zones import find_zone
from aura._views.words import counted
from aura.cli import sources
from aura.cli.options import Options, pass_options
from aura.cli.output import print_json


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@sources.range_options
@sources.pass_hints
@pass_options
def read(
    options: Options, paths: tuple[str, ...], start: datetime | None, end: datetime | None, hints: sources.Hints
) -> None:
    """Print exports as JSON Lines in time order, which `replay` and `import` read back.

    A PATH may be a zip or a folder, and - is standard input. For a calendar, the range selects occurrences.
    """
    found = sources.find(paths, options.store.parent, hints)
    zone = find_zone(options.tz or sources.zone_named_by(found))
    events, faulty = sources.read_events(found, hints.options(zone, start, end), as_one_span=False)
    for event in events.as_json():
        print_json(msgspec.Raw(event))
    if faulty:
        raise InputError(f"some of {', '.join(faulty)} could not be read; {counted(events.count, 'event')} printed")
