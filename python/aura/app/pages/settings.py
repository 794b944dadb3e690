"""Settings: the budget, quiet hours, rules, retention and the audit log."""

from typing import Any

from aura import views
from aura.app.pages import rules
from aura.app.pages.screen import Said, Screen, Visit, sentence

_ROOTS = 30
_RETENTION = "retention."
_URGENT = "urgent."


def _look(visit: Visit) -> dict[str, Any]:
    engine = visit.engine
    settings = engine.settings()
    return {
        "dots": views.dots_of(engine.budget(now=visit.now)),
        "settings": settings,
        "rules": rules.rules_of(visit),
        "rights": {key.removeprefix(_URGENT): may for key, may in settings.items() if key.startswith(_URGENT)},
        "days": rules.DAYS,
        "retention": {key: str(period) for key, period in settings.items() if key.startswith(_RETENTION)},
        "roots": engine.audit.roots(now=visit.now)[-_ROOTS:][::-1],
    }


def _ceiling(visit: Visit) -> Said:
    visit.engine.configure("ceiling", visit.field("ceiling"), now=visit.now)
    return Said(f"Each day now starts with {visit.engine.settings()['ceiling']}.")


def _quiet_hours(visit: Visit) -> Said:
    visit.engine.configure("quiet_hours", visit.field("hours") or None, now=visit.now)
    return Said("Quiet hours are set." if visit.engine.settings()["quiet_hours"] else "Quiet hours are off.")


def _digest(visit: Visit) -> Said:
    visit.engine.configure("digest_at", visit.field("times") or "off", now=visit.now)
    return Said("The digest is off." if visit.engine.settings()["digest_at"] == "off" else "The times are saved.")


def _urgent_per_day(visit: Visit) -> Said:
    visit.engine.configure("urgent_per_day", visit.field("count") or None, now=visit.now)
    return Said("The limit is saved." if visit.engine.settings()["urgent_per_day"] else "Nothing is urgent now.")


def _forget_right(visit: Visit) -> Said:
    visit.engine.configure(_URGENT + visit.form.get("source", ""), None, now=visit.now)
    return Said("It is back to its default.")


def _retention(visit: Visit) -> Said:
    for key, period in visit.engine.settings().items():
        if key.startswith(_RETENTION) and visit.field(key) not in ("", str(period)):
            visit.engine.configure(key, visit.field(key), now=visit.now)
    return Said("Retention is saved.")


def _verify(visit: Visit) -> Said:
    checkpoint = "\n".join(visit.field("checkpoint").splitlines())  # a browser sends CRLF
    found = visit.engine.audit.verify(f"{checkpoint}\n" if checkpoint else None)
    if not found.ok:
        return Said(f"The audit failed. {sentence(found.problem)}", "verify", is_error=True)
    if checkpoint:
        reach = f"The checkpoint holds; rows after it: {found.uncovered:,}."
    else:
        reach = "Only a checkpoint kept elsewhere can show that it was not cut short or rolled back."
    return Said(f"The log is intact (rows: {found.rows:,}, traces: {found.traces:,}). {reach}", "verify")


SCREEN = Screen(
    "/settings",
    "settings.html",
    _look,
    {
        "ceiling": _ceiling,
        "quiet": _quiet_hours,
        "digest": _digest,
        "urgent": _urgent_per_day,
        "forget-right": _forget_right,
        "rule": rules.add,
        "unrule": rules.remove,
        "retention": _retention,
        "verify": _verify,
    },
)
