"""`config`: shows and changes settings. The engine parses and checks the values."""

import click

from aura._api.errors import NotFoundError
from aura._api.zones import name_of
from aura._engine.engine import Engine
from aura.cli.options import Options, pass_options, text
from aura.cli.output import notice, print_json

_ZONE = "tz"


@click.command(short_help="Show or change settings.")
@click.argument("key", type=text, required=False)
@click.argument("value", type=text, required=False)
@click.option("--unset", is_flag=True, help="Bring back KEY's default, or remove a rule.")
@pass_options
def config(options: Options, key: str | None, value: str | None, unset: bool) -> None:
    """Show all settings, show one, or change one.

    \b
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
    if key == _ZONE and changing:
        _change_zone(options, value)
    with options.open() as engine:
        if key is not None and key != _ZONE and changing:
            engine.configure(key, value)
        settings = engine.settings() | {_ZONE: name_of(engine.tz)}
    if key is not None:
        if key not in settings and not changing:
            raise NotFoundError(f"no setting {key!r} is in force; there are: {', '.join(settings)}")
        settings = {key: settings.get(key)}
    if options.json:
        print_json(settings)
    else:
        from aura.cli.render import answers

        answers.show_settings(settings, value_only=key is not None and not changing)


def _change_zone(options: Options, zone: str | None) -> None:
    if zone is None:
        raise click.UsageError("a store's zone cannot be unset; name one, such as Europe/Paris")
    with Engine.open(options.store.parent, tz=zone, agents=()) as engine:
        notice(
            f"The store's days, quiet hours and rules now go by {name_of(engine.tz)}. "
            "Restart `aura serve`, or any other host that has it open."
        )
