"""From the paths that a person gives to events in time order. The formats themselves are in `aura.readers`."""

from aura._exports.export import Export, guess_zone
from aura._exports.sorting import SortedEvents
from aura._exports.together import read_together
from aura._exports.walk import Found, Skipped, find_exports

__all__ = ["Export", "Found", "Skipped", "SortedEvents", "find_exports", "guess_zone", "read_together"]
