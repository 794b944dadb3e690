"""The settings that agents declare. The engine's own are checked in Rust."""

import math
import re
from collections.abc import Mapping
from typing import Any

import msgspec

from aura._errors import InputError
from aura._plugins.contract import Manifest, Setting

_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def of_agent(manifest: Manifest, stored: Mapping[str, Any]) -> dict[str, Any]:
    return {name: stored.get(f"{manifest.name}.{name}", spec.default) for name, spec in manifest.settings.items()}


def checked(key: str, spec: Setting, value: object) -> object:
    """`value` as the setting's type. Text is converted, since that is how the command line gives it."""
    shape = type(spec.default)
    try:
        converted = msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError:
        raise InputError(f"{key} must be {_TYPE_NAMES[shape]}") from None
    low = -math.inf if spec.low is None else spec.low
    high = math.inf if spec.high is None else spec.high
    if isinstance(converted, int | float) and not low <= converted <= high:
        raise InputError(f"{key} must be from {low:g} to {high:g}")
    if isinstance(converted, str) and spec.pattern and not re.fullmatch(spec.pattern, converted):
        raise InputError(f"{key} is not in the right form. {spec.help}")
    return converted


def check_declared(key: str, spec: Setting) -> None:
    try:
        re.compile(spec.pattern or "")
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"the pattern of {key} is not a regex: {error}") from None
