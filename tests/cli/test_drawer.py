import json
import subprocess
import sys
from pathlib import Path

import pytest

from aura._views.drawer import drawer_of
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
    assert (drawer.why_now, drawer.kind, drawer.card_id) == ('It was prompted by "Unlock".', "BRIEF", None)


def test_ranges_join_their_facts_and_a_fact_of_two_candidates_shows_once():
    first = {"hrv": 28.456, "hrv_usual_low": 38.0, "hrv_usual_high": 52.0, "short": True, "odd_usual_low": 0.00042}
    saw = drawer_of(trace(signals=[first, {"short": True, "spent": 37000.0, "zero": None}])).saw
    assert [(seen.key, seen.value, seen.usual) for seen in saw] == [
        ("hrv", "28.46", "38 to 52"),
        ("short", "yes", ""),
        ("odd_usual_low", "0.00042", ""),
        ("spent", "37000", ""),
        ("zero", "none", ""),
    ]


@pytest.mark.parametrize(
    ("facts", "label", "amount"),
    [
        ({"rmssd_ms": 28.4}, "Heart-rate variability", "28.4 ms"),
        ({"sleep_min": 312}, "Sleep", "5 h 12 min"),
        ({"waitSeconds": 95}, "Wait", "1 min 35 s"),
        ({"uptime_s": 912_000}, "Uptime", "10 days 13 h"),
        ({"lag_s": 0.25}, "Lag", "0.25 s"),
        ({"skew_s": -3}, "Skew", "-3 s"),
        ({"loan_days": 1}, "Loan", "1 day"),
        ({"CPUUsedPct": 91.5}, "CPU used", "91.5%"),
        ({"free-bytes": 21_500_000_000}, "Free", "21.5 GB"),
        ({"oven_temp_c": 180}, "Oven temp", "180 °C"),
        ({"errors_per_min": 1200}, "Errors", "1,200 a minute"),
        ({"rain_chance": 0.35}, "Rain chance", "35%"),
        ({"price": 1299.5, "currency": "EUR"}, "Price", "1,299.50 EUR"),
        ({"due": "2026-05-09"}, "Due", "Sat 9 May 2026"),
        ({"gate_closes": "2026-05-09T18:05:00+02:00"}, "Gate closes", "Sat 9 May 2026, 18:05"),
        # These only look as if they had a unit.
        ({"port": 8080}, "Port", "8080"),
        ({"vitamin_c": 12}, "Vitamin c", "12"),
        ({"queue_min": 2, "queue_max": 9}, "Queue min", "2"),
        ({"temp_min": 4}, "Temp min", "4"),
        ({"days": 3}, "Days", "3"),
        ({"load": 3.2}, "Load", "3.2"),
        ({"sleep_min": "unknown"}, "Sleep min", "unknown"),
        ({"version": "2026-13-45"}, "Version", "2026-13-45"),
        ({"Füllstand (Tank 2)": True}, "Füllstand (Tank 2)", "yes"),
        ({"age_h": 1e308}, "Age", "1e+308 h"),
    ],
)
def test_anyones_fact_is_said_with_its_unit(facts, label, amount):
    seen = drawer_of(trace(signals=[facts])).saw[0]
    assert (seen.label, seen.amount) == (label, amount)


@pytest.mark.parametrize(
    ("name", "ends", "words"),
    [
        ("lag_ms", (20, 50), "20 to 50 ms"),
        ("used_pct", (40, 70), "40% to 70%"),
        ("sleep_min", (390, 510), "6 h 30 min to 8 h 30 min"),
        ("wait_min", (45, 120), "45 min to 2 h"),
        ("clashes", (0, 0), "0"),
    ],
)
def test_a_usual_range_has_its_unit(name, ends, words):
    facts = {name: 1, f"{name}_usual_low": ends[0], f"{name}_usual_high": ends[1]}
    assert drawer_of(trace(signals=[facts])).saw[0].usual_amount == words


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("DISK_FULL", "Disk full"),
        ("ssl.certExpiring", "SSL cert expiring"),
        ("ALERT:grafana:HighCPULoad", "High CPU load from grafana"),
        ("ALERT:nas", "Alert from nas"),
        ("MUTE_GROUP_15", "Muting a group for 15 min"),
    ],
)
def test_anyones_kind_is_said_in_words(kind, words):
    assert drawer_of(trace(), held=kind).kind_name == words


def test_the_terminal_has_raw_names_only_in_the_scores_breakdown(in_home):
    offered = in_home("--json", "offer", "DISK_FULL", "nas is full", "--priority", "low", "--source", "nas").value
    out = in_home("why", offered["trace_id"]).out
    assert "It came from nas, marked low priority." in out
    assert "To stay silent." in out
    raw = [line for line in out.splitlines() if "DISK_FULL" in line or "do_nothing" in line]
    assert raw
    assert all("value +" in line or "floor +" in line or "rules add kind=" in line for line in raw)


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
