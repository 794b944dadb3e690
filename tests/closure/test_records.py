"""What is stored: it is audited, kept, exported and erased like the rest, and a session resumes from it."""

import json
import os
import subprocess
import sys

import pytest

import aura
from support import KEY, ZONE, at, idea, ops, query, reopened


@pytest.fixture
def used(engine, spin):
    """A closed session with one turn, one breach and one note."""
    with engine.session(mode="eco", now=at()) as session, session.turn() as turn:
        turn.note("Priya prefers the train")
        spin(turn, tokens=1000)
    return session


def stored(home):
    return [json.loads(record) for (record,) in query(home, "SELECT record_json FROM closure_sessions")]


def test_the_record_is_stored_at_each_event_and_at_each_turns_end(session, home, spin):
    with session.turn() as turn:
        spin(turn, tokens=1000)
        turn.charge(tokens_in=1000)
        assert [(record["E_session"], record["budget_breach_count"]) for record in stored(home)] == [(6, 1)]
    assert stored(home) == [session.record()]
    assert query(home, "SELECT name FROM closure_events") == [("BUDGET_BREACH",), ("CLOSURE_TURN_ENDED",)]


def test_a_session_resumes_by_its_id_with_its_mode_energy_and_cooloff(engine, home, used, spin):
    with engine.session(id=used.id, now=at(1)) as session:
        session.care_override()
    with reopened(engine, home) as engine, engine.session(id=used.id, now=at(1)) as resumed:
        assert resumed.record() == session.record()
        with resumed.turn() as turn:
            assert (spin(turn).cycles, spin(turn, tokens=1000, deep=False).cycles) == (0, 7)
        assert (resumed.record()["E_session"], resumed.record()["budget_breach_count"]) == (10, 2)


def test_a_session_has_one_holder_and_a_closed_one_takes_nothing(engine, session):
    with pytest.raises(aura.InputError, match="open elsewhere"):
        engine.session(id=session.id)
    with pytest.raises(aura.NotFoundError, match="no session"):
        engine.session(id="../nothing")
    turn = session.turn()
    session.close()
    for late in (session.turn, turn.charge):
        with pytest.raises(aura.InputError, match="this session is closed"):
            late()


_CRASH = """
import datetime, os, sys, aura
start = datetime.datetime.now(datetime.UTC)
session = aura.Engine.open(sys.argv[1], agents=[]).session(now=start)
print(session.id, flush=True)
for cycle in session.turn().loop():
    if cycle.number == 3:
        os._exit(0)
    cycle.charge(tokens_in=1000, now=start + datetime.timedelta(seconds=10 * cycle.number))
"""


def test_a_crash_in_a_loop_loses_neither_the_session_nor_its_finished_cycles(engine, home):
    session_id = subprocess.check_output([sys.executable, "-c", _CRASH, home], text=True).strip()
    assert engine.energy.request("stop") == []
    with engine.session(id=session_id) as session:
        assert (session.record()["E_session"], session.record()["open_turns"]) == (3, 0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_cannot_spend_a_copy_of_the_budget(session):
    turn = session.turn()
    if (pid := os.fork()) == 0:
        try:
            turn.charge(tokens_in=1)
        except aura.StoreError:
            os._exit(0)
        os._exit(1)
    assert os.waitpid(pid, 0)[1] == 0


def test_each_write_is_audited_without_naming_the_event(engine, home, used):
    assert (ops(home).count("closure_event"), ops(home).count("closure_record")) == (2, 5)
    assert query(home, "SELECT DISTINCT target FROM audit_log WHERE op GLOB 'closure*'") == [(used.id,)]
    assert engine.audit.verify().ok


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE closure_events SET data_json = replace(data_json, 'loop_cycles', 'e_max')",
        "UPDATE closure_events SET ts = ts + 1",
        "UPDATE closure_sessions SET record_json = json_set(record_json, '$.E_session', 0)",
        "DELETE FROM closure_events WHERE name = 'BUDGET_BREACH'",
        "DELETE FROM closure_sessions",
    ],
)
def test_verifying_finds_an_edit_or_a_deletion(engine, home, used, edit):
    query(home, edit)
    assert "a closure record or event differs from audit row" in engine.audit.verify().problem


def test_verifying_finds_a_record_put_back_to_an_earlier_one(engine, home, used):
    [earlier] = query(home, "SELECT ts, record_json, books_json, hex(salt), audit_seq FROM closure_sessions")
    engine.session(id=used.id, now=at(1)).close()
    columns = "ts = {}, record_json = '{}', books_json = '{}', salt = x'{}', audit_seq = {}"
    query(home, f"UPDATE closure_sessions SET {columns.format(*earlier)}")
    assert not engine.audit.verify().ok


@pytest.mark.parametrize("minutes", [0, 5])
def test_an_erasure_excuses_no_row_of_another_time_and_none_written_after_it(engine, home, used, minutes):
    if minutes:
        engine.session(now=at(minutes)).close()
    engine.memory.delete(since=at(-1), until=at(1))
    if not minutes:
        engine.session(now=at()).close()
    assert engine.audit.verify().ok
    query(home, "DELETE FROM closure_sessions")
    assert not engine.audit.verify().ok


def test_edited_books_are_not_resumed(engine, home, used):
    query(home, "UPDATE closure_sessions SET books_json = json_set(books_json, '$.used.energy', 0)")
    with pytest.raises(aura.AuditError, match="differs from its audit row"):
        engine.session(id=used.id)


def test_pruning_leaves_the_rows_that_records_are_checked_against(engine, used):
    engine.offer(idea(), now=at(days=1))
    engine.audit.prune(engine.audit.checkpoint())
    assert engine.audit.verify().ok


def test_the_export_has_records_and_events_and_no_note_is_ever_stored(engine, home, used):
    everything = engine.memory.export()
    assert [row["record"] for row in everything["closure_sessions"]] == [used.record()]
    assert [row["name"] for row in everything["closure_events"]] == ["BUDGET_BREACH", "CLOSURE_TURN_ENDED"]
    assert "Priya" not in str([everything, query(home, "SELECT * FROM closure_sessions")])


@pytest.mark.parametrize(
    ("spare", "erase"),
    [
        (lambda memory: memory.purge(now=at(days=29)), lambda memory: memory.purge(now=at(days=31))),
        (lambda memory: memory.delete(since=at(1)), lambda memory: memory.delete(since=at(-1), until=at(1))),
    ],
)
def test_records_go_with_the_traces_of_their_time(engine, home, used, spare, erase):
    count = "SELECT (SELECT count(*) FROM closure_sessions), count(*) FROM closure_events"
    spare(engine.memory)
    assert query(home, count) == [(1, 2)]
    erase(engine.memory)
    assert (query(home, count), engine.audit.verify().ok) == ([(0, 0)], True)


def test_a_wipe_leaves_nothing_of_a_session_that_was_never_closed(home):
    with aura.Engine.open(home, key=KEY, tz=ZONE, agents=[]) as engine:
        engine.session().turn()
    aura.wipe(home)
    assert list(home.rglob("*")) == []


def test_a_trace_records_its_energy_and_the_day_adds_them_up(engine, home):
    traces = [engine.trace(engine.offer(idea(), now=at(hours=hours)).trace_id) for hours in (-10, 0, 1)]
    assert all(trace["energy"] == pytest.approx(0.05 * trace["active_s"], abs=1e-9) != 0 for trace in traces)
    [own] = engine.energy.meter(now=at(hours=2))
    assert (own["session_id"], own["turns"]) == ("day_2026-05-07", 2)
    assert own["E_session"] == pytest.approx(traces[1]["energy"] + traces[2]["energy"], abs=1e-9)
    assert query(home, "SELECT * FROM closure_sessions") + query(home, "SELECT * FROM closure_events") == []


def test_a_day_that_passes_e_max_is_breached_once_and_its_decisions_go_on(engine, home):
    def breaches():
        return [event.data for event in engine.energy.events() if event.name == "BUDGET_BREACH"]

    engine.configure("closure.gamma", 1000)
    engine.configure("closure.e_max", 1e6)
    first = engine.trace(engine.offer(idea(), now=at()).trace_id)["energy"]
    assert breaches() == []
    # The later decisions cost far less, so only the day's sum passes this.
    engine.configure("closure.e_max", first)
    engine.configure("closure.gamma", 1)
    with reopened(engine, home) as engine:
        assert engine.offer(idea("SECOND"), now=at(hours=1)).trace_id
        [own] = engine.energy.meter(now=at(hours=1))
        assert engine.offer(idea("THIRD"), now=at(hours=2)).trace_id
        engine.configure("closure.e_max", 0.001)
        engine.configure("closure.gamma", 1000)
        fourth = engine.trace(engine.offer(idea("FOURTH"), now=at(days=1)).trace_id)
        breach, next_days = breaches()
    assert (next_days["session_id"], next_days["cb_used"]) == ("day_2026-05-08", fourth["energy"])
    assert (breach["type"], breach["reason"], breach["session_id"]) == ("session", "e_max", "day_2026-05-07")
    assert (breach["cb_used"], own["budget_breach_count"]) == (pytest.approx(own["E_session"], abs=2e-9), 1)


def test_a_decision_that_runs_out_of_cycles_does_nothing_and_is_made_at_the_next_tick(engine, home):
    engine.configure("closure.turn_cycles", 1)
    # The first one's trace is invalid, so ranking has to start over.
    engine.ingest(aura.Device(ts=at(), event="dnd_on"), now=at())
    engine.offer(idea("SOUND", 0.9), now=at())
    engine.offer(idea("BROKEN", 1.0, rationale="Far too long. " * 100), now=at())
    engine.ingest(aura.Device(ts=at(1), event="dnd_off"), now=at(1))
    assert engine.tick(now=at(1)) == []
    assert engine.traces()[-1]["reason_code"] == "deliberation_timeout"
    assert [card.kinds for card in engine.tick(now=at(1))] == [("SOUND",)]
    assert engine.energy.meter(now=at(1))[-1]["budget_breach_last_reason"] == "turn_cycles"
