"""Holds schemas/event.v1.json and the parser to each other."""

import json
from datetime import UTC
from pathlib import Path

import msgspec
import pytest
from jsonschema import Draft202012Validator

import aura
from aura._api.replay_events import EVENT_TYPES
from aura._api.signals import parse_signal
from support import flow

SCHEMA = json.loads((Path(__file__).parents[2] / "schemas" / "event.v1.json").read_text("utf-8"))
VALIDATOR = Draft202012Validator(SCHEMA)
TIME = "2026-05-07T09:00:00+05:30"
DAY = "2026-05-07"
EXAMPLES = {
    "notification": {"app": "a", "sender": "s", "text": "t"},
    "email": {"sender": "s", "subject": "s", "text": "t"},
    "sms": {"sender": "s", "text": "t"},
    "calendar": {"id": "e", "title": "t", "start": TIME},
    "health": {"metric": "steps", "value": 1},
    "usage": {"metric": "dismiss_rate", "value": 1},
    "device": {"event": "lock"},
    "transaction": {"amount": "1.50", "currency": "INR", "direction": "debit"},
    "custom": {"name": "n", "data": {}},
    "candidate": {"kind": "K", "title": "t", "value": 0.5},
    "resolve": {"topic": "t"},
    "clock": {},
    "react": {"to": "K", "action": "useful"},
}
PROBES = [
    *(None, True, [], {}, -1, 0, 0.5, 2, 10080, 10081, 31622400, 31622401),
    *("", " ", "word", "two words", "do_nothing", "12.50", "-12.50", "NaN"),
    *("x" * length for length in (64, 65, 1000, 1001, 10000, 10001)),
    *(TIME, "2026-05-07T09:00", "2026-05-07 09:00:00.250z", "2026-13-07T09:00", "07/05/2026 09:00"),
]


def parses(event):
    try:
        parse_signal(event, UTC, EVENT_TYPES)
    except aura.InputError:
        return False
    return True


def test_the_schema_is_valid_and_has_every_type():
    Draft202012Validator.check_schema(SCHEMA)
    assert SCHEMA["properties"]["type"]["enum"] == list(EVENT_TYPES) == list(EXAMPLES)
    assert not VALIDATOR.is_valid({"type": "fax", "ts": TIME})


@pytest.mark.parametrize("name", EVENT_TYPES)
def test_both_have_the_same_fields_and_choices(name):
    described = SCHEMA["$defs"][name].get("properties", {})
    fields = msgspec.inspect.type_info(EVENT_TYPES[name]).fields
    assert {"ts", "id", *described} == {field.name for field in fields}
    choices = {field.name: set(field.type.values) for field in fields if hasattr(field.type, "values")}
    assert {field: set(rule["enum"]) for field, rule in described.items() if "enum" in rule} == choices


@pytest.mark.parametrize("name", EVENT_TYPES)
def test_both_accept_and_refuse_the_same(name):
    example = {"type": name, "ts": TIME, **EXAMPLES[name]}
    assert parses(example)
    trials = [{key: value for key, value in example.items() if key != missing} for missing in example]
    trials += [{**example, field: probe} for field in (*EVENT_TYPES[name].__struct_fields__, "x") for probe in PROBES]
    assert [trial for trial in trials if VALIDATOR.is_valid(trial) != parses(trial)] == []


@pytest.mark.parametrize(("start", "end", "is_valid"), [(DAY, DAY, True), (DAY, TIME, False), (TIME, DAY, False)])
def test_all_day_events(start, end, is_valid):
    event = {"type": "calendar", "ts": TIME, **EXAMPLES["calendar"], "start": start, "end": end}
    assert VALIDATOR.is_valid(event) == parses(event) == is_valid


@pytest.mark.parametrize("name", ["morning-brief", "quiet-group-chat", "spend-mirror"])
def test_the_reference_flows_are_valid(name):
    assert [event for event in flow(name) if not VALIDATOR.is_valid(event)] == []
