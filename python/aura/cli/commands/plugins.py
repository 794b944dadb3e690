"""`plugins`: lists them, switches them on and off, and starts a new one."""

from collections.abc import Sequence
from pathlib import Path

import click

from aura._agents import switching
from aura._api.errors import AuraError
from aura._api.review import FailingAgent
from aura.cli import scaffold
from aura.cli.options import Options, global_options, pass_options, text
from aura.cli.output import notice, path_in_json, print_json
from aura.cli.plugin_rows import rows_of


@click.group()
@global_options
def plugins() -> None:
    """Plugins add agents, readers, sources and surfaces. Install one with pip, or start with `aura plugins new`."""


@plugins.command("list", short_help="Show each plugin's origin, tools, health and latency.")
@pass_options
def list_plugins(options: Options) -> None:
    """Show each agent, and each plugin that has none: its origin, tools, health and recent latency."""
    rows = rows_of(options.store.parent, _failing(options))
    if options.json:
        for row in rows:
            print_json(row)
    else:
        from aura.cli.render import plugins

        plugins.show_plugins(rows)


@plugins.command(short_help="Stop using a plugin in this home.")
@click.argument("name", type=text)
@pass_options
def disable(options: Options, name: str) -> None:
    """Stop loading the plugin that has the agent, entry point or module NAME. What it has stored is kept."""
    _tell(options, name, switching.disable(options.store.parent, name), enabled=False)


@plugins.command(short_help="Use a disabled plugin again.")
@click.argument("name", type=text)
@pass_options
def enable(options: Options, name: str) -> None:
    """Load again the plugin that has the agent, entry point or module NAME."""
    _tell(options, name, switching.enable(options.store.parent, name), enabled=True)


@plugins.command(short_help="Write a working agent package to start from.")
@click.argument("name", type=text)
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@pass_options
def new(options: Options, name: str, folder: Path) -> None:
    """Write into DIR a package with the agent NAME, a scenario and a test. No file is overwritten."""
    files = scaffold.write(name, folder)
    if options.json:
        print_json({"name": name, "folder": path_in_json(folder.absolute()), "files": files})
    else:
        from aura.cli.render import plugins

        plugins.show_new(name, folder, files)


def _tell(options: Options, name: str, module: str, *, enabled: bool) -> None:
    if options.json:
        print_json({"name": name, "module": module, "enabled": enabled})
    else:
        from aura.cli.render import plugins

        plugins.show_switched(module, enabled=enabled)


def _failing(options: Options) -> Sequence[FailingAgent]:
    if not options.store.exists():
        return ()
    try:
        with options.open_to_look() as engine:
            return engine.review.checkup().failing_agents
    except AuraError as error:
        notice(f"Health shows only whether each plugin loads, since the store cannot be read: {error}")
        return ()
