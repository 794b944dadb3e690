"""From a request's body to events and other values."""

import json
import re
from datetime import datetime, tzinfo
from typing import Any, NoReturn, TypeVar

import msgspec

import aura
from aura import readers

_T = TypeVar("_T")
_SPACE = re.compile(r"\s*")


def events_in(body: bytes, zone: tzinfo, now: datetime) -> tuple[list[Any], list[aura.Unreadable]]:
    """Aura's own events, and what a phone's payload holds. The body is one value, an array, or JSON Lines."""
    records: list[Any] = []
    for value in _values(body):
        for item in value if isinstance(value, list) else [value]:
            posted = readers.read_posted(item, aura.ReadOptions(tz=zone), now)
            records += [item] if posted is None else posted
    events = [record for record in records if not isinstance(record, aura.Unreadable)]
    return events, [record for record in records if isinstance(record, aura.Unreadable)]


def object_in(body: bytes, shape: type[_T]) -> _T:
    value, *more = _values(body)
    if more:
        raise aura.InputError("the body must be one JSON object")
    try:
        return msgspec.convert(value, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise aura.InputError(f"bad body: {error}") from None


def _values(body: bytes) -> list[Any]:
    """Python's decoder, since phones send raw line breaks and halves of emoji, which msgspec refuses."""
    values = []
    try:
        text, at = body.decode("utf-8-sig"), 0
        while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            value, at = _decoder.raw_decode(text, at)
            values.append(value)
    except UnicodeDecodeError:
        raise aura.InputError("the body is not UTF-8 text") from None
    except json.JSONDecodeError as error:
        raise aura.InputError(f"the body is not valid JSON at line {error.lineno}, column {error.colno}") from None
    except aura.InputError:
        raise
    except (RecursionError, ValueError):
        raise aura.InputError("the body is nested too deeply, or a number in it is too long") from None
    if not values:
        raise aura.InputError("the body is empty; send JSON")
    return values


def _refuse_constant(name: str) -> NoReturn:
    raise aura.InputError(f"{name} is not allowed; use a finite number")


_decoder = json.JSONDecoder(parse_constant=_refuse_constant, strict=False)
