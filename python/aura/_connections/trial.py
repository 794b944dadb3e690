"""A stored connection, as `aura.Connection` shows it to its connector."""

import ssl
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from aura._agents import settings as declared
from aura._agents.discovery import find_connectors
from aura._api.connectors import Connector
from aura._api.contract import Setting
from aura._api.errors import InputError
from aura._engine.connections import StoredConnection

SETTINGS_FOR_ALL = {
    "ca_file": Setting("", "A PEM file of the authorities to trust, in place of the system's."),
    "down_after_s": Setting(600, "Seconds for which it may be down before a card says so.", low=1, high=7 * 86400),
}
SETTINGS_FOR_SENDING = {
    "figures": Setting(False, "Send cards about health and money in full."),
    "previews": Setting(True, "Send who wrote a message, and its subject or first line."),
}


def connector_type(kind: str, home: Path) -> type[Connector]:
    installed = find_connectors(home)
    if kind not in installed:
        raise InputError(f"no connector named {kind!r} is installed; there are: {', '.join(installed)}")
    return installed[kind]


def shows_cards(connector: type[Connector]) -> bool:
    return connector.send is not Connector.send


def settings_of(connector: type[Connector]) -> Mapping[str, Setting]:
    return {**connector.settings, **(SETTINGS_FOR_SENDING if shows_cards(connector) else {}), **SETTINGS_FOR_ALL}


class TrialConnection:
    """For a check. What its connector saves or hears is not committed."""

    def __init__(self, stored: StoredConnection, connector: type[Connector]) -> None:
        self.name = stored.name
        self.address = stored.config.address
        self.secret = stored.config.secret
        self.cursor: Any = stored.config.first_cursor if stored.cursor is None else stored.cursor
        given = stored.config.settings
        self.settings: dict[str, Any] = {
            name: declared.kept(spec, given.get(name)) for name, spec in settings_of(connector).items()
        }

    @cached_property
    def tls(self) -> ssl.SSLContext:
        try:
            return ssl.create_default_context(cafile=self.settings["ca_file"] or None)
        except OSError:
            raise InputError(f"ca_file {self.settings['ca_file']} is no readable PEM file") from None

    async def save(self, cursor: object) -> None:
        self.cursor = cursor

    async def up(self) -> None:
        pass

    async def answer(self, answer: str) -> None:
        pass
