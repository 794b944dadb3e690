"""Encryption, keys, formats, the audit log and quarantine."""

import json
import os
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import keyring
import pytest

import aura
from support import at, idea, ops, query, reopened


def test_no_file_holds_plaintext_and_none_is_open_to_others(engine, home):
    engine.offer(idea(title="PLAINMARKER"), now=at())
    engine.offer(idea(surface="SILENT", facts={"PLAINMARKER": ["PLAINMARKER"]}), now=at())
    files = [path for path in home.rglob("*") if path.is_file()]
    assert {"memory.sqlite", "memory.sqlite-wal", "quarantine_traces.jsonl"} <= {path.name for path in files}
    for path in files:
        assert b"PLAINMARKER" not in path.read_bytes()
        assert not path.read_bytes().startswith(b"SQLite format")
        assert stat.S_IMODE(path.stat().st_mode) == 0o600


def refused_unchanged(home, error, message, **options):
    before = (home / "memory.sqlite").read_bytes()
    with pytest.raises(error, match=message):
        aura.Engine.open(home, agents=[], **options)
    assert (home / "memory.sqlite").read_bytes() == before


def test_a_wrong_key_is_named_and_loses_nothing(engine, home, capfd):
    engine.offer(idea(), now=at())
    engine.close()
    refused_unchanged(home, aura.WrongKeyError, "key does not open", key=bytes(32))
    refused_unchanged(home, aura.InputError, "32 bytes", key=b"short")
    assert capfd.readouterr().err == ""
    with reopened(engine, home) as again:
        assert len(again.traces()) == 1


def test_a_newer_format_is_refused(engine, home):
    engine.close()
    query(home, "PRAGMA user_version = 99")
    refused_unchanged(home, aura.NewerFormatError, "format 99.*upgrade Aura")


def test_a_plaintext_database_is_never_used(home):
    home.mkdir()
    with closing(sqlite3.connect(home / "memory.sqlite")) as plain:
        plain.execute("CREATE TABLE t (a)")
    refused_unchanged(home, aura.WrongKeyError, "not an Aura store")


def test_without_a_keyring_the_key_goes_to_a_private_file_outside_the_home(home, tmp_path, monkeypatch, caplog):
    monkeypatch.delenv("AURA_KEY")
    with aura.Engine.open(home, agents=[]) as engine:
        engine.offer(idea(), now=at())
    (notice,) = caplog.records
    path = notice.args[0]
    assert (stat.S_IMODE(path.stat().st_mode), path.is_relative_to(home)) == (0o600, False)
    moved = home.rename(tmp_path / "moved")
    with aura.Engine.open(moved, agents=[]) as engine:
        assert len(engine.traces()) == 1
    path.unlink()
    refused_unchanged(moved, aura.WrongKeyError, "no key for the store")


def test_a_keyring_is_preferred_to_a_file(home, monkeypatch, caplog):
    kept = {}
    monkeypatch.delenv("AURA_KEY")
    monkeypatch.setattr(keyring, "set_password", lambda service, name, key: kept.update({name: key}))
    monkeypatch.setattr(keyring, "get_password", lambda service, name: kept.get(name))
    aura.Engine.open(home, agents=[]).close()
    (key,) = kept.values()
    aura.Engine.open(home, key=bytes.fromhex(key), agents=[]).close()
    assert caplog.records == []


def test_a_malformed_key_in_the_environment_is_refused(home, monkeypatch):
    monkeypatch.setenv("AURA_KEY", "hunter2")
    with pytest.raises(aura.InputError, match="64 hex digits"):
        aura.Engine.open(home)


def test_the_zone_is_remembered_and_checked(engine, home):
    with pytest.raises(aura.InputError, match='unknown time zone "Mars/Olympus"'):
        aura.Engine.open(home, tz="Mars/Olympus")
    with reopened(engine, home) as again:
        assert str(again.tz) == "Asia/Kolkata"


def test_reads_and_writes_are_audited_without_content(engine, home):
    card = engine.offer(idea(title="PLAINMARKER", id="PLAINMARKER"), now=at()).card
    engine.trace(card.trace_id)
    engine.tap(card.id, "dismiss", now=at(1))
    engine.traces()
    assert ops(home) == ["silence_budget_open", "trace_write", "silence_budget_spend", "read", "trace_update", "read"]
    assert "PLAINMARKER" not in str(query(home, "SELECT * FROM audit_log"))
    assert engine.audit.verify() == aura.Verification(ok=True, rows=6, traces=1, uncovered=6, problem=None)


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        ("UPDATE audit_log SET op = 'read' WHERE seq = 2", "audit row 2 was altered"),
        ("UPDATE audit_log SET ts = 'soon' WHERE seq = 3", "audit row 3 was altered"),
        ("DELETE FROM audit_log WHERE seq = 1", "audit row 1 is missing"),
        ("UPDATE traces SET payload_json = replace(payload_json, 'is red', 'is green')", "differs from audit row 2"),
        ("UPDATE traces SET outcome = 'confirmed'", "differs from audit row 2"),
        ("UPDATE traces SET audit_seq = 99", "no row for the stored version"),
        ("DELETE FROM traces", "is missing"),
        ("UPDATE settings SET value = replace(value, '2,', '3,') WHERE key LIKE 'silence%'", "Silence Budget differs"),
        ("""UPDATE settings SET value = replace(value, '"spent":1', '"spent":0')""", "the engine's ledger"),
    ],
)
def test_verifying_names_an_edit(engine, home, edit, problem):
    engine.offer(idea(), now=at())
    query(home, edit)
    verification = engine.audit.verify()
    assert not verification.ok
    assert problem in verification.problem


def test_a_confirmed_action_goes_ahead_on_a_spoiled_trace_which_stays_spoiled(engine, home):
    ran = []
    engine.on_action("RUN", ran.append)
    card = engine.offer(idea(action=aura.Action("RUN")), now=at()).card
    query(home, "UPDATE traces SET payload_json = replace(payload_json, 'is red', 'is green')")
    engine.tap(card.id, "confirm", now=at())
    assert (len(ran), engine.audit.verify().ok) == (1, False)
    assert query(home, "SELECT keyword FROM quarantine") == [("digest",)]


def test_an_invalid_trace_is_quarantined_and_its_card_neither_shown_nor_charged(engine, home):
    events = []
    engine.on_event(events.append)
    decision = engine.offer(idea(rationale="secret " * 100), now=at())
    assert (decision.card, decision.state, decision.reason_code) == (None, "failed", "invalid_trace")
    assert (engine.budget(now=at()).tokens, engine.pending(), engine.traces()) == (3, [], [])
    ((trace_id, payload),) = query(home, "SELECT trace_id, payload_json FROM quarantine")
    assert "secret" in payload
    fault = {"trace_id": trace_id, "path": "/rationale", "keyword": "maxLength"}
    listed = json.loads((home / "errors" / "quarantine_traces.jsonl").read_text())
    assert listed == {**fault, "ts": "2026-05-07T09:00:00.000+05:30"}
    assert [(event.name, event.data) for event in events] == [("trace_quarantined", fault)]


def test_a_spoiled_candidate_does_not_take_its_partner_down(engine):
    engine.offer(idea("FIRST"), now=at())
    engine.offer(idea("BAD", 1.0, group="g", rationale="x" * 501), now=at(1))
    engine.offer(idea("GOOD", group="g"), now=at(1))
    assert [card.kinds for card in engine.tick(now=at(30))] == [("GOOD",)]


def test_token_trace_audit_rows_and_card_commit_together(engine, home):
    engine.tick(now=at())
    query(home, "CREATE TRIGGER refuse BEFORE INSERT ON cards BEGIN SELECT RAISE(ABORT, 'refused'); END")
    with pytest.raises(aura.StoreError, match="refused"):
        engine.offer(idea(), now=at())
    assert ops(home) == ["silence_budget_open"]
    assert (engine.budget(now=at()).tokens, engine.pending(), engine.traces()) == (3, [], [])
    query(home, "DROP TRIGGER refuse")
    assert engine.offer(idea(), now=at()).card


def test_engines_and_threads_on_one_store_spend_each_token_once(home):
    def offer_many(worker):
        return [engines[worker % 3].offer(idea(f"K{worker}_{n}"), now=at()) for n in range(10)]

    with ThreadPoolExecutor(6) as pool:
        engines = list(pool.map(lambda _: aura.Engine.open(home, tz="UTC", agents=[]), range(3)))
        engines[0].configure("window_min", 0)
        decisions = [decision for batch in pool.map(offer_many, range(6)) for decision in batch]
    assert sum(decision.card is not None for decision in decisions) == 3
    assert (engines[1].audit.verify().ok, len(engines[2].traces())) == (True, 60)
    for engine in engines:
        engine.close()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_is_refused_and_leaves_the_store_alone(engine):
    engine.offer(idea(), now=at())
    if (child := os.fork()) == 0:
        try:
            engine.budget(now=at())
        except aura.StoreError as error:
            engine.close()
            os._exit(0 if "fork" in str(error) else 1)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert engine.offer(idea("B"), now=at(30)).card


def test_a_temporary_store_is_deleted_and_a_closed_engine_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with aura.Engine.temporary(agents=[]) as engine:
        assert len(list(tmp_path.iterdir())) == 1
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(aura.StoreError, match="closed"):
        engine.budget()


def test_an_import_checks_for_cancelling_by_the_block_and_not_by_the_record(engine, tmp_path):
    lines = (f'{{"type": "device", "ts": "{at(n).isoformat()}", "event": "unlock"}}\n' for n in range(300))
    (path := tmp_path / "events.jsonl").write_text("".join(lines))
    checks = []
    assert engine._import_files([path], None, at(300), lambda *_: checks.append(1)).added == 300
    assert 0 < len(checks) < 30


@pytest.mark.parametrize("link", [None, "symlink_to", "hardlink_to"])
def test_importing_a_folder_that_holds_the_store_loses_no_commit(engine, home, tmp_path, link):
    folder = tmp_path / "exports" if link else tmp_path
    if link:
        folder.mkdir()
        for number, file in enumerate(home.glob("memory.sqlite*")):
            getattr(folder / f"copy {number}", link)(file)
    (folder / "events.jsonl").write_text(f'{{"type": "device", "ts": "{at().isoformat()}", "event": "unlock"}}')
    imported = engine.import_files([folder], now=at())
    assert (imported.added, imported.problems) == (1, ())
    assert query(home, "SELECT count(*) FROM traces") == [(0,)]  # with no lock in its way, this deletes the log
    engine.offer(idea(), now=at(1))
    assert query(home, "SELECT count(*) FROM traces") == [(1,)]


def test_a_file_given_as_the_home_is_named_as_the_cause(tmp_path, monkeypatch):
    monkeypatch.delenv("AURA_KEY", raising=False)
    (file := tmp_path / "memory.sqlite").touch()
    with pytest.raises(aura.StoreError, match="is a file; give the folder"):
        aura.Engine.open(file)
