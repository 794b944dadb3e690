"""`backup`, `restore`, `key` and `wipe`: the store as a whole. Keys are never arguments, which others can see."""

import os
import sys
from pathlib import Path

import click

from aura._api.errors import InputError, NotFoundError, StoreError, WrongKeyError
from aura._engine import backup as stores
from aura._engine import keys
from aura.cli.consent import ask, yes_option
from aura.cli.options import Options, expanded, global_options, pass_options
from aura.cli.output import notice, path_in_json, print_json

_STORE_KEY, _BACKUP_KEY, _NEW_KEY = "AURA_KEY", "AURA_BACKUP_KEY", "AURA_NEW_KEY"


def _file(value: str) -> Path:
    if value in ("", "-"):
        raise click.BadParameter("name a file; a backup cannot be a stream")
    return expanded(value)


def _key_source(variable: str) -> str:
    return next((name for name in (variable, _STORE_KEY) if name in os.environ), "kept")


@click.command()
@click.argument("file", type=_file)
@pass_options
def backup(options: Options, file: Path) -> None:
    """Write an encrypted copy of the store to a new FILE, even while it is in use.

    Its key is AURA_BACKUP_KEY if that is set, and else the store's.
    """
    backup_key, source = keys.from_environment(_BACKUP_KEY), _key_source(_BACKUP_KEY)
    with options.open_to_look() as engine:
        engine.backup(file, key=backup_key)
    if source == "kept":
        keys.note_use(options.store.parent, "backup")
    if options.json:
        print_json({"backup": path_in_json(file.absolute()), "key": source})
    else:
        from aura.cli.render import backup as render

        render.show_backup(file, source, options.command)


@click.command()
@click.argument("file", type=_file)
@yes_option
@pass_options
def restore(options: Options, file: Path, yes: bool) -> None:
    """Replace everything in the store with the backup FILE, or make a store from it in a new home.

    The backup's key is AURA_BACKUP_KEY if that is set, and else the store's. The store keeps its own key.
    """
    home, is_new = options.store.parent, not options.store.exists()
    backup_key = keys.from_environment(_BACKUP_KEY)
    file.open("rb").close()  # a mistyped name is refused before the question
    if is_new and not (backup_key := backup_key or keys.from_environment() or keys.kept_key(home)):
        raise InputError(f"there is no key for {home} yet; set {_BACKUP_KEY} to the key of the backup")
    if not yes:
        replacing = (
            f"This replaces everything in {options.store} with {file}. "
            "Whatever came after the backup is lost, and whatever was erased since comes back."
        )
        ask(f"This makes a store in {home} from {file}." if is_new else replacing, question="Restore?")
    try:
        stores.restore(home, file, backup_key=backup_key)
    except WrongKeyError as error:
        raise WrongKeyError(f"{error}; set {_BACKUP_KEY} to the backup's key") from None
    if options.json:
        print_json({"restored": path_in_json(file.absolute()), "store": path_in_json(options.store)})
    else:
        from aura.cli.render import backup as render

        render.show_restored(file, options.store)


@click.group()
@global_options
def key() -> None:
    """Show or change the store's key."""


@key.command(short_help="Encrypt the store under a new key.")
@yes_option
@pass_options
def rotate(options: Options, yes: bool) -> None:
    """Encrypt the store under a new key: AURA_NEW_KEY if that is set, and else a random one.

    If the key comes from AURA_KEY, AURA_NEW_KEY is needed. If Aura keeps the key, it destroys the old one, which
    backups may need. So it asks first at a terminal, and in a script too if `aura backup` used that key and
    `aura key show` never printed it. Nothing else may have the store open.
    """
    given, new = keys.from_environment(), keys.from_environment(_NEW_KEY)
    if given and new is None:
        raise InputError(f"the key comes from {_STORE_KEY}, so set {_NEW_KEY} to the new one: 64 hex digits")
    with options.open_to_look() as engine:
        if new and new == (given or keys.kept_key(options.store.parent)):
            raise InputError(f"{_NEW_KEY} is the key that the store has now; `openssl rand -hex 32` makes a new one")
        at_terminal = sys.stdin.isatty() and sys.stderr.isatty()
        if not (given or yes) and (at_terminal or keys.is_only_key_to_a_backup(options.store.parent)):
            ask(
                "This destroys the store's present key, and no backup under it can be read afterwards.",
                f"To keep them readable, first save what this prints: {options.command('key', 'show')}",
                question="Rotate?",
            )
        engine.rotate_key(new)
    if options.json:
        print_json({"rotated": path_in_json(options.store), "key": _NEW_KEY if given else "kept"})
    else:
        from aura.cli.render import backup as render

        render.show_rotated(is_kept=not given)


@key.command(short_help="Print the key that Aura keeps, to save elsewhere.")
@pass_options
def show(options: Options) -> None:
    """Print the key that Aura keeps for this store, as 64 hex digits. Whoever has it can read the store."""
    home, given = options.store.parent, keys.from_environment()
    if not given and options.store.exists():
        try:
            options.open_to_look().close()  # which finishes a rotation that was cut short
        except StoreError as error:  # the key is still needed, to read this store's backups
            notice(f"Warning: {error}")
    if (kept := keys.kept_key(home)) is None:
        remedy = f"the key in use is {_STORE_KEY}" if given else "give another --home, or unlock the keyring"
        raise NotFoundError(f"no key that Aura keeps for {home} was found; {remedy}")
    if given and given != kept:
        notice(f"Warning: {_STORE_KEY} is set to another key, which commands use in place of this one.")
    if options.json:
        print_json({"key": kept.hex()})
    else:
        print(kept.hex(), flush=True)
    keys.note_use(home, "shown")


@click.command()
@yes_option
@pass_options
def wipe(options: Options, yes: bool) -> None:
    """Destroy the store, and its key if Aura keeps that. It needs no key. Nothing else may have the store open.

    Backups, exports and AURA_KEY are yours to destroy.
    """
    home = options.store.parent
    # A restore that was cut short may leave only its copy, and a wipe only the key.
    if not (options.store.exists() or (home / "restoring").exists() or keys.kept_key(home)):
        raise NotFoundError(f"there is no store in {home}; give another --home")
    if not yes:
        ask(f"This destroys the store in {home}, and its key if Aura keeps that.", question="Wipe for good?")
    stores.wipe(home)
    if options.json:
        print_json({"wiped": path_in_json(options.store)})
    else:
        from aura.cli.render import backup as render

        render.show_wiped(home)
    key_too = f"The key in {_STORE_KEY} and any" if _STORE_KEY in os.environ else "Any"
    notice(f"{key_too} backups and exports are yours to destroy.")
