"""The Care / Energy meter."""

from datetime import datetime
from typing import Any

from aura import views
from aura.app.pages import training
from aura.app.pages.screen import Said, Screen, Visit

_WHILE_RUNNING_S = 3  # a loop whose process dies tells nobody
_AT_REST_S = 300


def good_for_s(loops: views.Loops, now: datetime) -> float:
    """How long a page that shows the meter stays true, if no change is announced."""
    usual_s = _WHILE_RUNNING_S if loops.running else _AT_REST_S
    return min(usual_s, (loops.banner.until - now).total_seconds()) if loops.banner else usual_s


def move_to_options(visit: Visit) -> Said:
    asked = visit.engine.energy.request("move_to_options", visit.field("session") or None, now=visit.now)
    return Said("Asked. The loop moves to options at its next cycle." if asked else "That loop has already ended.")


def _look(visit: Visit) -> dict[str, Any]:
    meter = views.meter_of(visit.engine, now=visit.now)
    loops = views.Loops(tuple(reading for reading in meter.sessions if reading.running), meter.banner)
    return {"meter": meter, "loops": loops, **training.look(visit, good_for_s(loops, visit.now))}


def _eco(visit: Visit) -> Said:
    return _switch(visit, "closure.eco", "Eco")


def _decide_first(visit: Visit) -> Said:
    return _switch(visit, "closure.decide_first", "Decide-First")


def _switch(visit: Visit, key: str, name: str) -> Said:
    visit.engine.configure(key, visit.field("to"), now=visit.now)
    return Said(f"{name} is {'on' if visit.engine.settings()[key] else 'off'}.")


SCREEN = Screen(
    "/energy",
    "energy.html",
    _look,
    {"options": move_to_options, "eco": _eco, "decide": _decide_first, **training.ACTIONS},
)
