"""Closure Budgets: the types that `Engine.session` and `Engine.energy` give."""

from aura._closure.energy import Energy
from aura._closure.outcome import Outcome
from aura._closure.scopes import Cycle, Grant, Loop, Scope, Turn
from aura._closure.session import Session

__all__ = ["Cycle", "Energy", "Grant", "Loop", "Outcome", "Scope", "Session", "Turn"]
