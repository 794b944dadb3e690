"""A rule that the engine has accepted, as the sentence that a person would say."""

import re
from calendar import day_name

from aura._views.names import kind_in_words, sender_in_words

_DAYS = {day[:3].lower(): day for day in day_name}


def parts_of(rule: str) -> dict[str, str]:
    """Those written as NAME=VALUE."""
    return dict(word.split("=", 1) for word in rule.split() if "=" in word)


def rule_in_words(rule: str) -> str:
    parts = parts_of(rule)
    prose = " ".join(word for word in rule.split() if "=" not in word)
    subject = re.split(r"(?i) about ", prose, maxsplit=1)[-1]
    named = sorted(filter(None, parts.get("kind", "").split(",")), key=lambda kind: kind.endswith("*"))
    kinds = _listed([_kind(kind) for kind in named], "or") if named else ""
    stance = "Always" if prose.lower().startswith("always") else "Never"
    said = [f"{stance} tell me about {subject or kinds or 'anything'}"]
    if subject and kinds:
        said.append(f"if it is {kinds}")
    if "agent" in parts:
        said.append(f"from {sender_in_words(parts['agent'])}")
    if "hours" in parts:
        said.append(f"between {parts['hours'].replace('-', ' and ')}")
    if "days" in parts:
        said.append(f"on {_listed([_days(span) for span in parts['days'].split(',')], 'and')}")
    return ", ".join(said)


def _kind(kind: str) -> str:
    return f"any kind that begins with {kind[:-1]}" if kind.endswith("*") else f"“{kind_in_words(kind)}”"


def _days(span: str) -> str:
    return " to ".join(_DAYS.get(day[:3].lower(), day) for day in span.split("-"))


def _listed(items: list[str], last_joint: str) -> str:
    return f" {last_joint} ".join(filter(None, (", ".join(items[:-1]), items[-1])))
