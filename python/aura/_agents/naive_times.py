"""Gives a zone to each datetime in a tool's arguments that has none."""

import dataclasses
from copy import copy
from datetime import datetime, tzinfo
from typing import Any

from msgspec import Struct, structs


def in_zone(value: Any, zone: tzinfo) -> Any:
    """A copy, since `value` may be a parameter's default."""
    if isinstance(value, datetime):
        return value if value.tzinfo else value.replace(tzinfo=zone)
    if type(value) is dict:
        return {in_zone(key, zone): in_zone(item, zone) for key, item in value.items()}
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(in_zone(item, zone) for item in value)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(in_zone(item, zone) for item in value)
    if isinstance(value, Struct):
        value = copy(value)
        for name in value.__struct_fields__:
            structs.force_setattr(value, name, in_zone(getattr(value, name), zone))
    elif dataclasses.is_dataclass(type(value)):
        value = copy(value)
        for field in dataclasses.fields(value):
            object.__setattr__(value, field.name, in_zone(getattr(value, field.name), zone))  # it may be frozen
    return value
