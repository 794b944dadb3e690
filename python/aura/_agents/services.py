"""What a source or a surface must be, before it may run."""

import inspect
from collections.abc import Callable, Container

from aura._agents import loading
from aura._api.errors import InputError

HOOKS = ("aura_sources", "aura_surfaces")


def check(service: object, taken: Container[str] = ()) -> None:
    if isinstance(service, type):
        raise InputError(f"{service.__name__} is a class; give an instance, {service.__name__}()")
    label, name, run = type(service).__name__, getattr(service, "name", None), getattr(service, "run", None)
    if not isinstance(name, str) or not name or "=" in name or name in taken:
        raise InputError(f"{label} needs a `name` that is not taken and holds no =")
    if not (callable(run) and _is_async(run) and loading.takes(run, 2)):
        raise InputError(f"{label} needs `async def run(self, host, argument)`")


def _is_async(run: Callable[..., object]) -> bool:
    """A decorator's plain wrapper may hand on the coroutine."""
    return inspect.iscoroutinefunction(run) or inspect.iscoroutinefunction(inspect.unwrap(run))
