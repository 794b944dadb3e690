"""What a host may hand over to be called."""

from collections.abc import Callable
from inspect import isasyncgenfunction, iscoroutinefunction, isgeneratorfunction
from types import CoroutineType
from typing import TypeVar

from aura._api.errors import InputError

_T = TypeVar("_T")


def check_callable(callback: object, name: str) -> None:
    """Calling a generator function runs none of it, so a card would pass for shown and an action for done."""
    if not callable(callback) or isgeneratorfunction(callback) or isasyncgenfunction(callback):
        raise InputError(f"`{name}` must be a plain function, and one that does not yield")


def synchronous(callback: Callable[[_T], object], name: str) -> Callable[[_T], object]:
    """Calling a coroutine function runs none of it either."""
    check_callable(callback, name)
    refusal = f"`{name}` must be a plain function; for async ones, use aura.aio.AsyncEngine"
    if iscoroutinefunction(callback):
        raise InputError(refusal)

    def call(argument: _T) -> object:
        result = callback(argument)
        if isinstance(result, CoroutineType):  # as from a lambda around an async function
            result.close()
            raise InputError(refusal)
        return result

    return call
