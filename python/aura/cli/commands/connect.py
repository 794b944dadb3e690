"""`connect`: the phone, mail and calendars that Aura talks to."""

import asyncio
import sys
from collections.abc import Sequence

import click

from aura._api.connectors import Connector
from aura._api.errors import AuraError, InputError, LoginError, NotFoundError
from aura._views.settings import declared_settings, value_in_words
from aura.app import server_lock
from aura.cli import consent, exits
from aura.cli.extras import require_app
from aura.cli.options import Options, global_options, pass_options, setting, text
from aura.cli.output import notice, print_json
from aura.connections import Draft, StoredConnection, disconnect, find_connectors, phone_link, settings_of, try_out


class _Connect(click.Group):
    """Each installed connector is a subcommand."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_installed(ctx), *self.commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        connector = None if cmd_name in self.commands else _installed(ctx).get(cmd_name)
        if connector is None and cmd_name not in self.commands and not (ctx.resilient_parsing or cmd_name[:1] == "-"):
            ctx.fail(f"No such command {cmd_name!r}. There are: {', '.join(self.list_commands(ctx))}.")
        return _adding(connector) if connector else super().get_command(ctx, cmd_name)


@click.group(cls=_Connect)
@global_options
def connect() -> None:
    """Connect a phone, a mailbox or a calendar. Connections are kept in the store, and run with `aura serve`.

    \b
      aura connect ntfy https://ntfy.sh
      aura connect imap imaps://me@imap.example.org
    """


def _installed(ctx: click.Context) -> dict[str, type[Connector]]:
    require_app()
    if "connectors" not in ctx.meta:
        ctx.meta["connectors"] = find_connectors(ctx.ensure_object(Options).store.parent)
    return dict(ctx.meta["connectors"])


def _adding(connector: type[Connector]) -> click.Command:
    described = declared_settings(settings_of(connector))
    listed = (f"  {own.key} ({value_in_words(own.default)}): {own.meaning}" for own in described)
    about = (
        f"{connector.help.removesuffix('.')}. It says what will be read and sent, and asks before it connects.\n\n"
        f"URL is an address such as `{connector.example}`. Give - to type or pipe one that holds a secret. "
        "If the server wants a password or another secret, it is asked for, or read from standard input.\n\n"
        "Its settings, for --set, with their defaults:\n\n\b\n"
    )

    @click.command(connector.name, short_help=connector.help, help=about + "\n".join(listed))
    @click.argument("url", type=text)
    @click.option("--name", type=text, help="What to call it, to have several. A connection of that name is replaced.")
    @click.option("--set", "settings", type=setting, multiple=True, metavar="KEY=VALUE", help="One of its settings.")
    @click.option("--login", is_flag=True, help="Ask for the secret even if the server would do without.")
    @consent.yes_option
    @pass_options
    def add(
        options: Options, url: str, name: str | None, settings: Sequence[tuple[str, str]], login: bool, yes: bool
    ) -> None:
        home = options.store.parent
        draft = Draft(home, connector.name, _secret("Address") if url == "-" else url, dict(settings), name)
        if url != "-" and draft.address_is_secret():
            raise InputError("that address holds a secret, which other users could read; give - in its place")
        with options.open(agents=()) as engine:
            terms = draft.terms(engine)
            if yes:
                for term in terms:
                    notice(term)
            else:
                consent.ask(*terms, question="Connect?")
            try:
                config = asyncio.run(draft.checked(_secret(draft.secret_name) if login else None))
            except LoginError:
                if login:
                    raise
                config = asyncio.run(draft.checked(_secret(draft.secret_name)))
            engine.connections.add(draft.name, config)
        stored = StoredConnection(name=draft.name, config=config)
        link, is_served = phone_link(home, stored), server_lock.is_held(home)
        if options.json:
            print_json(_row(stored, is_served) | {"phone_link": link})
        else:
            from aura.cli.render import connections

            connections.show_added(draft.name, link, is_served, options.command)

    return add


@connect.command("list", short_help="List the connections, and whether each is up.")
@pass_options
def list_(options: Options) -> None:
    """List the connections, what each sends where, and whether it is up."""
    is_served = server_lock.is_held(options.store.parent)
    rows = [_row(stored, is_served) for stored in _stored(options, None)]
    if options.json:
        for row in rows:
            print_json(row)
    else:
        from aura.cli.render import connections

        connections.show_connections(rows, options.command)


@connect.command(short_help="Try connections, and ring the phone.")
@click.argument("name", type=text, required=False)
@pass_options
def test(options: Options, name: str | None) -> None:
    """Try one connection or all, and send a notification to each that shows cards. It exits 1 if any fails."""
    require_app()
    if not (chosen := _stored(options, name)):
        raise NotFoundError("there is no connection; see `aura connect --help`")
    any_failed = False
    for stored in chosen:
        sent, cause = False, None
        try:
            sent = asyncio.run(try_out(options.store.parent, stored))
        except AuraError as error:
            cause, any_failed = str(error), True
        if options.json:
            print_json({"name": stored.name, "ok": not cause, "sent": sent, "error": cause})
        else:
            from aura.cli.render import connections

            connections.show_test(stored.name, sent, cause)
    if any_failed:
        raise click.exceptions.Exit(exits.FAILED_CHECK)


@connect.command(short_help="Remove a connection, and erase its secret.")
@click.argument("name", type=text)
@pass_options
def remove(options: Options, name: str) -> None:
    """Remove a connection, and erase its secret. The buttons that it has sent stop working."""
    with options.open_to_look(None) as engine:
        disconnect(engine, options.store.parent, name)
    if options.json:
        print_json({"name": name, "removed": True})
    else:
        print(f"Removed {name}.")


def _stored(options: Options, name: str | None) -> list[StoredConnection]:
    if not (name or options.store.exists()):
        return []
    with options.open_to_look() as engine:
        found = [stored for stored in engine.connections.all() if name in (None, stored.name)]
    if name and not found:
        raise NotFoundError(f"there is no connection named {name!r}")
    return found


def _row(stored: StoredConnection, is_served: bool) -> dict[str, object]:
    """All that may be shown of it."""
    state = "down" if stored.error else "up" if is_served else "stopped"
    outage = {"down_since": stored.down_since, "error": stored.error}
    return {"name": stored.name, "kind": stored.config.kind, "state": state, "about": stored.config.about, **outage}


def _secret(name: str) -> str:
    if sys.stdin.isatty():
        return str(click.prompt(name, hide_input=True, err=True))
    if not (secret := sys.stdin.buffer.readline().decode("utf-8-sig", "replace").rstrip("\r\n")):
        raise InputError(f"it needs a secret ({name}), and stdin has none; pipe it in, or run this in a terminal")
    return secret
