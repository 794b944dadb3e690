"""The `aura` command. To start quickly it imports only the command that runs."""

import gc
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from aura.cli import exits, output
from aura.cli.contents import COMMANDS, TASKS
from aura.cli.options import global_options

__all__ = ["main"]


class _Program(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Keeps the collector off what is loaded: searching it for cycles, now and at exit, outlasts an offer."""
        gc.freeze()
        try:
            return super().__call__(*args, **kwargs)
        finally:
            gc.freeze()

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for name in [cmd_name] if cmd_name in COMMANDS else COMMANDS:  # click suggests from those that are loaded
            module, summary = COMMANDS[name]
            attribute = f"{name}_" if iskeyword(name) else name.replace("-", "_")
            command = getattr(import_module(f"{__name__}.commands.{module}"), attribute)
            command.short_help = summary
            self.add_command(command)
        return super().get_command(ctx, cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for task, commands in TASKS.items():
            with formatter.section(task):
                formatter.write_dl([(name.ljust(width), summary) for name, (_, summary) in commands.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        output.replace_closed_streams()
        if args[:1] == ["help"]:  # as people type it for git and pip
            args = [*args[1:], "--help"]
        with exits.plain_endings():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with exits.plain_endings(), output.logged_notices():
            return super().invoke(ctx)


@click.group("aura", cls=_Program, context_settings={"help_option_names": ["-h", "--help"]})
@global_options
@click.version_option(package_name="aura-engine", message="aura %(version)s")
def main() -> None:
    """Aura decides when an app may interrupt you, and says why.

    Start with `aura demo`. `aura COMMAND --help` describes a command.
    """
