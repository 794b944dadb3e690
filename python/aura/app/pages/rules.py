""" "Tell me when not to": a form's fields as a rule, whose text the engine checks."""

import re

import aura
from aura import views
from aura.app.pages.screen import Said, Visit

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def rules_of(visit: Visit) -> dict[str, str]:
    return visit.engine.rules.all()


def add(visit: Visit) -> Said:
    start, end = visit.field("from"), visit.field("until")
    if bool(start) != bool(end):
        raise aura.InputError("give both times, or neither for the whole day")
    stance, about = visit.field("stance") or "never", visit.field("about")
    # On a card, a subject takes the place of the card's kind.
    kind = visit.field("kind") or ("" if about else visit.field("own_kind"))
    parts = {
        "kind": re.sub(r"\s*,\s*", ",", kind),
        "agent": visit.field("agent"),
        "hours": start and f"{start}-{end}",
        "days": ",".join(visit.form.getlist("day")),
    }
    if spaced := next((name for name, value in parts.items() if len(value.split()) > 1), None):
        raise aura.InputError(f"the {spaced} cannot have a space in it")
    words = [f"{name}={value}" for name, value in parts.items() if value]
    if not (about or words):
        raise aura.InputError("give a subject, a kind, an agent, hours or days")
    if stance == "always" and not about:
        raise aura.InputError("say what you always want to hear about")
    rule = " ".join([stance, "about", *about.split(), *words] if about else words)
    if rule in rules_of(visit).values():
        return Said("You have that rule already.")
    name = visit.engine.rules.add(rule, now=visit.now)
    if unknown := views.unknown_names_in(visit.engine, {f"rule.{name}": rule}, now=visit.now):
        return Said(" ".join(["The rule is set.", *unknown]), visit.form.get("place", ""))
    if about and visit.engine.rules.go_by_words():
        return Said("The rule is set. It matches only its own words until you run: aura model pull minilm")
    return Said("The rule is set. Settings lists your rules.")


def remove(visit: Visit) -> Said:
    if (name := visit.field("name")) in rules_of(visit):
        visit.engine.rules.remove(name, now=visit.now)
    return Said("The rule is removed.")
