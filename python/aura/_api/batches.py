"""Checks what a host hands to `ingest`: one signal or many, as objects or in their JSON form."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import tzinfo
from itertools import islice
from typing import Any

from aura._api import limits
from aura._api.errors import InputError
from aura._api.signals import SIGNAL_TYPES, Signal, localised, parse_signal

RawSignal = Signal | Mapping[str, Any]


class Checked(list[Signal]):
    """Signals that `parse_signal` has already passed."""


def parse_batch(batch: RawSignal | Iterable[RawSignal], zone: tzinfo) -> tuple[dict[int, Signal], list[str]]:
    """The good signals by their place in the batch, and a complaint about each bad one."""
    if isinstance(batch, Checked):
        return {place: localised(signal, zone) for place, signal in enumerate(batch)}, []
    if isinstance(batch, (Signal, Mapping, str, bytes)) or not isinstance(batch, Iterable):
        return {0: localised(parse_signal(batch, zone, SIGNAL_TYPES), zone)}, []
    raws = list(islice(batch, limits.BATCH_SIGNALS + 1))
    if len(raws) > limits.BATCH_SIGNALS:
        raise InputError(f"a batch holds at most {limits.BATCH_SIGNALS:,} signals; send them in parts")
    signals: dict[int, Signal] = {}
    complaints = []
    for place, raw in enumerate(raws):
        try:
            signals[place] = localised(parse_signal(raw, zone, SIGNAL_TYPES), zone)
        except InputError as error:
            complaints.append(f"signal {place}: {error}")
    return signals, complaints


def complaint(complaints: Sequence[str], taken: int) -> InputError:
    more = f"; and {len(complaints) - 3} more" if len(complaints) > 3 else ""
    return InputError(f"{'; '.join(complaints[:3])}{more} (the other {taken} were taken)")
