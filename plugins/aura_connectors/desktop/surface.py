"""Cards as desktop notifications, with their buttons."""

import asyncio
import html
import re
from contextlib import suppress
from datetime import datetime
from typing import Literal

from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus

import aura
from aura_connectors.desktop import bus, desktops

_Tap = Literal["useful", "confirm", "dismiss"]
_Key = tuple[str | None, int]  # the desktop's connection, and a notification's number there
_BUTTONS: dict[_Tap, str] = {"confirm": "Confirm", "useful": "Useful", "dismiss": "Dismiss"}
_RULE = f"type='signal',sender='{bus.NOTIFICATIONS}',interface='{bus.NOTIFICATIONS}'"
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # the bus refuses a NUL, and XML the rest
_MOST_SHOWN = 200  # some desktops never say that one has closed
_CLOSING_S = 3
_LOOK_AGAIN_S = 60  # do-not-disturb can end without a signal, as when dunst gets SIGUSR2
_LEAST_GAP_S = 0.5  # between two looks, however much changes
_CLOSED_BY_PERSON = 2
_CRITICAL = Variant("y", 2)  # desktops show these during do-not-disturb, and keep them until they are closed


class Desktop:
    name = "desktop"

    async def run(self, host: aura.ServiceHost, argument: str | None) -> None:
        if not bus.address():
            return
        async with bus.connected() as connection:
            notices = _Notices(host, connection)
            connection.add_message_handler(notices.hear)
            for rule in (_RULE, *desktops.RULES):
                await bus.call(connection, bus.DAEMON, "AddMatch", "s", rule)
            works = (notices.show_cards, notices.show_held, notices.update_cards, notices.close_over, notices.take_taps)
            try:
                await bus.while_connected(connection, *(work() for work in works))
            finally:
                await notices.close_all()


class _Notices:
    def __init__(self, host: aura.ServiceHost, connection: MessageBus) -> None:
        self._host = host
        self._bus = connection
        self._shown: dict[_Key, aura.Card] = {}
        self._held: dict[str, aura.Card] = {}  # by do-not-disturb, and so not acknowledged
        self._heard: asyncio.Queue[Message] = asyncio.Queue()
        self._desktop_changed = asyncio.Event()
        self._showing = asyncio.Lock()

    async def show_cards(self) -> None:
        async for card in self._host.cards():
            if card.surface != "SILENT":
                async with self._showing:
                    await self._deliver(card)

    async def show_held(self) -> None:
        """Tries again the cards that do-not-disturb held, unless they have ended or reached the person elsewhere."""
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._desktop_changed.wait(), _LOOK_AGAIN_S)
            self._desktop_changed.clear()
            async with self._showing:
                held, self._held = self._held, {}
                for card in await self._still_owed(*held.values()) if held else ():
                    await self._deliver(held[card.id])
            await asyncio.sleep(_LEAST_GAP_S)

    async def update_cards(self) -> None:
        """Changes or closes a notification that is still there. One that the person closed does not come back."""
        async for update in self._host.updates():
            async with self._showing:
                if self._held.pop(update.card.id, None) and not update.is_over:
                    self._held[update.card.id] = update.card
                for key in self._keys_of(update.card):
                    await (self._close(key) if update.is_over else self._show(update.card, replaces=key))

    async def close_over(self) -> None:
        """Closes those that were answered elsewhere or can no longer be confirmed. GNOME ignores their timeouts."""
        async for _ in self._host.changes():
            async with self._showing:
                for record in await self._records(*self._shown.values()):
                    if not record.answer_by and (record.taps or record.card.confirm_required):
                        for key in self._keys_of(record.card):
                            await self._close(key)
            await asyncio.sleep(_LEAST_GAP_S)

    def hear(self, message: Message) -> None:
        if message.message_type is MessageType.SIGNAL:
            if message.interface == bus.NOTIFICATIONS:
                self._heard.put_nowait(message)
            else:
                self._desktop_changed.set()

    async def take_taps(self) -> None:
        while True:
            message = await self._heard.get()
            async with self._showing:  # its number may not be known yet
                pass
            if (message.member, message.signature) == ("NotificationClosed", "uu"):
                card = self._shown.pop((message.sender, message.body[0]), None)
                # Desktops give this reason after a button too.
                records = await self._records(card) if card and message.body[1] == _CLOSED_BY_PERSON else []
                if records and not records[0].taps:
                    await self._tap(card, "dismiss")
            elif (message.member, message.signature) == ("ActionInvoked", "us") and message.body[1] in _BUTTONS:
                await self._tap(self._shown.get((message.sender, message.body[0])), message.body[1])

    async def close_all(self) -> None:
        """Their buttons would do nothing. The cards stay on the page."""
        with suppress(aura.AuraError, OSError, EOFError):
            async with asyncio.timeout(_CLOSING_S):
                for key in list(self._shown) if self._bus.connected else ():
                    await self._close(key)

    async def _still_owed(self, *cards: aura.Card) -> list[aura.Card]:
        """A script acknowledges a card that it has only printed, so that is owed until it is shown or answered."""
        engine, now = self._host.engine, self._host.now()
        waiting = {card.id for card in await engine.do(engine.sync.review.outbox, now=now)}
        scripted = await self._records(*filter(self._host.only_printed, cards))
        owed = waiting | {
            own.card.id for own in scripted if own.unsettled and now < (own.answer_by or own.card.expires)
        }
        return [card for card in cards if card.id in owed]

    async def _deliver(self, card: aura.Card) -> None:
        """An urgent card goes to the desktop even if it may be hidden, since the person's own rules may let it pass."""
        desktop = await desktops.name_of(self._bus)
        is_hidden = await desktops.hides(self._bus, desktop, urgent=card.urgent)
        if (card.urgent or not is_hidden) and not self._keys_of(card):
            desktops.register(desktop)
            await self._show(card)
        if is_hidden:
            self._held[card.id] = card
        else:
            with suppress(aura.NotFoundError):  # the person may have erased it since
                await self._host.engine.ack(card.id, now=self._host.now())

    async def _show(self, card: aura.Card, replaces: _Key | None = None) -> None:
        (abilities,) = await bus.call(self._bus, bus.NOTIFICATIONS, "GetCapabilities")
        desktop = await self._desktop()
        if replaces and replaces[0] != desktop:  # the desktop has restarted, and would show it as new
            return
        taps = [tap for tap in _BUTTONS if "actions" in abilities and (tap != "confirm" or card.confirm_required)]
        # The specification keeps a summary plain, and lets a body have markup where the desktop says so.
        summary = _CONTROL.sub(" ", " ".join(card.title.split()))
        asks = card.confirm_label and f"Confirm: {card.confirm_label}"
        elsewhere = card.confirm_required and not taps and "Confirm it on Aura's page."
        body = _CONTROL.sub(" ", "\n".join(line for line in (card.body, card.url, asks, elsewhere) if line))
        hints = {bus.OWN_HINT: Variant("s", card.id), "desktop-entry": Variant("s", desktops.ENTRY)}
        hints |= {"urgency": _CRITICAL} if card.urgent else {}
        stays_ms = -1  # for as long as the desktop likes
        if answer_by := await self._answer_by(card):
            stays_ms = max(1, round((answer_by - self._host.now()).total_seconds() * 1000))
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

    async def _close(self, key: _Key) -> None:
        self._shown.pop(key, None)
        with suppress(aura.AuraError):  # the specification has an error for one that has just closed
            if key[0] == await self._desktop():  # a restarted desktop has given that number to another
                await bus.call(self._bus, bus.NOTIFICATIONS, "CloseNotification", "u", key[1])

    async def _desktop(self) -> str:
        (owner,) = await bus.call(self._bus, bus.DAEMON, "GetNameOwner", "s", bus.NOTIFICATIONS)
        return str(owner)

    def _keys_of(self, card: aura.Card) -> list[_Key]:
        return [key for key, shown in self._shown.items() if shown.id == card.id]

    async def _records(self, *cards: aura.Card) -> list[aura.CardRecord]:
        if not cards:
            return []
        engine, ids = self._host.engine, {card.id for card in cards}
        records = await engine.do(engine.sync.review.cards, since=min(card.ts for card in cards), now=self._host.now())
        return [record for record in records if record.card.id in ids]

    async def _answer_by(self, card: aura.Card) -> datetime | None:
        records = await self._records(card) if card.confirm_required else []
        return records[0].answer_by if records else None

    async def _tap(self, card: aura.Card | None, action: _Tap) -> None:
        if card:
            with suppress(aura.NotFoundError):
                await self._host.engine.tap(card.id, action, now=self._host.now())
