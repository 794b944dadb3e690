"""`status`: today's tokens, what is waiting, and whether silence hides a breakage."""

from datetime import UTC, datetime

import click
import msgspec

from aura._api import zones
from aura._views.status import Status
from aura._views.today import snoozes_of
from aura.cli.options import Options, now_option, pass_options
from aura.cli.output import path_in_json, print_json


@click.command()
@now_option
@pass_options
def status(options: Options, now: datetime | None) -> None:
    """Show today's tokens, what is waiting, and any quiet source, failing agent or undelivered card."""
    with options.open() as engine:
        now = options.moment(now, engine)
        budget = engine.budget(now=now)
        settings, _ = engine._client.settings()  # the engine's own, for which no agent need be imported
        now = now or datetime.now(UTC)
        health = engine.review.checkup(now=now)
        found = Status(
            pending=engine.review.outbox(now=now),
            next_deadline=engine.next_deadline(),
            agents=list(engine.agents),
            tz=zones.name_of(engine.tz),
            memory_paused=settings["memory.paused"],
            shadow=settings["shadow"],
            snoozes=snoozes_of(settings, now, engine.tz),
            model=settings["model.path"],
            healthy=health.ok,
            health=health,
            store=path_in_json(options.store),
        )
    if options.json:
        print_json(msgspec.structs.asdict(budget) | msgspec.structs.asdict(found))
    else:
        from aura.cli.render import answers

        answers.show_status(budget, found, engine.tz, now, options.command)
