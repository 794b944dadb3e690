"""Imports one plugin into this process. Each has a manager of its own, so that a broken one spoils no other."""

import sys
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any

import pluggy
from msgspec import Struct

from aura import _wire
from aura._errors import InputError
from aura._plugins.blame import type_and_place
from aura._plugins.contract import Hooks

GROUP = "aura"


class Loaded(Struct, frozen=True):
    """The hooks that a plugin has, its package's folder if it is in one, and what one hook returned."""

    hooks: list[str]
    folder: Path | None
    provided: list[Any]


def load(entry: EntryPoint, hook: str) -> Loaded:
    """Whatever goes wrong is an `InputError`."""
    manager = pluggy.PluginManager(GROUP)
    manager.add_hookspecs(Hooks)
    try:
        plugin = entry.load()
        manager.register(plugin)
        provided = [item for items in getattr(manager.hook, hook)() for item in items]
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        head = type_and_place(error)
        if " at <frozen " in head:  # Python's own importer, whose message has the place
            head = type(error).__name__
        raise InputError(_wire.text(f"{head}: {error}").removesuffix(": ")) from None
    hooks = sorted(caller.name for caller in manager.get_hookcallers(plugin) or () if caller.has_spec())
    if not hooks:
        raise InputError("it has no @aura.hookimpl function that Aura knows, such as aura_agents")
    module = sys.modules.get(entry.module)
    file = getattr(module, "__file__", None) if getattr(module, "__package__", None) else None
    return Loaded(hooks, Path(file).parent if file else None, provided)
