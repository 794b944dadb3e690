"""`serve`: the page, the JSON API, and the live sources and surfaces."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import tzinfo
from typing import TYPE_CHECKING

import click

from aura._agents.discovery import find_services
from aura._api.contract import ReadOptions
from aura._api.errors import InputError
from aura._api.zones import find_zone
from aura.app import server_lock
from aura.cli.extras import require_app
from aura.cli.options import Options, pass_options
from aura.cli.output import notice, print_json
from aura.cli.sources import Hints, pass_hints

if TYPE_CHECKING:
    from aura.app.address import Address
    from aura.app.tokens import Tokens
    from aura.app.upkeep import Job

_PORT = 2872


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="Where to listen.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=_PORT, show_default=True, metavar="N", help="0 takes a free one."
)
@click.option("--allow-host", "names", multiple=True, metavar="NAME", help="Another name that the server goes by.")
@click.option("--no-open", is_flag=True, help="Do not open the page in a browser.")
@click.option("--demo", is_flag=True, help="Walk through the three sample flows, in a throwaway store.")
@click.option(
    "--watch",
    type=click.Path(exists=True),
    multiple=True,
    metavar="PATH",
    help="Import the exports, calendars and mail that appear in this folder or file.",
)
@click.option(
    "--source", "sources", multiple=True, metavar="NAME[=ARG]", help="Turn on a source, such as notifications."
)
@click.option(
    "--surface",
    "surfaces",
    multiple=True,
    metavar="NAME[=ARG]",
    help="Show cards only on the page and here; none for the page alone. By default, on all that are installed.",
)
@pass_hints
@pass_options
def serve(
    options: Options,
    host: str,
    port: int,
    names: Sequence[str],
    no_open: bool,
    demo: bool,
    watch: Sequence[str],
    sources: Sequence[str],
    surfaces: Sequence[str],
    hints: Hints,
) -> None:
    """Show cards on a page and on the desktop, and take events from phones, folders and other programs.

    It runs until Ctrl-C or SIGTERM.
    """
    require_app()
    from aura.app import server
    from aura.app.address import Address
    from aura.mcp import http

    jobs = [
        *_jobs("source", options, [*sources, *(f"folder={path}" for path in watch)]),
        *_jobs("surface", options, [name for name in surfaces if name != "none"] if surfaces or demo else None),
    ]
    address, home = Address(host, port, names), None if demo else options.store.parent

    def read_options(kept: tzinfo) -> ReadOptions:
        if not demo:
            options.note_kept_zone(kept)
        return hints.options(find_zone(options.tz) if options.tz else kept, only_if_unclear=True)

    zone = options.zone_for_new_store()
    plan = server.Plan(
        home=home, tz=zone, address=address, read_options=read_options, jobs=jobs, more_routes=http.routes
    )
    serving = ExitStack()

    def on_ready(tokens: "Tokens") -> None:
        if home:
            serving.enter_context(server_lock.held(home))
        _announce(address, tokens, as_json=options.json)
        if not no_open:
            threading.Thread(target=_open_page, args=[f"{address.url}/?token={tokens.once}"], daemon=True).start()

    with address.socket, serving:
        server.run(plan, on_ready)


def _jobs(sort: str, options: Options, wanted: Sequence[str] | None) -> Iterator["Job"]:
    """None wants all that are installed."""
    from aura.app.upkeep import Job

    installed = find_services(f"aura_{sort}s", options.store.parent) if wanted != [] else {}
    for choice in installed if wanted is None else dict.fromkeys(wanted):
        name, _, argument = choice.partition("=")
        if name not in installed:
            raise InputError(f"no {sort} named {name!r} is installed; there are: {', '.join(installed) or 'none'}")
        service = installed[name]
        yield Job(f"The {sort} {name}", service.run, argument or None, getattr(service, "catch_up", None))


def _announce(address: "Address", tokens: "Tokens", *, as_json: bool) -> None:
    link = f"{address.url}/?token={tokens.owner}"
    if address.is_exposed:
        notice("Other machines can reach this server, and plain HTTP is not private. Use a VPN or a TLS proxy.")
    if as_json:
        print_json({"url": address.url, "token": tokens.owner, "sender_token": tokens.sender, "link": link})
    else:
        print(f"Aura is at {link}")
        print(f"Phones post to {address.url}/api/events with the header Authorization: Bearer {tokens.sender}")
        print(f"Other programs post to {address.url}/in/ntfy, /in/gotify, /in/apprise, /in/alertmanager or /in/json")
        print("Ctrl-C stops it.", flush=True)


def _open_page(link: str) -> None:
    import webbrowser

    webbrowser.open(link)
