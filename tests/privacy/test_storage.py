"""Where each field may be kept: nowhere, or inside the encrypted store only."""

import shutil

import msgspec
import pytest

import aura
from aura._api.signals import SIGNAL_TYPES, _Name
from privacy import pages
from privacy.markers import candidate, fields_in, signals
from support import at, query

KEPT = {
    *("notification.id", "email.id"),  # a card gives the ids of the messages that it is about
    *("notification.app", "notification.channel", "calendar.id", "calendar.title", "calendar.location"),
    *("calendar.series", "sms.merchant", "transaction.payee", "care.reason"),
    *("candidate.id", "candidate.kind", "candidate.title", "candidate.body", "candidate.group", "candidate.source"),
    *("candidate.topic", "candidate.url", "candidate.tags"),
}
TIDIED = {"transaction.currency", "transaction.account_last4"}  # kept, though perhaps cut to size
FILLED_BY_ERASING = {"audit_base", "erased_traces", "counters", "tombstones", "erased_spans", "erased_senders"}
# See models/test_search.py and test_personal.py. An example is stored only if the person keeps it.
FILLED_BY_A_MODEL = {"embeddings", "examples", "adapters", "trainings"}
TEXT_TYPES = (str, _Name, str | None, tuple[str, ...])
LOOSE_TEXT = ("data", "tags", "source", "links", "json_ld")  # their types say more than that
OFFERS = ("offer.", "held.", "scheduled.", "invalid.")


def test_every_free_text_field_has_a_marker():
    def text_fields(shape):
        fields = msgspec.structs.fields(shape)
        return {field.name for field in fields if field.type in TEXT_TYPES or field.name in LOOSE_TEXT}

    marked = {event["type"]: {name for name, value in event.items() if fields_in(value)} for event in signals()}
    assert marked == {kind: text_fields(shape) for kind, shape in SIGNAL_TYPES.items()}
    offer = msgspec.structs.asdict(candidate("offer"))
    assert {name for name in offer if not fields_in(offer[name])} == {
        "value",
        "priority",
        "surface",
        "expires",
        "deliver_at",
        "drew_on",
    }


def test_the_tables_hold_what_may_be_kept_and_no_body_subject_sender_thread_or_note(life):
    names = [name for (name,) in query(life.home, "SELECT name FROM sqlite_master WHERE type = 'table'")]
    tables = {name: query(life.home, f"SELECT * FROM {name}") for name in names}
    assert {name for name, rows in tables.items() if not rows} <= FILLED_BY_ERASING | FILLED_BY_A_MODEL
    found = fields_in(tables)
    assert {field for field in found if not field.startswith(OFFERS)} - TIDIED == KEPT
    stored = {field for field in fields_in(candidate("offer")) if not field.startswith("private.")}
    assert found >= stored | {"offer.correction", "invalid.list"}


def test_no_page_ever_held_more_than_the_tables_may(life):
    found = fields_in(life.pages_while_open + pages.decrypted(life.home))
    assert {field for field in found if not field.startswith(OFFERS)} - TIDIED == KEPT


def test_no_file_shows_anything_without_the_key(life):
    written = {"home/memory.sqlite", "home/memory.sqlite-wal", "home/errors/quarantine_traces.jsonl", "backup.sqlite"}
    assert all(life.files_while_open[name] for name in written)
    for files in (life.files_while_open, pages.files(life.home.parent)):
        assert {name: found for name, data in files.items() if (found := fields_in(name.encode() + data))} == {}


def test_the_log_shows_nothing(life):
    assert any("not redacted" in line for line in life.log)
    assert fields_in(life.log) == set()


@pytest.mark.parametrize("table", ["audit_log", "audit_roots"])
def test_audit_rows_show_nothing(life, table):
    rows = query(life.home, f"SELECT * FROM {table}")
    assert rows
    assert fields_in(rows) == set()


def test_a_setting_that_names_a_kind_leaves_no_text_in_the_audit_log(engine, home):
    kind = candidate("offer").kind
    engine.configure("rule.evenings", f"kind={kind} hours=20:00-23:00", now=at())
    assert fields_in(query(home, "SELECT * FROM settings")) == {"offer.kind"}
    assert fields_in(query(home, "SELECT * FROM audit_log")) == set()


def test_proofs_and_checkpoints_show_nothing_unless_the_trace_is_asked_for(life, home):
    shutil.copytree(life.home, home)
    now = at(days=3)
    with aura.Engine.open(home, agents=[]) as engine:
        audit, ids = engine.audit, [trace["trace_id"] for trace in life.exports["raw"]]
        checkpoint = audit.checkpoint()
        proofs = [audit.prove(trace_id, now=now) for trace_id in ids] + [audit.prove_consistency(checkpoint)]
        assert all(map(aura.check_proof, proofs))
        assert fields_in([checkpoint, proofs, audit.roots(now=now), audit.verify(checkpoint)]) == set()
        assert "offer.title" in fields_in([audit.prove(trace_id, with_trace=True, now=now) for trace_id in ids])
