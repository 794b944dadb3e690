"""`status`: today's dots, and what is waiting."""

from datetime import UTC, datetime

import click
import msgspec

from aura.cli.options import Options, now_option, pass_options, zoned
from aura.cli.output import print_json


@click.command()
@now_option
@pass_options
def status(options: Options, now: datetime | None) -> None:
    """Show today's dots and what is waiting."""
    with options.open() as engine:
        now = zoned(now, engine.tz)
        budget = engine.budget(now=now)
        pending = engine.pending(now=now or datetime.now(UTC))
        deadline = engine.next_deadline()
        agents = list(engine._runner.agents)
        zone = engine._core.zone()
    if options.json:
        details = {"pending": pending, "next_deadline": deadline, "agents": agents, "tz": zone}
        store = str(options.store).encode(errors="replace").decode()
        print_json({**msgspec.structs.asdict(budget), **details, "store": store})
    else:
        from aura.cli.views import answers

        answers.show_status(budget, pending, deadline, agents, engine.tz, options.store)
