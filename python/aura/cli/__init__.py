"""The `aura` command. To start quickly it imports only the command that runs, and rich only to print for people."""

from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from aura.cli import exits, output
from aura.cli.options import global_options

__all__ = ["main"]

# Each command's module, in the order that a newcomer needs them.
_MODULES = {
    "demo": "demo",
    "replay": "replay",
    "read": "read",
    "import": "importing",
    "serve": "serve",
    "mcp": "mcp",
    "connect": "connect",
    "senders": "senders",
    "offer": "offer",
    "tap": "offer",
    "resolve": "offer",
    "withdraw": "offer",
    "tick": "tick",
    "snooze": "snooze",
    "status": "status",
    "config": "config",
    "traces": "traces",
    "why": "traces",
    "why-not": "review",
    "missed": "learning",
    "learned": "learning",
    "what-if": "review",
    "report": "report",
    "call": "call",
    "energy": "energy",
    "model": "model",
    "plugins": "plugins",
    "export": "export",
    "audit": "audit",
    "memory": "memory",
    "purge": "memory",
    "backup": "backup",
    "restore": "backup",
    "key": "backup",
    "wipe": "backup",
    "bench": "bench",
}


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for name in [cmd_name] if cmd_name in _MODULES else _MODULES:  # click suggests from those that are loaded
            module = import_module(f"{__name__}.commands.{_MODULES[name]}")
            self.add_command(getattr(module, f"{name}_" if iskeyword(name) else name.replace("-", "_")))
        return super().get_command(ctx, cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        output.replace_closed_streams()
        with exits.plain_endings():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with exits.plain_endings(), output.logged_notices():
            return super().invoke(ctx)


@click.group("aura", cls=_Program, context_settings={"help_option_names": ["-h", "--help"]})
@global_options
@click.version_option(package_name="aura-engine", message="aura %(version)s")
def main() -> None:
    """Decides when an app may interrupt you, and says why. Start with `aura demo`."""
