"""Asks before a step that cannot be undone."""

import sys

import click

from aura._api.errors import InputError
from aura.cli.output import notice

_LONGEST_ANSWER = 100

yes_option = click.option("--yes", is_flag=True, help="Go ahead without asking.")


def ask(*warnings: str, question: str) -> None:
    """Returns only if the answer is yes. A pipe can answer too, and stdout stays free for the result."""
    for warning in warnings:
        notice(warning)
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = b""
    try:
        answer = sys.stdin.buffer.readline(_LONGEST_ANSWER)
    finally:
        if not (sys.stdin.isatty() and answer.endswith(b"\n")):  # no terminal has echoed the line's end
            notice("")
    if answer.decode("utf-8-sig", "replace").strip().lower() not in ("y", "yes"):
        cause = "the answer was not yes" if answer else "no answer came"
        raise InputError(f"{cause}, so nothing was changed; answer y, or give --yes")
