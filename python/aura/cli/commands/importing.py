"""`import`: exports into the store, as history."""

from collections import Counter
from datetime import date, datetime
from functools import partial

import click
import msgspec

from aura._api.errors import InputError
from aura._api.types import Event, Imported
from aura._api.zones import find_zone, name_of
from aura._engine.engine import Engine
from aura._importer.history import for_history, import_events
from aura._views.words import counted
from aura.cli import sources
from aura.cli.failures import in_words, report_problems
from aura.cli.options import Options, now_option, pass_options, zoned
from aura.cli.output import Progress, notice, print_json


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@sources.range_options
@sources.pass_hints
@click.option("--restore-erased", is_flag=True, help="Bring back what was erased before, too.")
@now_option
@pass_options
def import_(
    options: Options,
    paths: tuple[str, ...],
    start: datetime | None,
    end: datetime | None,
    restore_erased: bool,
    now: datetime | None,
    hints: sources.Hints,
) -> None:
    """Let the agents learn from exports and event files. No card is raised for the past.

    A PATH may be a zip or a folder, and - is standard input. What the store already has counts once, so backups may
    overlap, and an interrupted import can be run again.
    """
    chosen = options.tz or options.chosen_zone()
    zone = find_zone(chosen)
    now = zoned(now, zone)
    today = (now or datetime.now(zone)).date()
    found = sources.find(paths, options.store.parent, hints)
    if chosen is None:
        notice(f"Using this machine's time zone, {name_of(zone)}; --tz chooses another.")
    wanted = for_history(hints.options(zone, start, end), now)
    events, faulty = sources.read_events(found, wanted, as_one_span=False)
    if not events.count:
        raise InputError("there are no events to import")

    problems: Counter[str] = Counter()

    def note(event: Event) -> None:
        if event.name == "signal_failed":
            problems[in_words(event)] += 1

    with options.open() as engine:
        engine.on_event(note)
        with Progress("Storing", events.count) as progress:
            ingest = partial(engine.ingest, restore_erased=restore_erased, now=now)
            imported = import_events(events, ingest, engine.tz, progress.advance)
        report_problems(problems)
        _warn_of_retention(engine, imported, today, options)
    if options.json:
        counts = msgspec.structs.asdict(imported)
        del counts["problems"]  # a command tells of them as it reads
        print_json({"event": "imported", **counts})
    else:
        print(_summary(imported))
    if faulty:
        raise InputError(f"some of {', '.join(faulty)} could not be read; all the rest was imported")


def _summary(imported: Imported) -> str:
    parts = {
        "repeated or already known": imported.duplicates - imported.erased,
        "erased before, by you or by retention (--restore-erased brings them back)": imported.erased,
        "left out as not history": imported.left_out,
        "that an agent failed on": imported.failed,
    }
    span = f"{imported.first:%Y-%m-%d} to {imported.last:%Y-%m-%d}: " if imported.first and imported.last else ""
    rest = "".join(f", {count:,} {what}" for what, count in parts.items() if count)
    return f"{span}{counted(imported.added, 'event')} added{rest}."


def _warn_of_retention(engine: Engine, imported: Imported, today: date, options: Options) -> None:
    kept = [days for key, days in engine.settings().items() if key.startswith("retention.") and isinstance(days, int)]
    if imported.added and imported.first and kept and (today - imported.first.date()).days > min(kept):
        notice(
            f"Some of this is over {min(kept)} days old. The next purge erases whatever is past its retention, "
            f"which `{options.command('config')}` shows and sets."
        )
