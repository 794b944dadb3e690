"""The cost of a durable, audited decision, against the least that any such commit must cost."""

import hashlib
import json
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import jsonschema
import msgspec
import pytest
import sqlcipher3

import aura
from aura import _native

KEY = bytes(range(32))
START = datetime(2026, 5, 7, tzinfo=UTC)
SCHEMA = Path(__file__).parent.parent / "schemas" / "trace.v1.json"


def candidate(value=0.9):
    facts = {"branch": "main", "failures": aura.Fact(7, usual=(0, 1), phrase="7 tests fail"), "minutes": 12.5}
    return aura.Candidate(kind="BUILD_FAILED", title="main is red", body="Since 09:12.", value=value, facts=facts)


@pytest.fixture
def bare_commit(tmp_path):
    """One SQLCipher transaction: a 1.5 KB trace, two audit rows and one setting."""
    db = sqlcipher3.connect(str(tmp_path / "bare.sqlite"), isolation_level=None)
    db.executescript(f"""
        PRAGMA key = "x'{KEY.hex()}'"; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
        CREATE TABLE traces (trace_id TEXT PRIMARY KEY, ts INTEGER, payload_json TEXT, outcome TEXT);
        CREATE TABLE audit_log (seq INTEGER PRIMARY KEY, ts INTEGER, op TEXT, hash_chain TEXT);
        CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT);
        INSERT INTO settings VALUES ('budget', '');
    """)
    serials, payload, chain = count(), "x" * 1500, hashlib.sha256().hexdigest()

    def commit():
        serial = next(serials)
        db.execute("BEGIN IMMEDIATE")
        db.execute("INSERT INTO traces VALUES (?, ?, ?, 'executed_auto')", (f"tr_{serial:012}", serial, payload))
        db.execute("INSERT INTO audit_log VALUES (NULL, ?1, 'trace', ?2), (NULL, ?1, 'spend', ?2)", (serial, chain))
        db.execute("UPDATE settings SET value = ? WHERE key = 'budget'", (str(serial),))
        db.execute("COMMIT")

    yield commit
    db.close()


@pytest.fixture
def engine(tmp_path):
    with aura.Engine.open(tmp_path / "home", key=KEY, tz="UTC") as opened:
        yield opened


def offers(engine, step, value, reason_code):
    """A call to time, which checks that it took the intended path, and the arguments of each round."""
    times = (START + step * serial for serial in count(1))

    def offer(idea, now):
        decision = engine.offer(idea, now=now)
        assert (decision.reason_code, decision.card is None) == (reason_code, reason_code is not None)

    return {"subject": offer, "prepare": lambda: (candidate(value), next(times))}


def test_offer_shown(against, engine, bare_commit):
    """Three cards a day, so each third call also resets the budget."""
    against(**offers(engine, timedelta(hours=8), 0.9, None), baseline=bare_commit, at_most=2.5)


def test_offer_silent(against, engine, bare_commit):
    """One a minute, so that 60 are held and one expires at each call."""
    against(**offers(engine, timedelta(minutes=1), 0.2, "below_threshold"), baseline=bare_commit, at_most=2.5)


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
