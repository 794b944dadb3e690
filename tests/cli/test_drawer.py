import json
import subprocess
import sys
from pathlib import Path

import pytest

from aura._views.drawer import Seen, drawer_of
from aura._views.reasons import reason_in_words

SCHEMA = json.loads((Path(__file__).parents[2] / "schemas" / "trace.v1.json").read_text("utf-8"))
CARDS = [{"card_id": "cd_first", "kinds": ["BRIEF"]}, {"card_id": "cd_second", "kinds": ["ALERT"]}]


def trace(**fields):
    """Only what the schema requires."""
    return {
        "trace_id": "tr_000000000001",
        "ts": "2026-05-07T09:00:00+05:30",
        "trigger": {"source": "unlock", "value": {}},
        "signals": [],
        "candidates": [{"kind": "do_nothing", "score": 0.3}, {"kind": "BRIEF", "score": 0.8}],
        "chosen": "BRIEF",
        "rationale": "You have a quiz.",
        "confirm_required": False,
        "outcome": "executed_auto",
    } | fields


def test_a_trace_with_only_its_required_fields_has_a_ranked_drawer():
    drawer = drawer_of(trace())
    assert [(row.kind, row.won) for row in drawer.considered] == [("BRIEF", True), ("do_nothing", False)]
    assert (drawer.why_now, drawer.kind, drawer.card_id) == ("unlock", "BRIEF", None)


def test_ranges_join_their_facts_and_a_fact_of_two_candidates_shows_once():
    first = {"hrv": 28.456, "hrv_usual_low": 38.0, "hrv_usual_high": 52.0, "short": True, "odd_usual_low": 0.00042}
    assert drawer_of(trace(signals=[first, {"short": True, "spent": 37000.0, "zero": None}])).saw == (
        Seen("hrv", "28.46", "38 to 52"),
        Seen("short", "yes", ""),
        Seen("odd_usual_low", "0.00042", ""),
        Seen("spent", "37000", ""),
        Seen("zero", "none", ""),
    )


def test_the_drawer_is_the_same_whoever_wrote_the_rationale():
    assert drawer_of(trace(rationale_source="llm")) == drawer_of(trace(rationale_source="template"))


@pytest.mark.parametrize(
    ("fields", "card", "applying"),
    [
        ({"cards": CARDS}, None, ["dismiss", "edit", "rule"]),
        (
            {"cards": CARDS, "confirm_required": True, "outcome": "pending"},
            None,
            ["confirm", "dismiss", "edit", "rule"],
        ),
        ({"cards": CARDS, "confirm_required": True, "outcome": "timed_out"}, None, ["dismiss", "edit", "rule"]),
        ({"cards": CARDS, "outcome": "dismissed"}, None, ["edit", "rule"]),
        ({"cards": CARDS, "outcome": "dismissed"}, "cd_second", ["dismiss", "edit", "rule"]),
        ({"chosen": "do_nothing"}, None, ["edit", "rule"]),
        ({"chosen": "do_nothing", "candidates": []}, None, ["edit"]),
    ],
)
def test_all_four_choices_are_listed_and_only_some_apply(fields, card, applying):
    choices = drawer_of(trace(**fields), card).choices
    assert [choice.label for choice in choices] == ["Confirm", "Dismiss", "Edit", "Tell me when not to"]
    assert [choice.name for choice in choices if choice.applies] == applying


@pytest.mark.parametrize(
    ("own", "said", "can_dismiss"),
    [
        ({}, "waiting to be delivered", True),
        ({"outcome": "executed_auto", "tap_lat_ms": 900}, "it needed no consent", True),
        ({"outcome": "dismissed", "tap_lat_ms": 900}, "you dismissed it", False),
        ({"outcome": "failed", "failure": "user_rule"}, "one of your rules stopped it", False),
    ],
)
def test_a_card_that_shares_a_trace_has_its_own_outcome(own, said, can_dismiss):
    shared = trace(cards=[CARDS[0], CARDS[1] | own], confirm_required=True, outcome="failed", failure="action_failed")
    second = drawer_of(shared, "cd_second")
    assert (second.outcome, second.choices[0].applies, second.choices[1].applies) == (said, False, can_dismiss)
    assert drawer_of(shared, "cd_first").outcome == "its action failed"


@pytest.mark.parametrize("failure", SCHEMA["properties"]["failure"]["enum"])
def test_every_failure_has_words_of_its_own(failure):
    assert drawer_of(trace(outcome="failed", failure=failure)).outcome != drawer_of(trace(outcome="failed")).outcome


def test_what_was_left_out_is_said():
    agents = [{"name": "comms", "status": "ok"}, {"name": "finance", "status": "timed_out"}]
    omitted, agent = drawer_of(trace(agents=agents, candidates_omitted=4)).left_out
    assert "4 more" in omitted
    assert agent == "The finance agent timed out and was left out."


@pytest.mark.parametrize("code", SCHEMA["$defs"]["reason_code"]["enum"])
def test_every_reason_has_words_of_its_own(code):
    assert reason_in_words(code) != code.replace("_", " ")


def test_the_view_model_imports_no_terminal_library():
    check = "import sys, aura._views.drawer; sys.exit(bool({'rich', 'click'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
