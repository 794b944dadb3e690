"""Puts agent frameworks under a Closure Budget. Each module needs its framework installed."""
