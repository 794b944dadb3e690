"""`--limit`, for the commands that list things."""

from collections.abc import Callable
from typing import TypeVar

import click

from aura.cli.options import Options

_T = TypeVar("_T")
_USUAL = 20
_MOST = 2**31 - 2

limit_option = click.option(
    "--limit", type=click.IntRange(min=0), metavar="N", help=f"At most N; by default {_USUAL}, or with --json all."
)


def limited(
    options: Options, limit: int | None, fetch: Callable[[int], list[_T]], *, keep_first: bool = False
) -> tuple[list[_T], bool]:
    """The last of what `fetch` finds, and whether there are more, which it tells by asking for one too many."""
    wanted = min(limit, _MOST) if limit is not None else _MOST if options.json else _USUAL
    found = fetch(wanted + 1)
    more = len(found) > wanted
    return found[:wanted] if keep_first else found[more:], more
