"""Why a candidate was held back, and how a decision ended, in plain words."""

from collections.abc import Mapping
from typing import Any

from aura._api.review import Withheld
from aura._client import native

DO_NOTHING = "do_nothing"

Trace = Mapping[str, Any]

_OUTCOMES = {
    "pending": "waiting for your answer",
    "confirmed": "you confirmed it",
    "dismissed": "you dismissed it",
    "timed_out": "no answer came in time",
    "executed_auto": "it needed no consent",
    "failed": "it failed",
}
_FAILURES = {
    "withdrawn": "it was withdrawn",
    "user_rule": "one of your rules stopped it",
    "dnd": "do-not-disturb stopped it",
    "shadow": "shadow mode stopped it",
    "expired": "it expired before it reached you",
    "delivery_failed": "it could not be delivered",
    "action_failed": "its action failed",
}


def reason_in_words(code: str | None, rule: str | None = None) -> str:
    """`rule` is the name of the person's rule that holds it, if that is known."""
    if rule and code == "user_rule":
        return f'your rule "{rule}" says not to'
    return (native.reason_in_words(code) or code.replace("_", " ")) if code else "another candidate scored higher"


def match_in_words(row: Mapping[str, Any]) -> str:
    """How a trace's candidate matched a rule's subject. Empty if it matched none."""
    if "about" not in row:
        return ""
    how = "by its words" if row["matched_by"] == "words" else f"by meaning, nearness {row['nearness']:.2f}"
    return f" ({'never' if row.get('reason_code') == 'user_rule' else 'always'} about {row['about']}: {how})"


def outcome_in_words(trace: Trace) -> str:
    """How a decision ended or, for a silence, its reason."""
    if trace["chosen"] == DO_NOTHING:
        rules = (row.get("rule") for row in trace["candidates"] if row.get("reason_code") == "user_rule")
        return reason_in_words(trace.get("reason_code", "below_threshold"), next(rules, None))
    if trace.get("shadow"):
        return "shadow mode kept it from you"
    if trace["outcome"] == "pending" and not trace["confirm_required"]:
        return "waiting to be delivered"
    return _FAILURES.get(trace.get("failure", "")) or _OUTCOMES[trace["outcome"]]


def why_withheld(row: Withheld) -> str:
    other = "shadow mode was on" if row.state == "shadowed" else "its proposer took it back"
    return reason_in_words(row.reason_code, row.rule) if row.reason_code else other
