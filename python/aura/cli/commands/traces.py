"""`traces` and `why`: past decisions, and the reasons for one."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import click

from aura._api.errors import NotFoundError
from aura._api.types import Decision
from aura._engine.engine import Engine
from aura.cli.listing import limit_option, limited
from aura.cli.options import Options, pass_options, text
from aura.cli.output import print_json


@click.command()
@limit_option
@pass_options
def traces(options: Options, limit: int | None) -> None:
    """List the latest decisions, oldest first: each card and each silence, with the id that `aura why` takes."""
    with options.open_to_look() as engine:
        found, more = limited(options, limit, lambda most: engine.traces(limit=most))
        zone = options.display_zone(engine)
    if options.json:
        for trace in found:
            print_json(trace)
    else:
        from aura.cli.render import history

        history.show_traces(found, more, zone, options.command)


@click.command()
@click.argument("wanted", metavar="ID", type=text)
@pass_options
def why(options: Options, wanted: str) -> None:
    """Explain one decision. ID is a trace's, a card's or a candidate's id, or `last`."""
    with options.open_to_look() as engine:
        decision, trace = _look_up(engine, wanted)
        zone = options.display_zone(engine)
    if not options.json:
        from aura.cli.render import history

        history.show_why(decision, trace, wanted, zone, options.command)
    elif trace:
        print_json(trace)
    else:
        raise NotFoundError(f"the candidate {wanted!r} has no trace; without --json, `why` says where it stands")


def _look_up(engine: Engine, wanted: str) -> tuple[Decision | None, dict[str, Any] | None]:
    if wanted == "last":
        if not (last := engine.traces(limit=1)):
            raise NotFoundError("this store has no decision yet")
        return None, last[0]
    with suppress(NotFoundError):
        return None, engine.trace(wanted)
    try:
        decision = engine.decision(wanted, now=datetime.now(UTC))
    except NotFoundError:
        raise NotFoundError(f"no trace, card or candidate has the id {wanted!r}; `aura traces` lists them") from None
    return decision, engine.trace(decision.trace_id) if decision.trace_id else None
