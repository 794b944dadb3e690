"""The cost of a durable, audited decision, against the least that any such commit must cost."""

import json
from datetime import timedelta
from pathlib import Path

import jsonschema
import msgspec
import pytest

import aura
from aura import _native
from workloads import KEY, START, candidate, offers

SCHEMA = Path(__file__).parent.parent / "schemas" / "trace.v1.json"


@pytest.fixture
def engine(tmp_path):
    with aura.Engine.open(tmp_path / "home", key=KEY, tz="UTC") as opened:
        yield opened


def test_offer_shown(against, engine, bare_commit):
    """Three cards a day, so each third call also resets the budget, seals a day and purges another."""
    against(offers(engine, timedelta(hours=8), 0.9, None), bare_commit, at_most=1.7)


def test_offer_silent(against, engine, bare_commit):
    """One a minute, so that 60 are held and one expires at each call."""
    against(offers(engine, timedelta(minutes=1), 0.2, "below_threshold"), bare_commit, at_most=1.7)


@pytest.mark.parametrize(
    ("hours", "value", "reason"), [(8, 0.9, None), (1, 0.2, "below_threshold")], ids=["shown", "silent"]
)
def test_offer_with_100_held(against, engine, bare_commit, hours, value, reason):
    """The hundred last for the whole run, and are weighed again at each call."""
    for number in range(100):
        fields = {"kind": f"NEWS_{number % 10}", "title": "Something small", "value": number / 400}
        engine.offer(aura.Candidate(**fields, expires=START + timedelta(days=1000)), now=START)
    against(offers(engine, timedelta(hours=hours), value, reason), bare_commit, at_most=2.5)
    assert sum(row.state == "held" for row in engine.review.why_not(now=START)) >= 100


def test_trace_validation(against, engine):
    """From a Python dict to a verdict on both sides, so Aura's time includes writing and parsing the JSON."""
    for kind in ("REVIEW_ASKED", "DISK_WARNING"):
        engine.offer(aura.Candidate(kind=kind, title="Something small", value=0.2), now=START)
    trace = engine.trace(engine.offer(candidate(), now=START).trace_id)
    checks = jsonschema.Draft202012Validator.FORMAT_CHECKER
    reference = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()), format_checker=checks)

    def validate():
        assert _native.validate_trace(msgspec.json.encode(trace)) is None

    against(validate, lambda: reference.validate(trace), at_most=0.05)
