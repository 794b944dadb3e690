"""Starts the third-party plugins' workers, all at once, and learns from them what each plugin has."""

import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from aura._agents import admission
from aura._agents.plugin import Plugin
from aura._agents.remote import Fault
from aura._agents.workers.agent import WorkerAgent
from aura._agents.workers.messages import Hello
from aura._agents.workers.process import Launch, Process, can_start
from aura._api.errors import InputError

# By module and where it is installed, since every look at a file asks for the readers.
_hooks: dict[tuple[str, str], list[str]] = {}
# A command may load the plugins several times, and should wait only once for an import that hangs.
_hung: dict[tuple[str, str], tuple[float, str]] = {}
_HUNG_FOR_S = 120.0


@contextmanager
def agents_of(plugins: Sequence[Plugin], key: bytes | None) -> Iterator[None]:
    """The workers start while the block runs. After it, each plugin has its agents, each in a worker of its own."""
    plugins = _not_hung(plugins)
    launches = [Launch.of(plugin.entry.value, key) for plugin in plugins]
    with ExitStack() as on_error:

        def start(launch: Launch) -> Process:
            on_error.callback((process := Process(launch)).end)
            return process

        firsts = [start(launch) for launch in launches]
        yield
        in_use = []
        for plugin, launch, first in zip(plugins, launches, firsts, strict=True):
            hello = _hello_of(plugin, first)
            plugin.hooks, plugin.folder = hello.hooks, Path(os.fsdecode(hello.folder)) if hello.folder else None
            for name, problem in hello.problems:
                plugin.refuse(name, problem)
            for offered in hello.agents:
                try:
                    admission.check_manifest(offered.manifest)
                except InputError as error:
                    plugin.refuse(offered.manifest.name, error)
                else:
                    in_use.append(process := start(launch) if plugin.agents else first)
                    plugin.agents.append(WorkerAgent(offered, launch, process))
            if not plugin.agents:
                first.end(wait=True)
        for process in in_use:
            with suppress(Fault):  # its first call starts it again, and reports what goes wrong
                process.hello()
        on_error.pop_all()


def find_hooks(plugins: Sequence[Plugin]) -> None:
    """Tries each import in a worker, so that the host need not import one that has only agents, or would crash it."""
    if not can_start():
        return
    unknown = _not_hung([plugin for plugin in plugins if _identity(plugin) not in _hooks])
    processes = [Process(Launch.of(plugin.entry.value, None)) for plugin in unknown]
    try:
        for plugin, process in zip(unknown, processes, strict=True):
            hello = _hello_of(plugin, process)
            for name, problem in () if hello.hooks else hello.problems:
                plugin.refuse(name, problem)
    finally:
        for process in processes:
            process.end(wait=True)
    for plugin in plugins:
        plugin.hooks = _hooks.get(_identity(plugin), [])


def _not_hung(plugins: Sequence[Plugin]) -> list[Plugin]:
    for plugin in plugins:
        until, problem = _hung.get(_identity(plugin), (-math.inf, ""))
        if time.monotonic() < until:
            plugin.refuse(None, problem)
    return [plugin for plugin in plugins if not plugin.problems]


def _hello_of(plugin: Plugin, process: Process) -> Hello:
    try:
        hello = process.hello() or Hello()
    except Fault as fault:
        if fault.status == "timed_out":
            _hung[_identity(plugin)] = (time.monotonic() + _HUNG_FOR_S, str(fault))
        return Hello(problems=[(None, str(fault))])
    if hello.hooks:
        _hooks[_identity(plugin)] = hello.hooks
    return hello


def _identity(plugin: Plugin) -> tuple[str, str]:
    return plugin.entry.value, str(plugin.entry.dist.locate_file("")) if plugin.entry.dist else ""
