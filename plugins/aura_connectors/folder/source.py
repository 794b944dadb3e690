"""Imports the exports, calendars and mail that appear or change under a path."""

import asyncio
import time
from contextlib import aclosing
from pathlib import Path

import watchfiles

import aura
from aura_connectors.folder.stamps import Record, stamps_under

_SETTLE_S = 1.5
_RESCAN_S = 3600  # a network drive tells of no change, and the system drops notices when there are too many
_STEP_MS = 400
_QUIET_MS = 2000


class Folder:
    """A file is read once it has stood still for a moment, and again whenever it changes."""

    name = "folder"

    async def run(self, host: aura.ServiceHost, argument: str | None) -> None:
        if not argument:
            raise aura.InputError("it needs a path, as in --watch PATH")
        root = Path(argument).expanduser().resolve()
        record = await asyncio.to_thread(Record, host.home)
        while True:
            await _follow(host, root, record)


async def _follow(host: aura.ServiceHost, root: Path, record: Record) -> None:
    """Returns when it is time to look through everything again."""
    if not root.exists():
        raise aura.InputError(f"there is no {root}")
    # A program replaces a file by moving another onto it, which only a watch on its folder can see.
    notices = watchfiles.awatch(
        root if root.is_dir() else root.parent,
        watch_filter=lambda _, path: Path(path).is_relative_to(root),
        recursive=root.is_dir(),
        step=_STEP_MS,
        rust_timeout=_QUIET_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    changed, ends_at = {root}, time.monotonic() + _RESCAN_S
    waiting: dict[Path, tuple[str, float]] = {}  # each file's stamp, and since when it has had it
    async with aclosing(notices):
        async for notice in notices:  # the first comes once the watch is set, so no file slips between
            changed |= {Path(path) for _, path in notice}
            if changed or waiting:
                stamps = await asyncio.to_thread(stamps_under, changed | waiting.keys(), root, host.home, host.now())
                waiting = await _import_settled(host, root, stamps, waiting, record)
            if not root.exists() or time.monotonic() > ends_at:
                return
            changed = set()


async def _import_settled(
    host: aura.ServiceHost, root: Path, stamps: dict[Path, str], before: dict[Path, tuple[str, float]], record: Record
) -> dict[Path, tuple[str, float]]:
    """Returns the files that may still be being written."""
    now = time.monotonic()
    unread = {path: stamp for path, stamp in stamps.items() if stamp not in record}
    waiting = {
        path: before[path] if path in before and before[path][0] == stamp else (stamp, now)
        for path, stamp in unread.items()
    }
    settled = sorted(path for path, (_, since) in waiting.items() if now - since >= _SETTLE_S)
    if settled:
        await host.engine.import_files(settled, host.read_options, now=host.now())
        # One that has moved or changed meanwhile may not have been read.
        after = await asyncio.to_thread(stamps_under, settled, root, host.home, host.now())
        await asyncio.to_thread(record.add, [unread[path] for path in settled if after.get(path) == unread[path]])
        host.changed()
    return {path: waiting[path] for path in waiting.keys() - set(settled)}
