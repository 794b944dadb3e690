"""Starts the third-party plugins' workers, all at once, and learns from them what each plugin has."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from aura._errors import InputError
from aura._plugins import admission
from aura._plugins.discovery import Plugin
from aura._plugins.remote import Fault
from aura._plugins.workers.agent import WorkerAgent
from aura._plugins.workers.messages import Hello
from aura._plugins.workers.process import Launch, Process, can_start

# By module and where it is installed, since every look at a file asks for the readers.
_heard: dict[tuple[str, str], Hello] = {}


@contextmanager
def agents_of(plugins: Sequence[Plugin], key: bytes | None) -> Iterator[None]:
    """The workers start while the block runs. After it, each plugin has its agents, each in a worker of its own."""
    launches = [Launch.of(plugin.entry.value, key) for plugin in plugins]
    with ExitStack() as on_error:

        def start(launch: Launch) -> Process:
            on_error.callback((process := Process(launch)).end)
            return process

        firsts = [start(launch) for launch in launches]
        yield
        taken: dict[str, Process] = {}
        for plugin, launch, first in zip(plugins, launches, firsts, strict=True):
            hello = _heard[_identity(plugin)] = _hello_of(first)
            plugin.hooks, plugin.folder = hello.hooks, Path(os.fsdecode(hello.folder)) if hello.folder else None
            for name, problem in hello.problems:
                plugin.refuse(name, problem)
            for offered in hello.agents:
                try:
                    admission.check_manifest(offered.manifest, taken)
                except InputError as error:
                    plugin.refuse(offered.manifest.name, error)
                else:
                    process = taken[offered.manifest.name] = start(launch) if plugin.agents else first
                    plugin.agents.append(WorkerAgent(offered, launch, process))
            if not plugin.agents:
                first.end(wait=True)
        for process in taken.values():
            with suppress(Fault):  # its first call starts it again, and reports what goes wrong
                process.hello()
        on_error.pop_all()


def find_hooks(plugins: Sequence[Plugin]) -> None:
    """Tries each import in a worker, so that the host need not import one that has only agents, or would crash it."""
    if not can_start():
        return
    unheard = [plugin for plugin in plugins if _identity(plugin) not in _heard]
    processes = [Process(Launch.of(plugin.entry.value, None)) for plugin in unheard]
    try:
        _heard.update(zip(map(_identity, unheard), map(_hello_of, processes), strict=True))
    finally:
        for process in processes:
            process.end(wait=True)
    for plugin in plugins:
        hello = _heard[_identity(plugin)]
        plugin.hooks = hello.hooks
        for name, problem in () if hello.hooks else hello.problems:
            plugin.refuse(name, problem)


def _hello_of(process: Process) -> Hello:
    try:
        return process.hello() or Hello()
    except Fault as fault:
        return Hello(problems=[(None, str(fault))])


def _identity(plugin: Plugin) -> tuple[str, str]:
    return plugin.entry.value, str(plugin.entry.dist.locate_file("")) if plugin.entry.dist else ""
