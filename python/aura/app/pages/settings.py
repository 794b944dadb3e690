"""Settings: the budget, snooze, quiet hours, urgent cards, rules, what was learned, retention and the audit log."""

from datetime import UTC, datetime, time, timedelta
from typing import Any

import aura
from aura import views
from aura.app.pages import rules
from aura.app.pages.screen import Said, Screen, Visit, sentence

_ROOTS = 30
_RETENTION = "retention."
_URGENT = "urgent."
_MORNING = time(7)
_SNOOZE_HOURS = ("1", "4", "24")
_RETAINED = {
    "conversations": "Messages",
    "events": "Calendar events",
    "transactions": "Payments",
    "traces": "Decisions",
    "counters": "Daily figures",
}


def _look(visit: Visit) -> dict[str, Any]:
    engine = visit.engine
    settings = engine.settings()
    return {
        "dots": views.dots_of(engine.budget(now=visit.now)),
        "settings": settings,
        "rules": {name: views.rule_in_words(rule) for name, rule in rules.rules_of(visit).items()},
        "snoozes": [
            (kind, "Everything" if kind == "*" else views.kind_in_words(kind), views.day_and_time(end))
            for kind, end in views.snoozes_of(settings, visit.now, engine.tz).items()
        ],
        "rights": _rights(engine, settings),
        "learned": _learned(visit),
        "days": rules.DAYS,
        "retention": [
            (key, _RETAINED.get(name, name.capitalize()), str(period))
            for key, period in settings.items()
            if (name := key.removeprefix(_RETENTION)) != key
        ],
        "roots": engine.audit.roots(now=visit.now)[-_ROOTS:][::-1],
    }


def _rights(engine: aura.Engine, settings: dict[str, Any]) -> dict[str, bool]:
    """Whether each sender may be urgent, and each other source of which the person has said so."""
    chosen = {key.removeprefix(_URGENT): may for key, may in settings.items() if key.startswith(_URGENT)}
    return dict(sorted((chosen | {own.name: own.may_be_urgent(settings) for own in engine.senders.all()}).items()))


def _learned(visit: Visit) -> list[views.Learned] | str:
    """Or the cause, since an agent that fails to list its lessons must not take the settings with it."""
    try:
        return views.learned_of(visit.engine.learning.lessons(now=visit.now))
    except aura.AgentError as error:
        return sentence(error)


def _snooze(visit: Visit) -> Said:
    if (length := visit.field("hours")) in _SNOOZE_HOURS:
        end = (visit.now.astimezone(UTC) + timedelta(hours=int(length))).astimezone(visit.engine.tz)
    elif length == "morning":
        day = visit.now.date() + timedelta(days=visit.now.time() >= _MORNING)
        end = datetime.combine(day, _MORNING, visit.engine.tz)
    else:
        raise aura.InputError("choose how long to snooze")
    visit.engine.snooze(end.replace(microsecond=0), now=visit.now)
    return Said(f"Snoozed until {views.day_and_time(end)}.")


def _wake(visit: Visit) -> Said:
    kind = visit.field("kind")
    visit.engine.snooze(None, kind=None if kind == "*" else kind, now=visit.now)
    return Said("The snooze has ended.")


def _forget(visit: Visit) -> Said:
    for kind in visit.form.getlist("kind"):
        visit.engine.learning.reset(kind, agent=visit.form.get("agent", ""), now=visit.now)
    return Said("Aura has forgotten that.")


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


def _right(visit: Visit) -> Said:
    key = _URGENT + visit.form.get("source", "")
    visit.engine.configure(key, visit.field("to"), now=visit.now)
    return Said("It may be urgent." if visit.engine.settings().get(key) else "Its cards now wait their turn.")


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
        "right": _right,
        "snooze": _snooze,
        "wake": _wake,
        "forget": _forget,
        "rule": rules.add,
        "unrule": rules.remove,
        "retention": _retention,
        "verify": _verify,
    },
)
