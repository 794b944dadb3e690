"""`offer`, `tap`, `resolve` and `withdraw`: the engine as a gate for a script's own ideas."""

from contextlib import suppress
from datetime import datetime
from typing import Any, Literal, get_args

import click
import msgspec

from aura._api.errors import NotFoundError
from aura._api.types import Candidate, Event, Priority, Surface, TapAction
from aura._engine.engine import Engine
from aura.app import server_lock
from aura.cli.options import Options, now_option, pass_options, text, time
from aura.cli.output import notice, print_json


@click.command()
@click.argument("kind", type=text)
@click.argument("title", type=text)
@click.option(
    "--priority",
    type=click.Choice(get_args(Priority), case_sensitive=False),
    metavar="PRIORITY",
    help="low, normal (the default), high or urgent.",
)
@click.option("--value", type=float, metavar="0..1", help="What the card is worth; by default, its priority says.")
@click.option("--source", type=text, metavar="NAME", help="Who sent it, such as nas or house.")
@click.option("--topic", type=text, help="What it is about, by default TITLE. A topic interrupts once.")
@click.option("--url", type=text, help="Where the card leads.")
@click.option("--tag", "tags", type=text, multiple=True, metavar="TAG", help="A label to learn by. Repeatable.")
@click.option("--body", type=text, help="The text under the title.")
@click.option("--private-title", type=text, help="Shown in place of TITLE, and never stored.")
@click.option("--private-body", type=text, help="Shown in place of the body, and never stored.")
@click.option("--id", type=text, metavar="ID", help="Names the candidate, so that offering it again counts once.")
@click.option(
    "--surface",
    type=click.Choice(get_args(Surface), case_sensitive=False),
    default="PHONE_CARD",
    metavar="SURFACE",
    help="PHONE_CARD (the default), WATCH, EARBUD_TTS or SILENT.",
)
@click.option(
    "--expires", type=time, metavar="TIME", help="When it stops mattering, as an ISO 8601 time; by default in an hour."
)
@click.option("--deliver-at", type=time, metavar="TIME", help="Schedule it for this ISO 8601 time.")
@click.option("--group", type=text, metavar="NAME", help="Those of one group that come together make one card.")
@now_option
@pass_options
def offer(
    options: Options, expires: datetime | None, deliver_at: datetime | None, now: datetime | None, **fields: Any
) -> None:
    """Propose one card, and see it or why it is held. The exit code is 0 either way.

    KIND names the sort of thing, such as BUILD_FAILED. Rules, cooldowns and learning go by it. TITLE is what you read.
    If a card that was held or scheduled comes out too, it is printed as well, or left to `aura serve` if that runs.

    \b
      aura offer BUILD_FAILED "main is red" --priority high
      aura offer LEAK "Water under the sink" --priority urgent --source house
    """
    with options.open(agents=()) as engine:  # an offer asks no agent, and finding them takes longer than deciding
        now = options.moment(now, engine)
        candidate = Candidate(
            expires=options.moment(expires, engine), deliver_at=options.moment(deliver_at, engine), **fields
        )
        events: list[Event] = []
        engine.on_event(events.append)
        decision = engine.offer(candidate, now=now)
        own = [decision.card.id] if decision.card else []
        others = [{"ts": e.ts, **e.data} for e in events if e.name == "card" and e.data["card_id"] not in own]
        if others and server_lock.is_held(options.store.parent):
            others = []
        updated = list({e.data["card_id"]: {"ts": e.ts, **e.data} for e in events if e.name == "card_updated"}.values())
        budget = engine.budget(now=now)
        if options.json:
            cards = {"other_cards": others, "updated_cards": updated}
            print_json({**msgspec.structs.asdict(decision), "tokens": budget.tokens, **cards})
        else:
            from aura.cli.render import offers

            offers.show_offer(decision, others, updated, budget, engine.tz, options.command)
        # Only now: a card that could not be printed stays pending.
        for card_id in own + [card["card_id"] for card in others]:
            engine.ack(card_id, now=now)


@click.command()
@click.argument("card_id", type=text)
@click.argument("action", type=click.Choice([*get_args(TapAction), "edit"], case_sensitive=False), metavar="ACTION")
@click.option("--note", type=text, help="With edit: your correction.")
@now_option
@pass_options
def tap(
    options: Options, card_id: str, action: TapAction | Literal["edit"], note: str | None, now: datetime | None
) -> None:
    """Answer a card. Unless you confirm, CARD_ID may be `last`, for the latest. ACTION is one of:

    \b
      useful   gives a token back
      confirm  lets the card's action run
      dismiss  says that it was not wanted
      edit     keeps your --note as a correction; also takes a trace's id
    """
    if action == "edit" and not note:
        raise click.UsageError("edit needs --note TEXT, saying what was wrong")
    if action != "edit" and note is not None:
        raise click.UsageError("--note goes only with edit")
    with options.open_existing() as engine:
        now = options.moment(now, engine)
        if card_id == "last":
            if action == "confirm":  # a newer card than the one that was read may have come
                raise click.UsageError("confirm needs the card's own id, so that it runs the action that you saw")
            card_id = _last_card(engine, now)
        if action == "edit":
            engine.correct(card_id, str(note), now=now)
            if options.json:
                print_json({"id": card_id, "action": action})
            else:
                from aura.cli.render import answers

                answers.show_correction(card_id)
                _offer_to_keep(engine, card_id, options)
            return
        result = engine.tap(card_id, action, now=now)
        if options.json:
            print_json({**msgspec.structs.asdict(result), "action": action})
        else:
            from aura.cli.render import answers

            answers.show_tap(action, result, engine.budget(now=now))


def _last_card(engine: Engine, now: datetime | None) -> str:
    shown = [row.card for row in reversed(engine.review.cards(now=now)) if not (row.scheduled or row.undelivered)]
    if not shown:
        raise NotFoundError("no card has been shown yet")
    return max(shown, key=lambda card: card.ts.timestamp()).id


@click.command()
@click.argument("topic", type=text)
@click.option("--source", type=text, metavar="NAME", help="The source that it was offered with.")
@now_option
@pass_options
def resolve(options: Options, topic: str, source: str | None, now: datetime | None) -> None:
    """Say that a topic is over: what waits is withdrawn, and its cards end. It never interrupts.

    TOPIC is the one that was offered, or else the title. The exit code is 0 even if nothing was open.

    \b
      aura offer DOWN "nas is down" --topic nas --priority high
      aura resolve nas
    """
    with options.open(agents=()) as engine:
        was_open = engine.resolve(topic, source=source, now=options.moment(now, engine))
    if options.json:
        print_json({"topic": topic, "source": source, "resolved": was_open})
    else:
        from aura.cli.render import offers

        offers.show_resolved(topic, source, was_open)


@click.command()
@click.argument("candidate_id", type=text, metavar="ID")
@now_option
@pass_options
def withdraw(options: Options, candidate_id: str, now: datetime | None) -> None:
    """Take back a candidate that is held or scheduled. The exit code is 0 even if it no longer waits."""
    with options.open_existing() as engine:
        was_waiting = engine.withdraw(candidate_id, now=options.moment(now, engine))
    if options.json:
        print_json({"candidate_id": candidate_id, "withdrawn": was_waiting})
    else:
        from aura.cli.render import offers

        offers.show_withdrawn(candidate_id, was_waiting)


def _offer_to_keep(engine: Engine, card_id: str, options: Options) -> None:
    with suppress(NotFoundError):  # it may be a trace's id
        if offer := engine.training.offer(card_id):
            words = ("model", "examples", "keep", "TEXT", "--card", card_id, "--is", next(iter(offer.labels)))
            notice(f"To store its message as an example to learn from (or --is-not): {options.command(*words)}")
