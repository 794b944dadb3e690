"""The commands of `model` that are about personal adapters."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import click

from aura._api.errors import InputError, NotFoundError
from aura._api.signals import Signal
from aura._api.training import Trained
from aura._engine.engine import Engine
from aura._views import training as words
from aura._views.words import counted
from aura.cli.options import Options, expanded, global_options, now_option, pass_options, text
from aura.cli.output import Progress, notice, path_in_json, print_json
from aura.cli.render.lines import tell
from aura.cli.sources import Hints, find, pass_hints, read_events

_agent_option = click.option("--agent", type=text, metavar="AGENT", help="Needed if several can be trained.")


@click.command(short_help="Train a personal adapter.")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--agent", type=text, metavar="AGENT", help="Train only this agent's.")
@pass_hints
@now_option
@pass_options
def train(options: Options, paths: tuple[str, ...], agent: str | None, now: datetime | None, hints: Hints) -> None:
    """Learn from your kept examples, and from which messages you answered in each PATH, a mailbox or a chat.

    Give what you sent too. None of that text is stored. The new adapter is used only if it is better.
    """
    with options.open_existing() as engine:
        now, agents = options.moment(now, engine), engine.training._ready(agent)
        history = _history(paths, hints, options, engine) if paths else ()
        results = []
        for name in agents:
            with Progress(f"Training {name}", 1) as progress:
                results.append(engine.training._train(name, history, progress.reach, now, is_cycle=False))
            if results[-1].reason != "too_few" or len(agents) > 1:
                _show(results[-1], options)
    if all(result.reason == "too_few" for result in results):
        remedy = _remedy(history) if paths else "name a mailbox or a chat to learn from"
        found = counted(max(result.examples for result in results), "example")
        raise InputError(f"{found} to learn from, which is too few: it takes {words.ENOUGH}; {remedy}")


def _remedy(history: Iterable[Signal]) -> str:
    if any(getattr(signal, "outgoing", False) for signal in history):
        return "give a longer history, with more messages that you answered"
    return "no message is known to be yours, so give what you sent too, and your address or your chat name with --me"


def _history(paths: tuple[str, ...], hints: Hints, options: Options, engine: Engine) -> Iterable[Signal]:
    found = find(paths, options.store.parent, hints)
    return read_events(found, hints.options(options.display_zone(engine)))[0]


def _show(result: Trained, options: Options) -> None:
    if options.json:
        print_json(result)
    else:
        from aura.cli.render import training

        training.show_result(result)


@click.command(short_help="Show the personal adapters.")
@now_option
@pass_options
def personal(options: Options, now: datetime | None) -> None:
    """Show each trainable agent's personal adapter, its labels and its last training."""
    with options.open_to_look(None) as engine:
        statuses = engine.training.status(now=options.moment(now, engine))
    if options.json:
        for status in statuses:
            print_json(status)
    else:
        from aura.cli.render import training

        training.show_statuses(statuses, options.command)


@click.command(short_help="Go back to the previous personal adapter.")
@_agent_option
@click.option("--all", "is_all", is_flag=True, help="Erase the earlier ones too.")
@now_option
@pass_options
def rollback(options: Options, agent: str | None, is_all: bool, now: datetime | None) -> None:
    """Erase the personal adapter in use, and go back to the one before it, or else to none."""
    with options.open_existing() as engine:
        name = agent or engine.training._one(None)
        if not (erased := engine.training.roll_back(name, all=is_all, now=options.moment(now, engine))):
            raise NotFoundError(f"{name} has no personal adapter")
        states = [words.state_of(status) for status in engine.training.status() if status.agent == name]
    tell(options, {"agent": name, "erased": erased}, " ".join([f"Erased {counted(erased, 'adapter')}.", *states]))


@click.command(short_help="Write a personal adapter in PEFT's format.")
@click.argument("folder", metavar="DIR", type=lambda value: expanded(text(value)))
@_agent_option
@now_option
@pass_options
def export(options: Options, folder: Path, agent: str | None, now: datetime | None) -> None:
    """Write the personal adapter in use to DIR, a new folder, in PEFT's format."""
    with options.open_existing() as engine:
        engine.training.export(folder, agent, now=options.moment(now, engine))
    tell(options, {"folder": path_in_json(folder.absolute())}, f"Wrote the adapter to {folder}")
    notice("This copy is not encrypted, may give away what it learned from, and stays when you erase.")


@click.group(invoke_without_command=True, short_help="List, keep or erase examples.")
@global_options
@click.pass_context
def examples(ctx: click.Context) -> None:
    """List the messages that you have kept as examples. They are the only messages whose text Aura stores."""
    if ctx.invoked_subcommand:
        return
    options: Options = ctx.obj
    with options.open_to_look() as engine:
        kept = engine.training.examples()
    if options.json:
        for example in kept:
            print_json(example)
    else:
        from aura.cli.render import training

        training.show_examples(kept)


@examples.command(short_help="Store one message as an example.")
@click.argument("message", metavar="TEXT", type=text)
@click.option("--is", "holding", type=text, multiple=True, metavar="LABEL", help="A label that holds. Repeatable.")
@click.option("--is-not", "lacking", type=text, multiple=True, metavar="LABEL", help="One that does not. Repeatable.")
@click.option("--card", type=text, metavar="ID", help="Its card, so that it is erased with its message.")
@_agent_option
@now_option
@pass_options
def keep(
    options: Options,
    message: str,
    holding: tuple[str, ...],
    lacking: tuple[str, ...],
    card: str | None,
    agent: str | None,
    now: datetime | None,
) -> None:
    """Store TEXT, encrypted, as an example to learn from. `aura model personal` lists the labels."""
    if not (holding or lacking) or set(holding) & set(lacking):
        raise click.UsageError("give each LABEL with either --is or --is-not")
    labels = dict.fromkeys(holding, True) | dict.fromkeys(lacking, False)
    with options.open() as engine:
        kept = engine.training.keep(message, labels, card_id=card, agent=agent, now=options.moment(now, engine))
    tell(options, kept, f"Kept as example {kept.id} for {kept.agent}: {words.labels_of(kept)}.")


@examples.command(short_help="Erase kept examples.")
@click.argument("ids", metavar="[ID]...", type=click.IntRange(1, 2**62), nargs=-1)
@click.option("--all", "is_all", is_flag=True, help="Erase every one.")
@now_option
@pass_options
def delete(options: Options, ids: tuple[int, ...], is_all: bool, now: datetime | None) -> None:
    """Erase examples for good, with each adapter that may have learned from them."""
    if is_all == bool(ids):
        raise click.UsageError("give the examples' ids, or --all")
    with options.open_existing() as engine:
        now = options.moment(now, engine)
        count = engine.training.delete_examples(ids or [own.id for own in engine.training.examples(now=now)], now=now)
    tell(options, {"erased": count}, f"Erased {counted(count, 'example')}, with any adapter that learned from that.")


COMMANDS = (train, personal, rollback, export, examples)
