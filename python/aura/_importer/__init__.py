"""Walks, sorts and merges the files that a person gives. The formats themselves are read by plugins."""

from aura._importer.export import Export, guess_zone
from aura._importer.sorting import SortedEvents
from aura._importer.together import read_together
from aura._importer.walk import Found, Skipped, find_exports

__all__ = ["Export", "Found", "Skipped", "SortedEvents", "find_exports", "guess_zone", "read_together"]
