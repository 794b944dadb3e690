"""The report's figures and charts."""

from datetime import timedelta
from typing import Any

from aura import views
from aura.app.pages.screen import Screen, Visit

_SPANS = {"7": "7 days", "30": "30 days", "90": "90 days", "all": "All"}
_USUAL_SPAN = "30"


def _look(visit: Visit) -> dict[str, Any]:
    span = asked if (asked := visit.query.get("days", "")) in _SPANS else _USUAL_SPAN
    days = visit.engine.review.days(now=visit.now)
    if span != "all":
        days = [day for day in days if visit.now.date() - day.date < timedelta(days=int(span))]
    return {"summary": views.summary_of(days), "span": span, "spans": _SPANS}


SCREEN = Screen("/report", "report.html", _look)
