"""What runs beside the requests: the engine's timers, the outbox, the connections, the sources and the surfaces."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import NamedTuple

import aura
from aura.app.connections.supervisor import Supervisor
from aura.app.host import Host
from aura.app.retries import cancel, catch_up, persist, wait

_LOOK_EVERY_S = 1.0
_SORT_AFTER_S = 0.01  # the phone goes first, and a storm changes its card with every post


class Job(NamedTuple):
    name: str
    run: Callable[[aura.ServiceHost, str | None], Awaitable[object]]
    argument: str | None = None
    catch_up: Callable[[aura.ServiceHost, str | None], Awaitable[object]] | None = None


@asynccontextmanager
async def running(host: Host, jobs: Sequence[Job], *, only_phones: bool = False) -> AsyncIterator[None]:
    """With `only_phones`, it leaves out the connections that show no cards."""
    connections = Supervisor(host, only_phones=only_phones)
    tasks: list[asyncio.Task[None]] = []
    try:
        version = await host.engine.look(host.engine.sync.outside_version)
        await host.sort_outbox()  # before a tick lets what expired while the server was down lapse unreported
        services = host.for_services()
        early = (catch_up(job.name, partial(job.catch_up, services, job.argument)) for job in jobs if job.catch_up)
        await asyncio.gather(connections.start(), *early)
        own = (
            persist("The timers", partial(_keep_time, host)),
            persist("The outbox", partial(_keep_watch, host, version)),
            persist("The connections", connections.run),
        )
        others = (persist(job.name, partial(job.run, services, job.argument)) for job in jobs)
        tasks += map(asyncio.create_task, (*own, *others))
        yield
    finally:
        await cancel(*tasks)
        await connections.stop()


async def _keep_time(host: Host) -> None:
    async for _ in host.engine.cards(clock=host.now):
        host.changed()


async def _keep_watch(host: Host, version: int) -> None:
    with host.subscription() as woken:
        woken.set()  # for what happened while the connections started
        while True:
            before, version = version, await host.engine.look(host.engine.sync.outside_version)
            if version != before:
                host.changed_elsewhere()
            at_rest = not woken.is_set()
            woken.clear()
            await host.sort_outbox(at_rest=at_rest)
            await wait(woken, _LOOK_EVERY_S)
            if woken.is_set():
                await asyncio.sleep(_SORT_AFTER_S)
