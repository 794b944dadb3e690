"""Closure Budgets: the types that `Engine.session` gives."""

from aura._closure.outcome import Outcome
from aura._closure.scopes import Cycle, Grant, Loop, Scope, Turn
from aura._closure.session import Session

__all__ = ["Cycle", "Grant", "Loop", "Outcome", "Scope", "Session", "Turn"]
