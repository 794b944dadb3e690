"""`status`: today's dots, and what is waiting."""

from datetime import UTC, datetime

import click
import msgspec

from aura.cli.options import Options, now_option, pass_options, zoned
from aura.cli.output import path_in_json, print_json


@click.command()
@now_option
@pass_options
def status(options: Options, now: datetime | None) -> None:
    """Show today's dots and what is waiting."""
    with options.open() as engine:
        now = zoned(now, engine.tz)
        budget = engine.budget(now=now)
        now = now or datetime.now(UTC)
        pending = engine.pending(now=now)
        deadline = engine.next_deadline()
        agents = list(engine._runner.agents)
        zone = engine._core.zone()
        paused = engine.settings()["memory.paused"]
    if options.json:
        details = {"pending": pending, "next_deadline": deadline, "agents": agents, "tz": zone}
        print_json(
            {**msgspec.structs.asdict(budget), **details, "memory_paused": paused, "store": path_in_json(options.store)}
        )
    else:
        from aura.cli.views import answers

        answers.show_status(budget, pending, deadline, agents, engine.tz, options.store, now=now, paused=paused)
