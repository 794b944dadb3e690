"""Other programs' desktop notifications, as signals."""

import asyncio
import html
import re
import secrets
from contextlib import suppress
from datetime import datetime
from typing import Any

from dbus_fast import Message, MessageType

import aura
from aura_connectors.desktop import bus

_RULE = f"type='method_call',interface='{bus.NOTIFICATIONS}',member='Notify'"
_SIGNATURE = "susssasa{sv}i"
_MARKUP = re.compile(r"</?(?:[biu]|a|img|br|span)(?:\s[^<>]*)?/?>")
_NOT_MESSAGES = ("value", "synchronous", "x-canonical-private-synchronous")  # hints of progress bars and the volume
_ECHO_S = 1.0
_MOST_WAITING = 1000


class Notifications:
    """Watching a notification cannot stop it. So none is given a `channel`, without which no mute is offered."""

    name = "notifications"

    async def run(self, host: aura.ServiceHost, argument: str | None) -> None:
        heard: asyncio.Queue[aura.Notification] = asyncio.Queue(_MOST_WAITING)
        echoes = _Echoes()

        def hear(message: Message) -> bool:
            if message.message_type is not MessageType.METHOD_CALL:
                return False
            is_notice = message.member == "Notify" and message.signature == _SIGNATURE
            signal = _signal_of(message.body, host.now()) if is_notice else None
            if signal and not echoes.is_echo(signal, message.sender):
                with suppress(asyncio.QueueFull):
                    heard.put_nowait(signal)
            return True  # or the library would answer the call, and the bus drops a monitor that speaks

        async def pass_on() -> None:
            while True:
                signals = [await heard.get(), *(heard.get_nowait() for _ in range(heard.qsize()))]
                await host.engine.ingest(signals, now=host.now())

        async with bus.connected() as connection:
            connection.add_message_handler(hear)
            await bus.call(connection, bus.DAEMON, "Monitoring.BecomeMonitor", "asu", [_RULE], 0)
            await bus.while_connected(connection, pass_on())


class _Echoes:
    """GNOME passes each notification on to its shell, so the bus carries it twice, from two senders."""

    def __init__(self) -> None:
        self._recent: dict[tuple[str, ...], tuple[str | None, datetime]] = {}

    def is_echo(self, signal: aura.Notification, caller: str | None) -> bool:
        recent = {key: seen for key, seen in self._recent.items() if (signal.ts - seen[1]).total_seconds() < _ECHO_S}
        self._recent = recent
        first_caller, _ = recent.setdefault((signal.app, signal.sender, signal.text), (caller, signal.ts))
        return first_caller != caller


def _signal_of(arguments: list[Any], now: datetime) -> aura.Notification | None:
    app, _, _, summary, body, _, hints, _ = arguments
    if bus.OWN_HINT in hints or any(hint in hints for hint in _NOT_MESSAGES) or not (summary or body):
        return None
    app = app or (str(hints["desktop-entry"].value) if "desktop-entry" in hints else "desktop")
    text = html.unescape(_MARKUP.sub("", body))
    sender = summary if text else app
    return aura.Notification(ts=now, id=secrets.token_hex(12), app=app, sender=sender, text=text or summary)
