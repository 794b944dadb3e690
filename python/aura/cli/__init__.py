"""The `aura` command. Only `views` imports rich, and commands import `views` only to print for people."""

import click

from aura.cli import audit, bench, call, config, offer, read, replay, status, traces
from aura.cli.exits import Program
from aura.cli.options import global_options

__all__ = ["main"]


@click.group(
    "aura",
    cls=Program,
    context_settings={"help_option_names": ["-h", "--help"]},
    commands=[
        replay.demo,
        replay.replay,
        read.read,
        offer.offer,
        offer.tap,
        status.status,
        config.config,
        traces.traces,
        traces.why,
        call.call,
        audit.audit,
        bench.bench,
    ],
)
@global_options
@click.version_option(package_name="aura-engine", message="aura %(version)s")
def main() -> None:
    """Decides when an app may interrupt you, and says why. Start with `aura demo`."""
