"""A running connection: its cursor, its taps and its outages."""

import asyncio
import logging
from datetime import timedelta
from typing import Literal

import aura
from aura.app.host import Host
from aura.connections import OUTAGE_KIND, OUTAGE_SOURCE, StoredConnection, TrialConnection, cause_of

Side = Literal["listening", "sending"]

_TOLD_WITHIN = timedelta(days=1)
_LONGEST_ANSWER = 200
_LONGEST_CAUSE = 300
_log = logging.getLogger("aura")


class LiveConnection(TrialConnection):
    """It is down while either side is. `ups` counts the times that its connector has said that it is up."""

    def __init__(self, host: Host, stored: StoredConnection, connector: type[aura.Connector]) -> None:
        super().__init__(stored, connector)
        self.stored = stored
        self.ups = 0
        self._host = host
        self._store = host.engine.sync.connections
        self._causes: dict[Side, str] = {}
        self._noted, self._down_since = stored.error, stored.down_since
        self._noting = asyncio.Lock()
        self._alarm: asyncio.Task[None] | None = None

    async def save(self, cursor: object) -> None:
        await self._host.engine.do(self._store.save_cursor, self.stored, cursor, self._host.now())
        self.cursor = cursor

    async def up(self) -> None:
        self.ups += 1
        await self.note("listening", None)

    async def answer(self, answer: str) -> None:
        if isinstance(answer, str) and answer.isascii() and len(answer) <= _LONGEST_ANSWER:
            await self._host.engine.do(self._store.answer, self.stored, answer.strip(), self._host.now())
            self._host.changed()

    async def note(self, side: Side, error: BaseException | None) -> None:
        """Records how one side fares, if that changes the whole."""
        if error:
            cause = cause_of(error)
            self._causes[side] = (cause.replace(self.secret, "***") if self.secret else cause)[:_LONGEST_CAUSE]
        else:
            self._causes.pop(side, None)
        async with self._noting:
            engine, now, latest = self._host.engine, self._host.now(), next(iter(self._causes.values()), None)
            if latest != self._noted:
                await engine.do(self._store.note_outage, self.stored, latest, now)
                _log.warning("The connection %s is %s", self.name, f"down: {latest}" if latest else "up again")
                self._noted, self._down_since = latest, (self._down_since or now) if latest else None
                self._host.changed()
                if not latest:
                    self.stop()
                    await resolve_outage(self._host, self.name)
            if latest and not self._alarm:
                self._alarm = asyncio.create_task(self._tell_if_it_lasts())

    def stop(self) -> None:
        if self._alarm:
            self._alarm.cancel()
            self._alarm = None

    async def _tell_if_it_lasts(self) -> None:
        """The wait starts again with the server, which may be up before the network is. The id makes it one card."""
        await asyncio.sleep(self.settings["down_after_s"])
        now = self._host.now()
        since = self._down_since or now
        candidate = aura.Candidate(
            id=f"{_topic(self.name)} {int(since.timestamp())}",
            kind=OUTAGE_KIND,
            title=f"The connection {self.name} is down",
            body=f"Since {since:%a %H:%M}: {self._noted}. Aura keeps trying.",
            priority="high",
            source=OUTAGE_SOURCE,
            topic=_topic(self.name),
            group="connections",
            expires=now + _TOLD_WITHIN,
        )
        try:
            await self._host.engine.offer(candidate, now=now)
        except aura.StoreError:
            self._alarm = None


async def resolve_outage(host: Host, name: str) -> None:
    await host.engine.resolve(_topic(name), source=OUTAGE_SOURCE, now=host.now())


def _topic(name: str) -> str:
    return f"connection {name}"
