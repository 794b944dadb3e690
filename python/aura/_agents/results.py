"""What `observe` and `execute` may return. The engine uses none of it, so what looks meant for it is refused."""

from collections.abc import Mapping, ValuesView
from types import AsyncGeneratorType, CoroutineType, GeneratorType

from aura._api.context import Stage
from aura._api.errors import InputError
from aura._api.types import Candidate

_LAZY = (GeneratorType, AsyncGeneratorType, CoroutineType, map, filter)
_HOLDERS = (list, tuple, set, frozenset, Mapping, ValuesView)


def check(stage: Stage, result: object) -> None:
    if result is False and stage == "execute":
        raise InputError("execute() returned False, so its action has failed; return None when it succeeds")
    if isinstance(result, _LAZY):
        if isinstance(result, CoroutineType):
            result.close()  # or Python warns that it was never awaited
        raise InputError(f"{stage}() returned a {type(result).__name__}, which is never run; do the work in {stage}()")
    if _holds_candidate(result):
        raise InputError(f"{stage}() returned a candidate; save what it needs, and return it from propose()")


def _holds_candidate(result: object) -> bool:
    left, seen = [result], dict[int, object]()
    while left:
        if isinstance(value := left.pop(), Candidate):
            return True
        if isinstance(value, _HOLDERS) and id(value) not in seen:
            seen[id(value)] = value
            left += value.values() if isinstance(value, Mapping) else value
    return False
