"""`serve`: the page, the JSON API, and the live sources and surfaces."""

import threading
from importlib.util import find_spec
from typing import TYPE_CHECKING

import click

from aura._errors import InputError
from aura.cli.options import Options, pass_options
from aura.cli.output import notice, print_json

if TYPE_CHECKING:
    from aura.app.address import Address
    from aura.app.tokens import Tokens

_PORT = 2872
_EXTRA = ("jinja2", "starlette", "uvicorn", "watchfiles")


@click.command(short_help="Run Aura live, with its page and JSON API.")
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="Where to listen.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=_PORT, show_default=True, metavar="N", help="0 takes a free one."
)
@click.option("--allow-host", "names", multiple=True, metavar="NAME", help="Another name that the server goes by.")
@click.option("--no-open", is_flag=True, help="Do not open the page in a browser.")
@click.option("--demo", is_flag=True, help="Walk through the three sample flows, in a throwaway store.")
@pass_options
def serve(options: Options, host: str, port: int, names: tuple[str, ...], no_open: bool, demo: bool) -> None:
    """Show cards on a page and on the desktop, and take events from phones, folders and other programs.

    It runs until Ctrl-C or SIGTERM.
    """
    if missing := [name for name in _EXTRA if not find_spec(name)]:
        raise InputError(f"the server needs {missing[0]}; install it with: pip install 'aura-engine[app]'")
    import asyncio

    from aura.app import server
    from aura.app.address import Address

    address = Address(host, port, names)
    plan = server.Plan(home=None if demo else options.store.parent, tz=options.tz, address=address)

    def on_ready(tokens: "Tokens") -> None:
        _announce(address, tokens, as_json=options.json)
        if not no_open:
            threading.Thread(target=_open_page, args=[f"{address.url}/?token={tokens.once}"], daemon=True).start()

    with address.socket:
        asyncio.run(server.serve(plan, on_ready))


def _announce(address: "Address", tokens: "Tokens", *, as_json: bool) -> None:
    link = f"{address.url}/?token={tokens.owner}"
    if address.is_exposed:
        notice("Other machines can reach this server, and plain HTTP is not private. Use a VPN or a TLS proxy.")
    if as_json:
        print_json({"url": address.url, "token": tokens.owner, "sender_token": tokens.sender, "link": link})
    else:
        print(f"Aura is at {link}")
        print(f"Phones post to {address.url}/api/events with the header Authorization: Bearer {tokens.sender}")
        print("Ctrl-C stops it.", flush=True)


def _open_page(link: str) -> None:
    import webbrowser

    webbrowser.open(link)
