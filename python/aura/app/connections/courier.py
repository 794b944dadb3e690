"""Hands a connector each card, update and end that the engine says is due."""

import asyncio
import time
from contextlib import suppress

import aura
from aura.app.connections.live import LiveConnection
from aura.app.host import Host
from aura.app.retries import wait
from aura.connections import Outgoing

_SEND_S = 60
_FIRST_RETRY_S = 0.5
_LAST_RETRY_S = 30.0  # a card is short-lived
_LAST_CHECK_S = 120.0
_BETWEEN_LOOKS_S = 0.25  # a storm changes its card with every post


class Courier:
    def __init__(self, host: Host, connection: LiveConnection, connector: aura.Connector) -> None:
        self._host = host
        self._connection = connection
        self._connector = connector
        self._store = host.engine.sync.connections
        self._started_ms = host.now().timestamp() * 1000  # an earlier process may have sent what is older
        self._tried: set[str] = set()
        self._failed: set[str] = set()  # left out until the next retry
        self._retry_s = _FIRST_RETRY_S
        self._retry_at = 0.0
        self._ahead: list[Outgoing | None] | None = None
        self._is_down = False  # and a check can say when it is up

    async def run(self) -> None:
        self._host.before_new_card.add(self._look_ahead)
        try:
            with self._host.subscription() as changed, self._host.subscription(to_new_cards=True) as new_card:
                while True:
                    changed.clear()
                    new_card.clear()
                    await self._step(changed, new_card)
        finally:
            self._host.before_new_card.discard(self._look_ahead)

    async def _step(self, changed: asyncio.Event, new_card: asyncio.Event) -> None:
        """Sends one thing, or waits until there may be one."""
        if time.monotonic() >= self._retry_at:
            self._failed.clear()
        outgoing, due_ms = await self._host.engine.look(self._due)
        if not outgoing:
            if self._is_down and not self._failed and time.monotonic() >= self._retry_at:
                await self._check()
            waits_s = [due_ms / 1000 - self._host.now().timestamp()] if due_ms else []
            waits_s += [self._retry_at - time.monotonic()] if self._failed or self._is_down else []
            self._ahead = ahead = list[Outgoing | None]()
            await wait(changed, min(waits_s, default=None))
            if changed.is_set():
                await wait(new_card, _BETWEEN_LOOKS_S)
            self._ahead, outgoing = None, next(iter(ahead), None)
        if outgoing:
            await self._send(outgoing)

    def _due(self) -> tuple[Outgoing | None, int | None]:
        stored, settings, skip = self._connection.stored, self._connection.settings, tuple(self._failed)
        return self._store.due(
            stored, skip, self._host.now(), figures=settings["figures"], previews=settings["previews"]
        )

    def _look_ahead(self) -> None:
        """Spares a new card two changes of thread. What it finds counts only within the wait in which it began."""
        if (ahead := self._ahead) is not None and not ahead:
            with suppress(aura.AuraError):
                ahead.append(self._due()[0])

    async def _send(self, outgoing: Outgoing) -> None:
        card_id = outgoing.card_id
        message = _message(outgoing, is_retry=card_id in self._tried or outgoing.shown_ms < self._started_ms)
        self._tried.add(card_id)
        try:
            async with asyncio.timeout(_SEND_S):
                was_taken = await self._connector.send(message) is not False
        except Exception as error:
            if not self._failed:
                self._back_off(_LAST_RETRY_S)
            self._failed.add(card_id)
            self._is_down = type(self._connector).check is not aura.Connector.check
            await self._connection.note("sending", error)
            return
        await self._host.engine.do(self._store.sent, self._connection.stored, outgoing, was_taken, self._host.now())
        self._tried.discard(card_id)
        if was_taken and outgoing.step == "new":
            self._host.note_sent(card_id)
        self._host.changed()
        if was_taken:
            await self._note_up()

    async def _check(self) -> None:
        """Finds the end of an outage when no card is left to try."""
        try:
            async with asyncio.timeout(_SEND_S):
                await self._connector.check()
        except Exception:
            self._back_off(_LAST_CHECK_S)
        else:
            await self._note_up()

    def _back_off(self, longest_s: float) -> None:
        self._retry_at = time.monotonic() + min(self._retry_s, longest_s)
        self._retry_s = min(2 * self._retry_s, longest_s)

    async def _note_up(self) -> None:
        self._retry_s, self._is_down = _FIRST_RETRY_S, False
        await self._connection.note("sending", None)


def _message(outgoing: Outgoing, *, is_retry: bool) -> aura.Message:
    return aura.Message(
        id=f"{outgoing.card_id}-late" if outgoing.step == "too_late" else outgoing.card_id,
        change="new" if outgoing.step == "too_late" else outgoing.step,
        level=outgoing.level,
        title=outgoing.title,
        body=outgoing.body,
        url=outgoing.url,
        source=outgoing.source,
        buttons=tuple(aura.Button(tap.capitalize(), answer) for tap, answer in outgoing.buttons),
        is_retry=is_retry,
    )
