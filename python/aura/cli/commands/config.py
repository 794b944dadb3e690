"""`config`: shows and changes settings. The engine parses and checks the values."""

from collections.abc import Iterable
from contextlib import closing
from difflib import get_close_matches

import click

from aura._agents.discovery import find_agents
from aura._api.errors import InputError, NotFoundError
from aura._api.zones import name_of
from aura._engine.engine import Engine
from aura.cli.changing import change
from aura.cli.options import Options, pass_options, text
from aura.cli.output import notice, print_json

_ZONE = "tz"
_SLIP = 0.8  # how alike a key must be to another, for that alone to be suggested


@click.command()
@click.argument("key", type=text, required=False)
@click.argument("value", type=text, required=False)
@click.option("--unset", is_flag=True, help="Bring back KEY's default, or remove a rule.")
@click.option("--explain", is_flag=True, help="Say what KEY, or each setting, means and takes. It needs no store.")
@pass_options
def config(options: Options, key: str | None, value: str | None, unset: bool, explain: bool) -> None:
    """Show all settings, show one, or change one. Write KEY=VALUE if the value starts with a dash.

    \b
      aura config ceiling --explain
      aura config ceiling 2
      aura config quiet_hours=22:00-07:00
      aura config tz Europe/Paris
      aura config surface.BUILD_FAILED WATCH
      aura config rule.weekend "kind=BUILD_FAILED days=sat,sun"
      aura config rule.weekend --unset
    """
    if key and value is None and "=" in key:
        key, _, value = key.partition("=")
    if unset and (key is None or value is not None):
        raise click.UsageError("--unset takes a KEY and no VALUE")
    changing = unset or value is not None
    if explain:
        if changing:
            raise click.UsageError("--explain changes nothing, so it takes no VALUE and no --unset")
        _explain(options, key)
        return
    if key == _ZONE and changing:
        _change_zone(options, value)
    with options.open() as engine:
        if key is not None and key != _ZONE and changing:
            _change(engine, key, value)
        settings = engine.settings() | {_ZONE: name_of(engine.tz)}
    if key is not None:
        if key not in settings and not changing:
            raise NotFoundError(f"no setting {key!r} is in force; {_suggestion(key, settings)}")
        settings = {key: settings.get(key)}
    if options.json:
        print_json(settings)
    else:
        from aura.cli.render import answers

        answers.show_settings(settings, value_only=key is not None and not changing)


def _change(engine: Engine, key: str, value: str | None) -> None:
    try:
        change(engine, key, value)
    except InputError as error:
        close = get_close_matches(key, [_ZONE, *engine.settings()], n=1, cutoff=_SLIP)
        if close and str(error).startswith("unknown setting"):
            raise InputError(f"unknown setting {key!r}; did you mean {close[0]}?") from None
        raise


def _explain(options: Options, key: str | None) -> None:
    from aura._views.settings import declared_settings, engine_settings

    known = engine_settings()
    with closing(find_agents(None, options.store.parent)) as agents:
        for name, agent in agents.items():
            known += declared_settings(agent.manifest.settings, f"{name}.")
    found = [own for own in known if key is None or own.covers(key)]
    if not found:
        raise NotFoundError(f"there is no setting {key!r}; {_suggestion(str(key), [own.key for own in known])}")
    if options.json:
        for own in found:
            print_json(own)
    else:
        from aura.cli.render import answers

        answers.show_explained(found)


def _suggestion(key: str, keys: Iterable[str]) -> str:
    close = get_close_matches(key, keys)
    return f"did you mean {' or '.join(close)}?" if close else "`aura config --explain` lists them"


def _change_zone(options: Options, zone: str | None) -> None:
    if zone is None:
        raise click.UsageError("a store's zone cannot be unset; name one, such as Europe/Paris")
    with Engine.open(options.store.parent, tz=zone, agents=()) as engine:
        notice(
            f"The store's days, quiet hours and rules now go by {name_of(engine.tz)}. "
            "Restart `aura serve`, or any other host that has it open."
        )
