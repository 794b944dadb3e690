"""`missed` and `learned`: telling Aura what it should have shown, and seeing what it makes of the answers."""

from datetime import datetime

import click

from aura.cli.options import Options, now_option, pass_options, text
from aura.cli.output import print_json


@click.command()
@click.argument("candidate_id", type=text)
@now_option
@pass_options
def missed(options: Options, candidate_id: str, now: datetime | None) -> None:
    """Say "you should have told me" of a candidate that `aura why-not` lists. Its kind counts for more from now on."""
    with options.open_to_look() as engine:
        now = options.moment(now, engine)
        engine.learning.missed(candidate_id, now=now)
        own = engine.decision(candidate_id)
        lessons = [one for one in engine.learning.lessons(now=now) if (one.agent, one.kind) == (own.agent, own.kind)]
    correction = lessons[0].correction if lessons else 0.0
    if options.json:
        print_json({"candidate_id": candidate_id, "agent": own.agent, "kind": own.kind, "correction": correction})
    else:
        from aura.cli.render.screen import Screen

        Screen().prose(f"Noted. The values stated for {own.kind} are now corrected by {correction:+.2f}.")


@click.command()
@click.argument("kind", type=text, required=False)
@click.option("--agent", type=text, metavar="NAME", help="Only this agent's kinds.")
@click.option("--reset", is_flag=True, help="Forget the answers to them.")
@pass_options
def learned(options: Options, kind: str | None, agent: str | None, reset: bool) -> None:
    """Show how each kind's stated value is corrected, and on what evidence. With --reset, forget it."""
    with options.open_to_look(None) as engine:
        forgotten = engine.learning.reset(kind, agent=agent) if reset else 0
        lessons = [one for one in engine.learning.lessons() if kind in (None, one.kind) and agent in (None, one.agent)]
    if options.json:
        for line in [{"reset": forgotten}] if reset else lessons:
            print_json(line)
    else:
        from aura.cli.render import review

        if reset:
            review.show_reset(forgotten)
        else:
            review.show_lessons(lessons, options.command)
