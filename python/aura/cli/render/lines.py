"""An answer of one line."""

from aura.cli.options import Options
from aura.cli.output import print_json


def tell(options: Options, value: object, line: str) -> None:
    """Prints `value` with --json, and else `line`."""
    if options.json:
        print_json(value)
    else:
        from aura.cli.render.screen import Screen

        Screen().line(line)  # unwrapped, so that a path can be copied
