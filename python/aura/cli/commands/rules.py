"""`rules`: what never to be told about, and what always."""

import click

from aura._engine.engine import Engine
from aura._engine.rules import has_subject
from aura.cli.changing import tell_of_unknown_names
from aura.cli.options import Options, global_options, pass_options, text
from aura.cli.output import notice, print_json


@click.group()
@global_options
def rules() -> None:
    """Say what never to be told about, and what always."""


@rules.command(short_help="Add a rule.")
@click.argument("words", metavar="RULE", type=text, nargs=-1, required=True)
@click.option("--name", type=text, help="What to call it. It replaces a rule of that name.")
@pass_options
def add(options: Options, words: tuple[str, ...], name: str | None) -> None:
    """Add a rule. It applies to what matches every part of it.

    \b
      aura rules add never about football
      aura rules add always about the house purchase
      aura rules add never about work days=sat,sun
      aura rules add "kind=BUILD_* agent=host hours=22:00-07:00"
    """
    with options.open() as engine:
        name = engine.rules.add(" ".join(words), name=name)
        rule = engine.rules.all()[name]
        _show(options, engine, {name: rule})
        tell_of_unknown_names(engine, {f"rule.{name}": rule})


@rules.command("list", short_help="List the rules.")
@pass_options
def list_(options: Options) -> None:
    """List the rules, each with its name."""
    if options.store.exists():
        with options.open_to_look() as engine:
            if known := engine.rules.all():
                _show(options, engine, known)
                return
    if not options.json:
        print("There are no rules. To add one: aura rules add never about football")


@rules.command(short_help="Remove a rule.")
@click.argument("name", type=text)
@pass_options
def remove(options: Options, name: str) -> None:
    """Remove a rule. What it holds competes again, unless that has expired."""
    with options.open_to_look() as engine:
        engine.rules.remove(name)
    if options.json:
        print_json({"name": name, "removed": True})
    else:
        print(f"The rule {name} is removed.")


def _show(options: Options, engine: Engine, known: dict[str, str]) -> None:
    if options.json:
        for name, rule in known.items():
            print_json({"name": name, "rule": rule})
    else:
        from aura.cli.render.screen import Screen

        Screen().pairs(list(known.items()))
    if any(map(has_subject, known.values())) and engine.rules.go_by_words():
        notice("With no encoder, a subject matches only its own words. To match by meaning: aura model pull minilm")
