"""The cost of a durable, audited decision, against the least that any such commit must cost."""

import json
from pathlib import Path

import jsonschema
import msgspec
import pytest

import aura
from aura import _native
from bare_commit import bare_commits
from workloads import KEY, START, candidate, each_minute, offers, thrice_a_day

SCHEMA = Path(__file__).parent.parent / "schemas" / "trace.v1.json"


@pytest.fixture
def engine(tmp_path):
    with aura.Engine.open(tmp_path / "home", key=KEY, tz="UTC") as opened:
        yield opened


@pytest.mark.parametrize(
    ("pace", "value", "reason"),
    [(thrice_a_day, 0.9, None), (each_minute, 0.2, "below_threshold")],
    ids=["shown", "silent"],
)
def test_offer(against, engine, tmp_path, pace, value, reason):
    """Shown, each third call also starts a new day. Silent, 60 are held and one expires at each call."""
    with bare_commits(tmp_path) as bare_commit:
        against(offers(engine, pace, value, reason), bare_commit, at_most=2.5)


def test_trace_validation(against, engine):
    """From a Python dict to a verdict on both sides, so Aura's time includes writing and parsing the JSON."""
    for kind in ("REVIEW_ASKED", "DISK_WARNING"):
        engine.offer(aura.Candidate(kind=kind, title=f"A small {kind}", value=0.2), now=START)
    trace = engine.trace(engine.offer(candidate(), now=START).trace_id)
    checks = jsonschema.Draft202012Validator.FORMAT_CHECKER
    reference = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()), format_checker=checks)

    def validate():
        assert _native.validate_trace(msgspec.json.encode(trace)) is None

    against(validate, lambda: reference.validate(trace), at_most=0.05)
