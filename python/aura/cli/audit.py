"""`audit`: checks on the audit log."""

import click

from aura.cli.exits import FAILED_CHECK
from aura.cli.options import Options, global_options, pass_options
from aura.cli.output import print_json


@click.group()
@global_options
def audit() -> None:
    """Check the audit log."""


@audit.command(short_help="Check that nothing in the store was altered.")
@pass_options
def verify(options: Options) -> None:
    """Check the log's hash chain, and every trace and the budget against it. Exits 1 on a fault."""
    with options.open_to_look() as engine:
        result = engine.audit.verify()
    if options.json:
        print_json(result)
    else:
        from aura.cli.views import answers

        answers.show_verification(result)
    if not result.ok:
        raise click.exceptions.Exit(FAILED_CHECK)
