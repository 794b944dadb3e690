"""The options and argument types that commands share, and the store that they name."""

import shlex
from collections.abc import Callable, Iterable
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any, TypeVar

import click
from msgspec import Struct

from aura._agents import disabled
from aura._api import zones
from aura._api.errors import AuraError, NotFoundError
from aura._api.signals import YEARS
from aura._api.times import as_time, parse_iso
from aura._client import native
from aura._engine.engine import Engine
from aura.cli.output import notice

_F = TypeVar("_F", bound=Callable[..., Any])


class Options(Struct):
    """The global options as given, before or after the command."""

    home: Path | None = None
    tz: str | None = None
    json: bool = False

    @property
    def store(self) -> Path:
        import platformdirs

        home = self.home or platformdirs.user_data_path("aura", appauthor=False)
        return home.absolute() / native.STORE_FILE

    def open(self, agents: Iterable[str] | None = None) -> Engine:
        engine = Engine.open(self.store.parent, tz=self.zone_for_new_store(), agents=agents)
        self.note_kept_zone(engine.tz)
        return engine

    def zone_for_new_store(self) -> str | None:
        """`--tz` gives a new store its zone, and changes no other's."""
        return None if self.store.exists() else self.tz

    def note_kept_zone(self, kept: tzinfo) -> None:
        if self.tz and not zones.keep_same_time(zones.find_zone(self.tz), kept):
            name, change = zones.name_of(kept), self.command("config", "tz", self.tz)
            notice(f"The store keeps its time zone, {name}, for its days and quiet hours. To change that: {change}")

    def open_existing(self) -> Engine:
        self._require_store()
        return self.open()

    def open_to_look(self, agents: Iterable[str] | None = ()) -> Engine:
        """Makes no store. By default it loads no agent, and with None all of them."""
        self._require_store()
        return Engine.open(self.store.parent, agents=agents)

    def chosen_zone(self) -> str | None:
        """The zone that the store was given, if there is a store."""
        if not self.store.exists():
            return None
        with self.open_to_look() as engine:
            return engine._client.chosen_zone()

    def model_settings(self) -> dict[str, Any]:
        """What a throwaway store needs to use this store's language model. Empty if there is none, or no way in."""
        try:
            with self.open_to_look() as engine:
                settings = engine.settings()
        except AuraError:
            return {}
        own = {key: value for key, value in settings.items() if key.startswith("model.") and value is not None}
        return own if "model.path" in own else {}

    def display_zone(self, engine: Engine) -> tzinfo:
        return zones.find_zone(self.tz) if self.tz else engine.tz

    def moment(self, given: datetime | None, engine: Engine) -> datetime | None:
        """A time from the command line, in the store's zone. One without an offset is read in `--tz`, if given."""
        return None if given is None else zones.in_zone(given, self.display_zone(engine)).astimezone(engine.tz)

    def command(self, *words: str) -> str:
        """A command to copy, which uses the same store."""
        return shlex.join(["aura", *(("--home", str(self.home)) if self.home else ()), *words])

    def refuse_disabled(self, agent: str) -> None:
        if agent in disabled.agents(self.store.parent):
            raise NotFoundError(f"{agent} is disabled; to use it, run: {self.command('plugins', 'enable', agent)}")

    def _require_store(self) -> None:
        if not self.store.exists():
            raise NotFoundError(
                f"there is no store in {self.store.parent}; give another --home, "
                "or make one with `aura import`, `aura offer` or `aura replay --home DIR`"
            )


def text(value: str) -> str:
    """An argument that the store can hold. Bytes that are not UTF-8 arrive as lone surrogates."""
    if any("\ud800" <= character <= "\udfff" for character in value):
        raise click.BadParameter("it is not valid Unicode text")
    return value


def time(value: str) -> datetime:
    moment = parse_iso(value)
    if moment is None or moment.year not in YEARS:
        raise click.BadParameter("use an ISO 8601 time, such as 2026-05-07T07:45 or 2026-05-07T07:45+05:30")
    return as_time(moment)


def expanded(path: str) -> Path:
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise click.BadParameter("its ~ names no known user") from None


def zoned(moment: datetime | None, zone: tzinfo) -> datetime | None:
    return None if moment is None else zones.in_zone(moment, zone)


def zoned_range(start: datetime | None, end: datetime | None, zone: tzinfo) -> tuple[datetime | None, datetime | None]:
    start, end = zoned(start, zone), zoned(end, zone)
    if start and end and end.timestamp() < start.timestamp():
        raise click.UsageError("--to is before --from")
    return start, end


def setting(value: str) -> tuple[str, str]:
    key, equals, wanted = text(value).partition("=")
    if not (key and equals):
        raise click.BadParameter("write KEY=VALUE, such as ceiling=2")
    return key, wanted


def _folder(value: str) -> Path:
    if not value:  # an unset shell variable must not mean the working folder
        raise click.BadParameter("it is empty; name a folder")
    folder = expanded(value)
    if folder.is_file():
        raise click.BadParameter(f"{value} is a file; name the folder that holds the store")
    return folder


def _zone(value: str) -> str:
    return native.zone_name(text(value))


def _keep(ctx: click.Context, parameter: click.Parameter, value: object) -> None:
    options = ctx.ensure_object(Options)
    if value:
        setattr(options, str(parameter.name), value)


def global_options(command: _F) -> _F:
    """Every group and command takes these, so they can go anywhere on the line. The last one given holds."""
    kept: dict[str, Any] = {"expose_value": False, "callback": _keep}
    decorators: Iterable[Callable[[_F], _F]] = (
        click.option("--json", is_flag=True, help="Print only JSON, one value per line.", **kept),
        click.option(
            "--tz",
            type=_zone,
            metavar="ZONE",
            help="The time zone, such as Asia/Kolkata or +05:30. A new store remembers it.",
            **kept,
        ),
        click.option(
            "--home",
            type=_folder,
            metavar="DIR",
            help="The folder that holds the store. By default, your data folder for aura.",
            **kept,
        ),
    )
    for decorate in decorators:
        command = decorate(command)
    return command


def pass_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the global options to a command, which gets them as its first argument."""
    return global_options(click.pass_obj(command))


now_option = click.option("--now", type=time, metavar="TIME", help="Use this ISO 8601 time in place of the clock.")
settings_option = click.option(
    "--set", "settings", type=setting, multiple=True, metavar="KEY=VALUE", help="A setting for this run only."
)
