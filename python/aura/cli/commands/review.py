"""`why-not` and `what-if`: what was held back, and what other settings would have shown."""

from collections.abc import Sequence
from datetime import datetime

import click

from aura.cli.changing import tell_of_unknown_names
from aura.cli.listing import limit_option, limited
from aura.cli.options import Options, now_option, pass_options, settings_option, time, zoned
from aura.cli.output import print_json


@click.command("why-not")
@click.option("--since", type=time, metavar="TIME", help="Only what was proposed from this time on.")
@limit_option
@now_option
@pass_options
def why_not(options: Options, since: datetime | None, limit: int | None, now: datetime | None) -> None:
    """List the candidates that are held or ended unseen, each with its reason and the score that it needed."""
    with options.open_to_look() as engine:
        zone = options.display_zone(engine)
        since, now = zoned(since, zone), zoned(now, zone)
        found, more = limited(options, limit, lambda most: engine.review.why_not(since=since, limit=most, now=now))
    if options.json:
        for withheld in found:
            print_json(withheld)
    else:
        from aura.cli.render import review

        review.show_why_not(found, more, zone, options.command)


@click.command("what-if")
@settings_option
@now_option
@pass_options
def what_if(options: Options, settings: Sequence[tuple[str, str]], now: datetime | None) -> None:
    """Replay the stored candidates and taps under other settings, and show what would differ. Nothing is changed.

    \b
      aura what-if --set ceiling=2 --set quiet_hours=21:00-08:00
    """
    if not settings:
        raise click.UsageError("say what to change, as in --set ceiling=2")
    with options.open_to_look(None) as engine:
        zone = options.display_zone(engine)
        result = engine.review.what_if(dict(settings), now=zoned(now, zone))
        tell_of_unknown_names(engine, dict(settings), zoned(now, zone))
    if options.json:
        print_json(result)
    else:
        from aura.cli.render import review

        review.show_what_if(result, zone)
