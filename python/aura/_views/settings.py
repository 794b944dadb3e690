"""What each setting means and takes, as it is declared: the engine's in Rust, and the plugins' in their code."""

import re
from collections.abc import Mapping

from msgspec import Struct

from aura._api.contract import Setting
from aura._client import native

_CHOICES = re.compile(r"\w+(\|\w+)+")
_ZONE_MEANING = "The zone of the store's days, quiet hours and rules. Until it is set, the system's."


class Explained(Struct, frozen=True):
    """A part of `key` in capitals, as in `rule.NAME`, stands for any name."""

    key: str
    default: object
    values: str
    meaning: str

    def covers(self, key: str) -> bool:
        return bool(re.fullmatch(re.sub("[A-Z]+$", ".+", re.escape(self.key)), key))


def engine_settings() -> list[Explained]:
    described, defaults = native.describe_settings()
    zone = Explained("tz", None, "such as `Asia/Kolkata` or `+05:30`", _ZONE_MEANING)
    return [zone, *(Explained(default=defaults.get(own["key"]), **own) for own in described)]


def declared_settings(settings: Mapping[str, Setting], prefix: str = "") -> list[Explained]:
    return [
        Explained(prefix + name, own.default, _values(own), own.help if own.help.endswith(".") else f"{own.help}.")
        for name, own in settings.items()
    ]


def value_in_words(value: object) -> str:
    return "none" if value in (None, "") else str(value).lower() if isinstance(value, bool) else str(value)


def _values(setting: Setting) -> str:
    if isinstance(setting.default, bool):
        return "true or false"
    if isinstance(setting.default, str):
        is_choice = setting.pattern and _CHOICES.fullmatch(setting.pattern)
        return ", ".join(f"`{choice}`" for choice in str(setting.pattern).split("|")) if is_choice else "text"
    low, high = (None if bound is None else f"{bound:.15g}" for bound in (setting.low, setting.high))
    if low and high:
        return f"{low} to {high}"
    return f"{low} or more" if low else f"up to {high}" if high else "a number"
