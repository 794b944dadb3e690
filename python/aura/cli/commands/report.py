"""`report`: how the budget was spent, for one person or a pilot's many."""

import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import click
import msgspec

from aura._api import wire
from aura._api.errors import InputError
from aura._api.review import Day
from aura._api.text_files import encoding_of
from aura._views.report.figures import Counters, report_of
from aura._views.report.pilot import pilot_of
from aura._views.report.sheet import sheet_of
from aura._views.summary import pilot_summary_of, summary_of
from aura.cli.options import Options, now_option, pass_options, time
from aura.cli.output import notice, print_json

_LARGEST_FILE = 32 * 2**20


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(dir_okay=False, exists=True, path_type=Path))
@click.option("--merge", is_flag=True, help="Take the means of the people whose reports are the FILEs.")
@click.option("--from", "first", type=time, metavar="DATE", help="The first day to count.")
@click.option("--to", "last", type=time, metavar="DATE", help="The last day to count.")
@click.option("--csv", is_flag=True, help="Print CSV: a row for each day or, when merging, for each figure.")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, allow_dash=True),
    metavar="FILE",
    help="Write the report as a web page, or with - print it.",
)
@now_option
@pass_options
def report(
    options: Options,
    files: Sequence[Path],
    merge: bool,
    first: datetime | None,
    last: datetime | None,
    csv: bool,
    html: str | None,
    now: datetime | None,
) -> None:
    """Sum up the days: what came against what interrupted you, the tokens left, and the reasons for silence.

    The JSON form holds counts and no content. Several people's can be merged:

    \b
      aura report --json > p01.json
      aura report --merge p*.json --html pilot.html
    """
    if merge != bool(files):
        raise click.UsageError("--merge and FILEs go together")
    if options.json + csv + (html is not None) > 1:
        raise click.UsageError("give only one of --json, --csv and --html")
    if first and last and last.date() < first.date():
        raise click.UsageError("--to is before --from")

    def within(days: Sequence[Day]) -> list[Day]:
        return [d for d in days if not (first and d.date < first.date()) and not (last and d.date > last.date())]

    people = [within(days) for days in (_read_all(files) if merge else [_own_days(options, now)])]
    reports = [report_of(days) for days in people]
    pilot = pilot_of(reports) if merge else None
    if options.json:
        print_json(pilot or reports[0])
    elif csv:
        _print_utf8(sheet_of(pilot or reports[0]))
    elif html is not None:
        summary = pilot_summary_of(pilot, reports) if pilot else summary_of(people[0])
        _write(html, summary.html(title="Aura pilot" if pilot else "Aura report"))
    else:
        from aura.cli.render import figures

        figures.show_report(pilot or reports[0], [] if pilot else people[0])


def _own_days(options: Options, now: datetime | None) -> list[Day]:
    with options.open_to_look() as engine:
        return engine.review.days(now=options.moment(now, engine))


def _read_all(paths: Sequence[Path]) -> list[Sequence[Day]]:
    """A file that is named twice is one person."""
    return [_read(path) for path in {path.resolve(): path for path in paths}.values()]


def _read(path: Path) -> Sequence[Day]:
    with path.open("rb") as file:
        content = file.read(_LARGEST_FILE + 1)
    try:
        return msgspec.json.decode(content.decode(encoding_of(content)), type=Counters).days
    except msgspec.ValidationError as error:
        cause = wire.explain(error)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        cause = "it is too large" if len(content) > _LARGEST_FILE else "it is not JSON"
    raise InputError(f"{path} is not one person's report: {cause}. Make one with `aura report --json`")


def _write(path: str, page: str) -> None:
    if path == "-":
        _print_utf8(page)
    else:
        Path(path).write_text(page, "utf-8")
        notice(f"Wrote {path}.")


def _print_utf8(text: str) -> None:
    sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()
