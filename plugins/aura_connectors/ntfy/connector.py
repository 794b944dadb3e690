"""Publishes cards to a topic. Their buttons post to a second topic, so the phone need not reach Aura."""

import asyncio
import re
import secrets
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import aiohttp
import msgspec

import aura
from aura_connectors import web

_TOPIC = re.compile(r"[-_A-Za-z0-9]{1,64}")
_TAPS = "-taps"
_PRIORITIES = {"silent": 2, "normal": 3, "urgent": 5}
_QUIETEST = 1
_FOLLOWING_S, _HEALTH_EVERY_S = 3, 60
_TITLE_BYTES, _MESSAGE_BYTES, _JSON_BYTES = 1000, 4000, 8000
_LISTENING = aiohttp.ClientTimeout(connect=15, sock_read=200)  # the server sends a keepalive every 45 s


class _Line(msgspec.Struct):
    id: str
    event: str
    topic: str = ""
    message: str = ""
    sequence_id: str = ""


class Ntfy(web.WebConnector):
    name = "ntfy"
    help = "Send cards to the ntfy app, with buttons."
    example = "https://ntfy.sh"
    secret_name = "Access token, or the password of the user in the address"
    settings = {  # noqa: RUF012
        "buttons": aura.Setting(True, "Give cards buttons, which post to the topic TOPIC-taps."),
        "public_url": aura.Setting("", "The server's address as the phone knows it.", pattern=r"|https?://\S+"),
    }

    def __init__(self, connection: aura.Connection) -> None:
        super().__init__(connection)
        parts = web.split(connection.address, "https://ntfy.sh or https://ntfy.example.org/TOPIC")
        folder, _, self._topic = parts.path.rstrip("/").rpartition("/")
        if parts.query or (self._topic and not _TOPIC.fullmatch(self._topic)):
            raise aura.InputError("the address must end in a topic of up to 64 letters, digits, - and _")
        self._user = unquote(parts.username or "")
        self._server = web.origin(parts) + folder
        self._public = connection.settings["public_url"].rstrip("/") or self._server
        self._is_following = asyncio.Event()
        self._passed_on: deque[str] = deque(maxlen=200)

    def describe(self) -> str:
        topic = "the topic that you named" if self._topic else "a new topic with a random name"
        return (
            f"Cards are sent to {self._server}, on {topic}, and answers are read from there. Whoever runs that server "
            "can read them. Unless it restricts access, so can anyone who knows the topic's name."
        )

    def phone_link(self) -> str:
        return f"{self._public}/{self._topic}"

    async def check(self) -> None:
        if not self._topic:
            self._topic = f"aura-{secrets.token_hex(12)}"
            self.connection.address = f"{self.connection.address.rstrip('/')}/{self._topic}"
        # Clearing a notification that does not exist shows nothing, and needs the right to publish.
        await self._clear("check")
        if not self.connection.settings["buttons"]:
            return
        async for _ in self._lines(f"{self._taps},{self._topic}", poll="1", since="none"):
            pass
        try:
            async with self.request("POST", f"{self._server}/{self._taps}", data="check", headers={"Cache": "no"}):
                pass
        except aura.LoginError:
            raise aura.AuraError(
                "buttons carry no secret, so the server must take their posts from anyone; there, run: "
                f"ntfy access everyone {self._taps} write-only; or set buttons=false"
            ) from None

    async def run(self, host: aura.ServiceHost) -> None:
        """Follows the cards' topic too, since the server may die between passing a message on and saving it."""
        while not self.connection.settings["buttons"]:  # Aura may have no right to read
            async with self.request("GET", f"{self._server}/v1/health", headers=self._login) as reply:
                await reply.read()
            await self.connection.up()
            await asyncio.sleep(_HEALTH_EVERY_S)
        try:
            async for line in self._lines(f"{self._taps},{self._topic}", since=self.connection.cursor or "all"):
                self._is_following.set()
                if line.event == "message" and line.topic == self._topic:
                    self._passed_on.append(line.sequence_id)
                elif line.event == "message":
                    await self.connection.answer(line.message)
                    await self.connection.save(line.id)
                await self.connection.up()
        finally:
            self._is_following.clear()
        raise aura.AuraError("the server closed the connection")

    async def send(self, message: aura.Message) -> bool:
        if message.change == "clear":
            await self._clear(message.id)
            return True
        if message.change == "new" and message.is_retry:
            if await self._has(message.id):
                return True
            if message.id in self._passed_on:  # it has rung, and is sent again only for a phone that was offline
                message = msgspec.structs.replace(message, change="update")
        if self.connection.settings["buttons"] and not self._is_following.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_following.wait(), _FOLLOWING_S)
        async with self.request("POST", f"{self._server}/", data=self._json(message), headers=self._login) as reply:
            await reply.read()
        return True

    @property
    def _taps(self) -> str:
        return self._topic[: 64 - len(_TAPS)] + _TAPS

    @property
    def _login(self) -> dict[str, str]:
        return web.authorization(self._user, self.connection.secret)

    async def _clear(self, sequence_id: str) -> None:
        url = f"{self._server}/{self._topic}/{sequence_id}/clear"
        with suppress(web.NotThereError):  # servers before 2.16 cannot
            async with self.request("PUT", url, headers=self._login) as reply:
                await reply.read()

    async def _has(self, sequence_id: str) -> bool:
        """Whether an earlier try arrived. If Aura may not read the topic, it is better to ring twice than never."""
        with suppress(aura.LoginError):
            lines = [line async for line in self._lines(self._topic, poll="1", since="all")]
            return any((line.event, line.sequence_id) == ("message", sequence_id) for line in lines)
        return False

    async def _lines(self, topic: str, **query: str) -> AsyncIterator[_Line]:
        url = f"{self._server}/{topic}/json"
        async with self.request("GET", url, params=query, headers=self._login, timeout=_LISTENING) as reply:
            async for line in reply.content:
                try:
                    yield msgspec.json.decode(line, type=_Line)
                except msgspec.DecodeError:
                    raise aura.AuraError("what answers there is no ntfy server") from None

    def _json(self, message: aura.Message) -> bytes:
        """The server takes an empty message for the word "triggered", and a long one for a file."""
        button = {"action": "http", "url": f"{self._public}/{self._taps}", "clear": True}
        buttons = message.buttons if self.connection.settings["buttons"] else ()
        fields: dict[str, Any] = {
            "topic": self._topic,
            "sequence_id": message.id,
            "title": _cut(message.title, _TITLE_BYTES),
            "priority": _PRIORITIES[message.level] if message.change == "new" else _QUIETEST,
            "tags": [message.source] if message.source and message.body else [],
            "click": message.url or "",
            "actions": [button | {"label": each.label, "body": each.answer} for each in buttons],
        }
        room = _MESSAGE_BYTES
        while True:
            fields["message"] = _cut(message.body or f"From {message.source or 'Aura'}", room)
            if len(encoded := msgspec.json.encode(fields)) <= _JSON_BYTES or room < 10:
                return encoded
            room //= 2
            if room < _TITLE_BYTES:
                fields |= {"click": "", "title": _cut(message.title, room)}


def _cut(text: str, most_bytes: int) -> str:
    encoded = text.encode()
    return text if len(encoded) <= most_bytes else f"{encoded[: most_bytes - 3].decode(errors='ignore')}…"
