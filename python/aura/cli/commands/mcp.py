"""`mcp`: Aura as a tool of an AI assistant."""

import signal
from importlib.util import find_spec

import click

from aura._api.errors import InputError
from aura.cli.options import Options, pass_options, text


@click.command()
@click.option("--name", type=text, metavar="NAME", help="What to call the client. By default, what it calls itself.")
@pass_options
def mcp(options: Options, name: str | None) -> None:
    """Serve the tools notify, ask, resolve and budget on stdin and stdout. An MCP client starts this itself.

    Its cards come from the source mcp:NAME. With no `aura serve` running, they go to the connected phones from here.
    """
    if missing := [module for module in ("mcp", "aiohttp") if not find_spec(module)]:
        raise InputError(f"MCP needs {missing[0]}; in Aura's clone, run: pip install '.[mcp]'")
    import asyncio

    from aura.mcp import stdio

    # The SDK reads stdin on a thread that nothing can interrupt. Each change is committed as it is made.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with options.open(agents=()) as engine:
        asyncio.run(stdio.serve(engine, options.store.parent, name))
