"""Closure Budgets: the types that `Engine.session` gives."""

from aura._api.closure import Outcome
from aura._engine.closure.scopes import Cycle, Grant, Loop, Scope, Turn
from aura._engine.closure.session import Session

__all__ = ["Cycle", "Grant", "Loop", "Outcome", "Scope", "Session", "Turn"]
