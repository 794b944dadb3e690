"""Imports one plugin into this process. Each has a manager of its own, so that a broken one spoils no other."""

import inspect
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from aura._api import wire
from aura._api.blame import type_and_place
from aura._api.errors import InputError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    import pluggy

GROUP = "aura"
OWN_NAMES = ("aura", "readers", "services")  # the project's, and those of its plugins that have no agent
_HOOKS = "aura_agents, aura_readers, aura_connectors, aura_sources or aura_surfaces"


class Loaded(Struct, frozen=True):
    """The hooks that a plugin has, its package's folder if it is in one, and what one hook returned."""

    hooks: list[str]
    folder: Path | None
    provided: list[Any]


def load(entry: "EntryPoint", hook: str) -> Loaded:
    """Whatever goes wrong is an `InputError`."""
    import pluggy

    from aura._api.hooks import Hooks

    manager = pluggy.PluginManager(GROUP)
    manager.add_hookspecs(Hooks)
    try:
        plugin = entry.load()
        manager.register(plugin)
        answers = getattr(manager.hook, hook)()
        provided = [item for items in answers for item in items]
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        head = type_and_place(error)
        if " at <frozen " in head:  # Python's own importer, whose message has the place
            head = type(error).__name__
        raise InputError(wire.text(f"{head}: {error}").removesuffix(": ")) from None
    hooks = _known_hooks(manager.get_hookcallers(plugin) or ())
    if hook in hooks and not answers:  # pluggy drops a None
        raise InputError(f"its {hook}() returned None; return a list")
    module = sys.modules.get(entry.module)
    file = getattr(module, "__file__", None) if getattr(module, "__package__", None) else None
    return Loaded(hooks, Path(file).parent if file else None, provided)


def takes(function: Callable[..., object], count: int) -> bool:
    """Whether it can be called with that many arguments. A decorator may change them, so its own parameters count."""
    try:
        inspect.signature(function, follow_wrapped=False).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:  # one that is written in C may not say
        pass
    return True


def _known_hooks(callers: "Sequence[pluggy.HookCaller]") -> list[str]:
    """`optionalhook` marks a hook of a later release, which is no slip."""
    for caller in callers:
        if not caller.has_spec() and not all(each.optionalhook for each in caller.get_hookimpls()):
            raise InputError(f"its @aura.hookimpl {caller.name} is no hook that Aura knows; name it {_HOOKS}")
    if hooks := sorted(caller.name for caller in callers if caller.has_spec()):
        return hooks
    raise InputError("it has no @aura.hookimpl function that Aura knows, such as aura_agents")
