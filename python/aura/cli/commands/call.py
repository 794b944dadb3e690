"""`call`: runs an agent's tool on each line of standard input."""

import codecs
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import click
import msgspec

from aura._agents.discovery import find_agents
from aura._agents.tools import Tool
from aura._api.errors import AgentError, InputError, NotFoundError
from aura._api.limits import LINE_BYTES
from aura.cli.exits import BAD_INPUT
from aura.cli.options import Options, pass_options
from aura.cli.output import notice, print_json


@click.command()
@click.argument("name", metavar="AGENT.TOOL")
@pass_options
def call(options: Options, name: str) -> None:
    """Read one JSON object of arguments per line, and print one result per line.

    \b
      echo '{"text": "Can you send it today?"}' | aura call comms.classify
    """
    owner, home = name.partition(".")[0], options.store.parent
    try:
        agents = find_agents([owner], home)
    except InputError:
        agents = find_agents(None, home)  # so that the error can list every tool
    try:
        if owner not in agents:
            options.refuse_disabled(owner)
        tool = Tool(agents, name)
        if tool.context_use == "none" or (tool.context_use == "optional" and not options.store.exists()):
            _answer_each_line(lambda arguments: tool.run(arguments, None)[0])
            return
    finally:
        agents.close()
    with options.open([owner]) as engine:
        _answer_each_line(partial(engine.call, name))


def _answer_each_line(run: Callable[[dict[str, Any]], object]) -> None:
    if sys.stdin.isatty():
        notice("Type one JSON object of arguments per line; Ctrl-D ends.")
    failed = False
    for number, line in enumerate(_lines(), start=1):
        if len(line) <= LINE_BYTES and not (line := line.removeprefix(codecs.BOM_UTF8).strip()):
            continue
        try:
            result = run(_arguments(line))
        except (InputError, NotFoundError, AgentError) as error:
            notice(f"Error: standard input, line {number}: {error}")
            result, failed = {"error": str(error)}, True
        print_json(result)
    if failed:
        raise click.exceptions.Exit(BAD_INPUT)


def _lines() -> Iterator[bytes]:
    """Of a line that is too long, only enough to show that. Its rest is skipped once it has been answered."""
    while line := sys.stdin.buffer.readline(LINE_BYTES + 1):
        yield line
        while len(line) > LINE_BYTES and not line.endswith(b"\n"):
            line = sys.stdin.buffer.readline(LINE_BYTES + 1)


def _arguments(line: bytes) -> dict[str, Any]:
    if len(line) > LINE_BYTES:
        raise InputError(f"it is longer than {LINE_BYTES // 2**20} MiB; write one JSON object of arguments per line")
    try:
        return msgspec.json.decode(line, type=dict[str, Any])
    except UnicodeDecodeError:
        cause = "the text is not UTF-8"
    except RecursionError:
        cause = "the JSON is nested too deeply"
    except msgspec.DecodeError as error:
        cause = str(error)
    raise InputError(f"{cause}; write one JSON object of arguments per line")
