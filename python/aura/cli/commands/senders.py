"""`senders`: the programs that may post to `aura serve`, each with a secret of its own."""

import click

from aura.cli.options import Options, global_options, pass_options, text
from aura.cli.output import notice, print_json


@click.group()
@global_options
def senders() -> None:
    """Give each program that posts to `aura serve` a secret of its own. Its name is the source of what it sends."""


@senders.command(short_help="Make a sender, and print its secret.")
@click.argument("name", type=text)
@click.option("--urgent/--no-urgent", default=None, help="Whether its highest priority may ring at any time.")
@pass_options
def add(options: Options, name: str, urgent: bool | None) -> None:
    """Make a sender, and print its secret, which is shown only this once. It works at once.

    For an AI assistant, give NAME as mcp:NAME. Its secret opens only /mcp, and it is not urgent without --urgent.
    """
    with options.open(agents=()) as engine:
        token = engine.senders.add(name, urgent=urgent)
        may_be_urgent = any(own.name == name and own.may_be_urgent(engine.settings()) for own in engine.senders.all())
    if options.json:
        print_json({"name": name, "token": token, "urgent": may_be_urgent})
    else:
        notice(f"This is the secret of {name}, which {'may' if may_be_urgent else 'may not'} be urgent. Keep it now:")
        print(token)


@senders.command("list", short_help="List the senders.")
@pass_options
def list_(options: Options) -> None:
    """List the senders, and whether each may be urgent."""
    rows = []
    if options.store.exists():
        with options.open_to_look() as engine:
            settings = engine.settings()
            for own in engine.senders.all():
                rows.append({"name": own.name, "since": own.since, "urgent": own.may_be_urgent(settings)})
    if options.json:
        for row in rows:
            print_json(row)
    else:
        from aura.cli.render import connections

        connections.show_senders(rows, options.command)


@senders.command(short_help="Revoke a sender's secret.")
@click.argument("name", type=text)
@pass_options
def remove(options: Options, name: str) -> None:
    """Revoke a sender's secret. What Aura has learned of that source stays."""
    with options.open_to_look() as engine:
        engine.senders.remove(name)
    if options.json:
        print_json({"name": name, "removed": True})
    else:
        print(f"The secret of {name} no longer works.")
