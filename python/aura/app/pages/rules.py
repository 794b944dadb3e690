""" "Tell me when not to": a form's fields as a rule, whose text the engine checks."""

import re
from itertools import count

import aura
from aura.app.pages.screen import Said, Visit

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_PREFIX = "rule."


def rules_of(visit: Visit) -> dict[str, str]:
    return {key.removeprefix(_PREFIX): rule for key, rule in visit.engine.settings().items() if key.startswith(_PREFIX)}


def add(visit: Visit) -> Said:
    start, end = visit.field("from"), visit.field("until")
    if bool(start) != bool(end):
        raise aura.InputError("give both times, or neither for the whole day")
    parts = {
        "kind": re.sub(r"\s*,\s*", ",", visit.field("kind")),
        "agent": visit.field("agent"),
        "hours": start and f"{start}-{end}",
        "days": ",".join(visit.form.getlist("day")),
    }
    if spaced := next((name for name, value in parts.items() if len(value.split()) > 1), None):
        raise aura.InputError(f"the {spaced} cannot have a space in it")
    rule = " ".join(f"{name}={value}" for name, value in parts.items() if value)
    if not rule:
        raise aura.InputError("give a kind, an agent, hours or days")
    known = rules_of(visit)
    if rule in known.values():
        return Said("You have that rule already.")
    stem = re.sub(r"[^a-z0-9]+", "-", (parts["kind"] or parts["agent"]).lower()).strip("-")[:40] or "quiet"
    name = next(name for n in count(1) if (name := stem if n == 1 else f"{stem}-{n}") not in known)
    visit.engine.configure(_PREFIX + name, rule, now=visit.now)
    return Said("The rule is set. Settings lists your rules.")


def remove(visit: Visit) -> Said:
    visit.engine.configure(_PREFIX + visit.field("name"), None, now=visit.now)
    return Said("The rule is removed.")
