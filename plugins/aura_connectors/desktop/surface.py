"""Cards as desktop notifications, with their buttons."""

import asyncio
import html
import re
from contextlib import suppress
from typing import Literal

from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus

import aura
from aura_connectors.desktop import bus

_Tap = Literal["useful", "confirm", "dismiss"]
_BUTTONS: dict[_Tap, str] = {"confirm": "Confirm", "useful": "Useful", "dismiss": "Dismiss"}
_RULE = f"type='signal',sender='{bus.NOTIFICATIONS}',interface='{bus.NOTIFICATIONS}'"
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # the bus refuses a NUL, and XML the rest
_MOST_SHOWN = 200  # some desktops never say that one has closed
_CLOSING_S = 3
_CRITICAL = Variant("y", 2)  # desktops show these during do-not-disturb, and keep them until they are closed


class Desktop:
    name = "desktop"

    async def run(self, host: aura.ServiceHost, argument: str | None) -> None:
        if not bus.address():
            return
        async with bus.connected() as connection:
            notices = _Notices(host, connection)
            connection.add_message_handler(notices.hear)
            await bus.call(connection, bus.DAEMON, "AddMatch", "s", _RULE)
            try:
                await bus.while_connected(connection, notices.show_cards(), notices.update_cards(), notices.take_taps())
            finally:
                await notices.close_all()


class _Notices:
    def __init__(self, host: aura.ServiceHost, connection: MessageBus) -> None:
        self._host = host
        self._bus = connection
        self._shown: dict[tuple[str | None, int], aura.Card] = {}  # by the desktop's connection, and its number there
        self._heard: asyncio.Queue[Message] = asyncio.Queue()
        self._showing = asyncio.Lock()

    async def show_cards(self) -> None:
        async for card in self._host.cards():
            if card.surface != "SILENT":
                async with self._showing:
                    await self._show(card)

    async def update_cards(self) -> None:
        """Changes or closes a notification that is still there. One that the person closed does not come back."""
        async for update in self._host.updates():
            async with self._showing:
                for key in [key for key, card in self._shown.items() if card.id == update.card.id]:
                    if update.is_over:
                        del self._shown[key]
                        await bus.call(self._bus, bus.NOTIFICATIONS, "CloseNotification", "u", key[1])
                    else:
                        await self._show(update.card, replaces=key)

    def hear(self, message: Message) -> None:
        if message.message_type is MessageType.SIGNAL and message.interface == bus.NOTIFICATIONS:
            self._heard.put_nowait(message)

    async def take_taps(self) -> None:
        while True:
            message = await self._heard.get()
            async with self._showing:  # its number may not be known yet
                pass
            if (message.member, message.signature) == ("NotificationClosed", "uu"):
                self._shown.pop((message.sender, message.body[0]), None)
            elif (message.member, message.signature) == ("ActionInvoked", "us") and message.body[1] in _BUTTONS:
                await self._tap(self._shown.get((message.sender, message.body[0])), message.body[1])

    async def close_all(self) -> None:
        """Their buttons would do nothing. The cards stay on the page."""
        with suppress(aura.AuraError, OSError, EOFError):
            async with asyncio.timeout(_CLOSING_S):
                for _, number in self._shown if self._bus.connected else ():
                    await bus.call(self._bus, bus.NOTIFICATIONS, "CloseNotification", "u", number)

    async def _show(self, card: aura.Card, replaces: tuple[str | None, int] | None = None) -> None:
        (abilities,) = await bus.call(self._bus, bus.NOTIFICATIONS, "GetCapabilities")
        (desktop,) = await bus.call(self._bus, bus.DAEMON, "GetNameOwner", "s", bus.NOTIFICATIONS)
        if replaces and replaces[0] != desktop:  # the desktop has restarted, and would show it as new
            return
        taps = [tap for tap in _BUTTONS if "actions" in abilities and (tap != "confirm" or card.confirm_required)]
        # The specification keeps a summary plain, and lets a body have markup where the desktop says so.
        summary = _CONTROL.sub(" ", " ".join(card.title.split()))
        asks = card.confirm_label and f"Confirm: {card.confirm_label}"
        elsewhere = card.confirm_required and not taps and "Confirm it on Aura's page."
        body = _CONTROL.sub(" ", "\n".join(line for line in (card.body, card.url, asks, elsewhere) if line))
        hints = {bus.OWN_HINT: Variant("s", card.id)} | ({"urgency": _CRITICAL} if card.urgent else {})
        stays_ms = -1  # for as long as the desktop likes
        if card.confirm_required:
            for record in await self._host.engine.do(self._host.engine.sync.review.cards, since=card.ts):
                if record.card.id == card.id and record.answer_by:
                    stays_ms = max(1, round((record.answer_by - self._host.now()).total_seconds() * 1000))
        (number,) = await bus.call(
            self._bus,
            bus.NOTIFICATIONS,
            "Notify",
            "susssasa{sv}i",
            *("Aura", replaces[1] if replaces else 0, "", summary),
            html.escape(body, quote=False) if "body-markup" in abilities else body,
            [word for tap in taps for word in (tap, _BUTTONS[tap])],
            hints | ({"suppress-sound": Variant("b", True)} if replaces else {}),
            stays_ms,
        )
        self._shown[desktop, number] = card
        if len(self._shown) > _MOST_SHOWN:
            del self._shown[next(iter(self._shown))]
        with suppress(aura.NotFoundError):  # the person may have erased it since
            await self._host.engine.ack(card.id, now=self._host.now())

    async def _tap(self, card: aura.Card | None, action: _Tap) -> None:
        if card:
            with suppress(aura.NotFoundError):
                await self._host.engine.tap(card.id, action, now=self._host.now())
