"""`tick`: all that a running engine would have done by now, for cron."""

from datetime import datetime

import click

from aura.cli.options import Options, now_option, pass_options
from aura.cli.output import print_json


@click.command(short_help="Print the cards that are due, for cron.")
@now_option
@pass_options
def tick(options: Options, now: datetime | None) -> None:
    """Run the timers and the agents, and print and acknowledge each card that is due. With none it prints nothing.

    \b
      */5 * * * *  aura tick
    """
    with options.open() as engine:
        now = options.moment(now, engine)
        for cards, sleep_s in engine._scheduler.steps(engine, lambda: now):
            for card in cards:
                if options.json:
                    print_json(card)
                else:
                    from aura.cli.render import answers

                    answers.show_due(card)
                engine.ack(card.id, now=now)  # only now: a card that could not be printed stays pending
            if sleep_s:
                return
