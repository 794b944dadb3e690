"""What a host may hand over to be called."""

from collections.abc import Callable
from inspect import iscoroutinefunction
from typing import TypeVar

from aura._errors import InputError

_F = TypeVar("_F", bound=Callable[..., object])


def synchronous(callback: _F, name: str) -> _F:
    """Calling a coroutine function runs none of it, so a card would pass for shown and an action for done."""
    if not callable(callback) or iscoroutinefunction(callback):
        raise InputError(f"`{name}` must be a plain function; for async ones, use aura.aio.AsyncEngine")
    return callback
