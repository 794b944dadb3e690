"""The events that an event file may hold beside signals. They steer a replay, and no agent sees them."""

import math
from collections.abc import Mapping

from aura._api.errors import InputError
from aura._api.signals import SIGNAL_TYPES, Signal
from aura._api.types import TapAction

_LONGEST_REACTION_S = 366 * 24 * 3600


class Clock(Signal, frozen=True, kw_only=True, tag="clock"):
    """Lets time run to `ts`."""


class React(Signal, frozen=True, kw_only=True, tag="react"):
    """Taps the next card that has the kind or candidate id `to`. The engine never sees it."""

    to: str
    action: TapAction
    after_s: float = 0.0

    def __post_init__(self) -> None:
        if not (math.isfinite(self.after_s) and 0 <= self.after_s <= _LONGEST_REACTION_S):
            raise InputError("`after_s` must be from 0 to a year's seconds")


EVENT_TYPES: Mapping[str, type[Signal]] = {**SIGNAL_TYPES, "clock": Clock, "react": React}
