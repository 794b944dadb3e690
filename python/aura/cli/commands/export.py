"""`export`: the traces, redacted for sharing."""

from typing import Literal, get_args

import click

from aura.cli.options import Options, pass_options
from aura.cli.output import print_json

_Profile = Literal["share-with-friend", "share-with-clinician", "raw"]


@click.command()
@click.option(
    "--profile",
    type=click.Choice(get_args(_Profile), case_sensitive=False),
    default="share-with-friend",
    metavar="PROFILE",
    help="Who it is for; by default share-with-friend.",
)
@pass_options
def export(options: Options, profile: _Profile) -> None:
    """Print every trace as JSON Lines, oldest first. PROFILE is one of:

    \b
      share-with-friend     no names, places, text or health readings
      share-with-clinician  keeps health readings, and has no money
      raw                   not redacted
    """
    with options.open_to_look(agents=None) as engine:  # their manifests say which facts may be kept
        for trace in engine.export(profile):
            print_json(trace)
