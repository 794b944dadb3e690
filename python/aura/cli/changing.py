"""Changes a setting, and warns if it names something that Aura has never met."""

from collections.abc import Mapping
from datetime import datetime

from aura._engine.engine import Engine
from aura._views.unknown_names import unknown_names_in
from aura.cli.output import notice


def change(engine: Engine, key: str, value: object, now: datetime | None = None) -> None:
    is_removal = value is None and key in engine.settings()  # which is how a slip is mended
    engine.configure(key, value, now=now)
    if not is_removal:
        tell_of_unknown_names(engine, {key: value}, now)


def tell_of_unknown_names(engine: Engine, settings: Mapping[str, object], now: datetime | None = None) -> None:
    for sentence in unknown_names_in(engine, settings, now=now):
        notice(sentence)
