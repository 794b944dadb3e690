"""The stored connections and senders. Nothing here opens a socket."""

import os
import re
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct, structs

from aura._agents.runner import Runner
from aura._api.errors import InputError
from aura._api.types import TapAction
from aura._client.client import Client

_Now = datetime | None

MCP_CLIENT = "mcp:"  # how the name of a sender that is an MCP client begins, as its source does
_STORED_MCP_CLIENT = "mcp."  # a stored name has no colon
_MCP_NAME_CHARS = 40
OUTAGE_KIND, OUTAGE_SOURCE = "CONNECTION_DOWN", "Aura"  # of the card that says that a connection is down


def mcp_names(client: str) -> tuple[str, str, str]:
    """An MCP client's source, the kind of its notices, and the kind of its questions."""
    plain = "-".join(re.findall(r"\w+", client.casefold()))[:_MCP_NAME_CHARS] or "assistant"
    kind = "_".join(["MCP", *re.findall("[A-Z0-9]+", plain.upper())])[: _MCP_NAME_CHARS + 4]
    return MCP_CLIENT + plain, kind, f"{kind}_ASKS"


class Config(Struct, frozen=True, kw_only=True):
    """What the person set up. `about` is what they agreed to, and `settings` has only those that were given.

    `first_cursor` is what the connector saved when it was checked.
    """

    kind: str
    address: str
    settings: dict[str, Any] = {}
    secret: str | None = None
    about: str = ""
    first_cursor: Any = None


class StoredConnection(Struct, frozen=True, kw_only=True):
    """`since_ms` tells it from an earlier one of its name."""

    name: str
    config: Config
    since_ms: int = 0
    cursor: Any = None
    down_since: datetime | None = None
    error: str | None = None


class Outgoing(Struct, frozen=True):
    """The next thing that a connection is to be sent."""

    card_id: str
    step: Literal["new", "update", "clear", "too_late"]
    version: str
    level: Literal["silent", "normal", "urgent"]
    shown_ms: int
    buttons: list[tuple[TapAction, str]]
    title: str
    body: str
    url: str | None
    source: str | None


class Sender(Struct, frozen=True):
    name: str
    since: datetime
    token_hash: str

    def may_be_urgent(self, settings: Mapping[str, Any]) -> bool:
        return bool(settings.get(f"urgent.{self.name}", not self.name.startswith(MCP_CLIENT)))


class Connections:
    """A call for a connection that has been removed or replaced raises `NotFoundError`."""

    def __init__(self, client: Client, runner: Runner) -> None:
        self._run = client.connections
        self._runner = runner

    def all(self) -> list[StoredConnection]:
        return self._run("list", list[StoredConnection], None)

    def add(self, name: str, config: Config, now: _Now = None) -> None:
        """Replaces one of the same name."""
        self._run({"add": (name, config)}, type(None), now)

    def remove(self, name: str, now: _Now = None) -> None:
        self._run({"remove": name}, type(None), now)

    def save_cursor(self, connection: StoredConnection, cursor: object, now: _Now) -> None:
        self._run({"save_cursor": (_id(connection), cursor)}, type(None), now)

    def note_outage(self, connection: StoredConnection, error: str | None, now: _Now) -> None:
        """None says that it is up."""
        self._run({"note_outage": (_id(connection), error)}, type(None), now)

    def due(
        self, connection: StoredConnection, skip: Collection[str], now: _Now, *, figures: bool, previews: bool
    ) -> tuple[Outgoing | None, int | None]:
        """What to send next, or else the time in milliseconds at which there will be something."""
        declared = {name: agent.manifest.sensitive for name, agent in self._runner.agents.items()}
        asking = {"figures": figures, "previews": previews, "declared": declared, "skip": list(skip)}
        return self._run({"due": (_id(connection), asking)}, tuple[Outgoing | None, int | None], now)

    def sent(self, connection: StoredConnection, outgoing: Outgoing, was_taken: bool, now: _Now) -> None:
        """Records a sending, and acknowledges its card."""
        sent = {"step": outgoing.step, "version": outgoing.version, "was_taken": was_taken}
        self._run({"sent": (_id(connection), outgoing.card_id, sent)}, type(None), now)

    def answer(self, connection: StoredConnection, answer: str, now: _Now) -> None:
        self._run({"answer": (_id(connection), answer)}, type(None), now)


class Senders:
    """Programs that may post, each under its own name. Only a hash of each token is kept."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def all(self) -> list[Sender]:
        stored = self._client.connections("senders", list[Sender], None)
        return [structs.replace(own, name=_swapped(own.name, _STORED_MCP_CLIENT, MCP_CLIENT)) for own in stored]

    def add(self, name: str, *, urgent: bool | None, now: _Now = None) -> str:
        """Returns its token. Without `urgent`, the source keeps the right that it has."""
        if name.startswith(_STORED_MCP_CLIENT) or name == MCP_CLIENT:
            raise InputError(f"an MCP client's name is {MCP_CLIENT}NAME, and no other begins with {_STORED_MCP_CLIENT}")
        token, stored = os.urandom(24).hex(), _swapped(name, MCP_CLIENT, _STORED_MCP_CLIENT)
        self._client.connections({"add_sender": (stored, token_hash(token))}, type(None), now)
        if urgent is not None:
            self._client.configure(f"urgent.{name}", urgent, now)
        return token

    def remove(self, name: str, now: _Now = None) -> None:
        self._client.connections({"remove_sender": _swapped(name, MCP_CLIENT, _STORED_MCP_CLIENT)}, type(None), now)


def token_hash(token: str) -> str:
    import hashlib  # it loads OpenSSL, which `import aura` need not wait for

    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _swapped(name: str, old: str, new: str) -> str:
    return new + name.removeprefix(old) if name.startswith(old) else name


def _id(connection: StoredConnection) -> dict[str, object]:
    return {"name": connection.name, "since_ms": connection.since_ms}
