"""Home Assistant's WebSocket API."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import count
from typing import Any

import aiohttp
import msgspec

import aura
from aura_connectors import web

_PING_S = 60
_PATIENCE_S = 60
_LARGEST_MESSAGE = 64 << 20


class RefusedError(aura.AuraError):
    """Home Assistant answered a command with an error. Its own words are left out, since they may hold a secret."""

    def __init__(self, command: str, code: str) -> None:
        is_unauthorized = code == "unauthorized"
        super().__init__(
            "the access token must be an administrator's, or Home Assistant does not tell of taps"
            if is_unauthorized
            else f"Home Assistant refused {command}: {code}"
        )
        self.code = code


class Socket:
    """For one task at a time. Events that come while it waits for a result are kept for `event`."""

    def __init__(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._socket = socket
        self._ids = count(1)
        self._events: deque[tuple[int, Any]] = deque()

    async def log_in(self, token: str) -> None:
        async with asyncio.timeout(_PATIENCE_S):
            await self._receive()
            await self._socket.send_json({"type": "auth", "access_token": token})
            if (await self._receive()).get("type") != "auth_ok":
                raise aura.LoginError("Home Assistant refused the access token")

    async def start(self, command: str, **fields: object) -> int:
        """Sends a command, and does not wait for its result."""
        await self._socket.send_json({"id": (number := next(self._ids)), "type": command, **fields})
        return number

    async def call(self, command: str, **fields: object) -> Any:
        return await self._result(command, await self.start(command, **fields))

    async def call_if_there(self, command: str, **fields: object) -> Any:
        """None if the integration that has this command is not loaded."""
        try:
            return await self.call(command, **fields)
        except RefusedError as error:
            if error.code != "unknown_command":
                raise
        return None

    async def subscribe(self, command: str, **fields: object) -> int:
        """Returns the number that its events bear."""
        await self._result(command, number := await self.start(command, **fields))
        return number

    async def unsubscribe(self, number: int) -> None:
        await self.call("unsubscribe_events", subscription=number)

    async def first_event(self, number: int) -> Any:
        async with asyncio.timeout(_PATIENCE_S):
            while not (found := next((event for event in self._events if event[0] == number), None)):
                await self._receive()
        self._events.remove(found)
        return found[1]

    async def event(self, timeout_s: float) -> tuple[int, Any] | None:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                while not self._events:
                    await self._receive()
        return self._events.popleft() if self._events else None

    async def _result(self, command: str, number: int) -> Any:
        async with asyncio.timeout(_PATIENCE_S):
            while (message := await self._receive()).get("id") != number or message.get("type") != "result":
                pass
        if not message["success"]:
            raise RefusedError(command, message["error"]["code"])
        return message["result"]

    async def _receive(self) -> dict[str, Any]:
        frame = await self._socket.receive()
        if frame.type is not aiohttp.WSMsgType.TEXT:
            raise aura.AuraError("the connection was lost")
        try:
            message = msgspec.json.decode(frame.data, type=dict[str, Any])
        except msgspec.DecodeError:
            raise aura.AuraError("the server is not Home Assistant") from None
        if message.get("type") == "event":
            self._events.append((message["id"], message["event"]))
        return message


@asynccontextmanager
async def opened(session: aiohttp.ClientSession, origin: str, token: str | None) -> AsyncIterator[Socket]:
    with web.plain_errors():
        url = f"{origin}/api/websocket"
        async with session.ws_connect(url, heartbeat=_PING_S, max_msg_size=_LARGEST_MESSAGE) as raw:
            if raw._response.history:  # aiohttp follows redirects here, and the token is for the given address only
                raise aura.AuraError("the server has moved; connect to its new address")
            if not token:  # Home Assistant would note an empty one as an attack
                raise aura.LoginError("Home Assistant needs a long-lived access token")
            socket = Socket(raw)
            await socket.log_in(token)
            yield socket
