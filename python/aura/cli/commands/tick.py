"""`tick`: all that a running engine would have done by now, for cron."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import click

from aura._api.types import Card
from aura._engine.engine import Engine
from aura.app import server_lock
from aura.cli.options import Options, now_option, pass_options
from aura.cli.output import print_json

_LEFT_TO_SERVER = timedelta(minutes=1)


@click.command()
@now_option
@pass_options
def tick(options: Options, now: datetime | None) -> None:
    """Run the timers and the agents, and print and acknowledge each card that is due. With none it prints nothing.

    Beside `aura serve`, it prints only the cards that none of the server's surfaces has taken within a minute.

    \b
      */5 * * * *  aura tick
    """
    with options.open() as engine:
        now = options.moment(now, engine)
        for card in _untaken(engine, now) if server_lock.is_held(options.store.parent) else _due(engine, now):
            if options.json:
                print_json(card)
            else:
                from aura.cli.render import offers

                offers.show_due(card)
            engine.ack(card.id, now=now)  # only now: a card that could not be printed stays pending


def _due(engine: Engine, now: datetime | None) -> Iterator[Card]:
    for cards, sleep_s in engine._scheduler.steps(engine, lambda: now):
        yield from cards
        if sleep_s:
            return


def _untaken(engine: Engine, now: datetime | None) -> list[Card]:
    """The server does the deciding, since it alone has the text that is never stored."""
    now = now or datetime.now(UTC)
    return [card for card in engine.pending(now=now) if now - card.ts >= _LEFT_TO_SERVER]
