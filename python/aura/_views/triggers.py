""" "Why now", as sentences."""

from collections.abc import Mapping
from typing import Any

from aura._views.facts import fact_in_words
from aura._views.names import DIGEST_KIND, HOST, capitalized, phrase_of, sender_in_words, words_of
from aura._views.words import length_of_time

_PRIORITIES = {"low": "low priority", "high": "high priority", "urgent": "urgent"}
# The built-in agents' triggers whose names alone would not do.
_TRIGGERS = {
    "comms_burst": "A chat became very busy",
    "comms_burst_ended": "A busy chat went quiet",
    "early_afternoon": "It was early afternoon",
    "event_alarm": "An event's reminder came due",
    "finance_anomaly": "Your spending was unusual",
    "finance_large_debit": "A payment was unusually large",
    "finance_projection": "Aura checked your balance",
    "free_afternoon_gap": "You had a free gap in the afternoon",
    "message_received": "A message came",
    "morning_timer": "Your day was about to start",
    "mute_ended": "The mute ended",
    "phone_unlock": "You unlocked your phone",
    "sustained_load": "You had been under strain for a while",
    "time_to_leave": "It is time to leave",
    "woke_up": "You woke up",
}


def trigger_in_words(trigger: Mapping[str, Any], candidate: Mapping[str, Any]) -> str:
    """`candidate` is the trace's row that the trigger belongs to."""
    details = dict(trigger["value"])
    held_s = details.pop("held_s") if type(details.get("held_s")) is int else 0
    agent, waited = candidate.get("agent", ""), f" It had waited {length_of_time(held_s)}." if held_s >= 60 else ""
    if trigger["source"] == agent and details.keys() <= {"kind"}:  # the engine's stand-in, where none was given
        return arrival_in_words(candidate) + waited
    words = words_of(source := trigger["source"])
    cause = _TRIGGERS.get(source) or (f'It was prompted by "{phrase_of(words)}"' if words else source)
    if isinstance(details.get("time"), str):
        cause += f" at {details.pop('time')}"
    worded = (fact_in_words(name, details, agent) for name in details)
    listed = [f"{label}: {write(value)}." for (label, write), value in zip(worded, details.values(), strict=True)]
    return " ".join([cause if cause.endswith((".", "!", "?")) else f"{cause}.", *listed]) + waited


def arrival_in_words(candidate: Mapping[str, Any]) -> str:
    if candidate["kind"] == DIGEST_KIND:
        return "It was time for your digest."
    agent, source = candidate.get("agent", HOST), candidate.get("source")
    sender = "one of your apps" if agent == HOST and not source else sender_in_words(agent, source)
    came = f"It came from {sender}" if agent == HOST else f"{capitalized(sender)} suggested it"
    priority = _PRIORITIES.get(candidate.get("priority", ""))
    return f"{came}, marked {priority}." if priority else f"{came}."
