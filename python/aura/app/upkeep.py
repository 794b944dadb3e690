"""What runs beside the requests: the engine's timers, the outbox, the sources and the surfaces."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import NamedTuple

import aura
from aura.app.host import Host

_LOOK_EVERY_S = 1.0
_CATCH_UP_S = 20
_FIRST_RETRY_S = 1
_LAST_RETRY_S = 300
_log = logging.getLogger("aura")


class Job(NamedTuple):
    name: str
    run: Callable[[aura.ServiceHost, str | None], Awaitable[object]]
    argument: str | None = None
    catch_up: Callable[[aura.ServiceHost, str | None], Awaitable[object]] | None = None


@asynccontextmanager
async def running(host: Host, jobs: Sequence[Job]) -> AsyncIterator[None]:
    await host.sort_outbox()  # before a tick lets what expired while the server was down lapse unreported
    await asyncio.gather(*(_catch_up(host, job) for job in jobs))
    own = [_persist("The timers", partial(_keep_time, host)), _persist("The outbox", partial(_keep_watch, host))]
    services = [_persist(job.name, partial(job.run, host.for_services(), job.argument)) for job in jobs]
    tasks = [asyncio.create_task(each) for each in (*own, *services)]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def _catch_up(host: Host, job: Job) -> None:
    if job.catch_up:
        try:
            async with asyncio.timeout(_CATCH_UP_S):
                await job.catch_up(host.for_services(), job.argument)
        except TimeoutError:
            _log.warning("%s did not catch up in %d s, so Aura starts without waiting for it", job.name, _CATCH_UP_S)
        except (Exception, SystemExit) as error:
            _log.warning("%s could not catch up: %s", job.name, _cause(error))


async def _keep_time(host: Host) -> None:
    async for _ in host.engine.cards(clock=host.now):
        host.changed()


async def _keep_watch(host: Host) -> None:
    version = await host.engine.do(host.engine.sync.outside_version)
    with host.subscription() as woken:
        while True:
            before, version = version, await host.engine.do(host.engine.sync.outside_version)
            if version != before:
                host.changed_elsewhere()
            woken.clear()
            await host.sort_outbox()
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_EVERY_S):
                    await woken.wait()


async def _persist(name: str, run: Callable[[], Awaitable[object]]) -> None:
    """Starts a job again whenever it fails, ever more slowly. One that returns is done."""
    wait_s = _FIRST_RETRY_S
    while True:
        started = time.monotonic()
        try:
            await run()
        except (Exception, SystemExit) as error:
            _log.warning("%s failed, and will be tried again: %s", name, _cause(error))
        else:
            return
        wait_s = _FIRST_RETRY_S if time.monotonic() - started > _LAST_RETRY_S else min(2 * wait_s, _LAST_RETRY_S)
        await asyncio.sleep(wait_s)


def _cause(error: BaseException) -> object:
    """Another's message may quote a person's text."""
    return error if isinstance(error, aura.AuraError | OSError) else type(error).__name__
