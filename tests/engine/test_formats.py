"""Stores that Aura wrote in each released format, from the demo flows and a few offers. They are never rewritten."""

import shutil
from datetime import datetime, timedelta
from pathlib import Path

import pytest

import aura
from aura._api.signals import SIGNAL_TYPES
from support import flow, idea, query

NOW = datetime.fromisoformat("2026-05-08T09:00:30+05:30")
TABLES = ["traces", "cards", "candidates", "actions", "nodes", "edges", "user_correction", "quarantine", "audit_log"]


def opened_whole(home, format, more_tables=()):
    home.mkdir()
    shutil.copy(Path(__file__).parents[1] / "data" / "stores" / f"format-{format}.sqlite", home / "memory.sqlite")
    columns = {
        table: ", ".join(row[1] for row in query(home, f"PRAGMA table_info({table})"))
        for table in [*TABLES, *more_tables]
    }
    columns["candidates"] = columns["candidates"].replace("standing_json", "json_remove(standing_json, '$.drew_on')")

    def rows():
        return [query(home, f"SELECT {names} FROM {table} ORDER BY {names}") for table, names in columns.items()]

    before = rows()
    assert (query(home, "PRAGMA user_version"), all(before)) == ([(format,)], True)
    engine = aura.Engine.open(home)
    assert rows() == before
    return engine


@pytest.mark.parametrize("format", [7, 8])
def test_a_new_store_has_the_tables_of_a_released_one(engine, home, tmp_path, format):
    sql = """
        SELECT type, own.name, tbl_name, list.wr, sql LIKE '%AUTOINCREMENT%',
          (SELECT json_group_array(json_array(name, type, "notnull", dflt_value, pk)) FROM pragma_table_info(own.name)),
          (SELECT json_group_array(json_array("table", "from", on_delete)) FROM pragma_foreign_key_list(own.name)),
          (SELECT json_group_array(name) FROM pragma_index_info(own.name)), sql LIKE '%WHERE%'
        FROM sqlite_schema AS own
        LEFT JOIN (SELECT name AS listed, wr FROM pragma_table_list) AS list ON listed = own.name
        ORDER BY own.name"""
    opened_whole(tmp_path / "released", format).close()
    assert query(home, sql) == query(tmp_path / "released", sql)


def test_a_format_from_before_the_first_release_is_refused_untouched(engine, home):
    engine.close()
    query(home, "PRAGMA user_version = 6")
    with pytest.raises(aura.StoreError, match="older than the first release"):
        aura.Engine.open(home)
    assert query(home, "PRAGMA user_version") == [(6,)]


def test_a_store_of_format_7_opens_whole(home):
    checkpoint = "aura-audit/3cf2a141d95369b0\n316\nf226f285b0fac915481f25c404f1e65a69ae6c65e263e9a3719d0d59c4673d4e\n"
    signals = [event for event in flow("morning-brief") + flow("quiet-group-chat") if event["type"] in SIGNAL_TYPES]
    with_id = {"type": "transaction", "id": "p1", "ts": NOW, "amount": "1", "currency": "INR", "direction": "debit"}
    with opened_whole(home, 7) as engine:
        assert engine.audit.verify(checkpoint) == aura.Verification(
            ok=True, rows=316, traces=8, uncovered=0, problem=None
        )
        assert (engine.budget(now=NOW).tokens, engine.settings()["quiet_hours"]) == (2, "23:30-06:00")
        (parcel,) = [event for event in signals if event["type"] == "candidate"]
        signals.remove(parcel)
        assert engine.ingest([*signals, with_id], now=NOW).duplicates == len(signals) + 1
        assert engine.offer(idea(id=parcel["id"]), now=NOW).state == "repeat"
        assert [chat["social"] for chat in engine.call("comms.batch_summarize", {"hours": 12}, now=NOW)] == [44]
        (asking,) = engine.pending()
        assert engine.tap(asking.id, "confirm", now=NOW).outcome == "confirmed"
        shown = [card.candidate_ids for card in engine.tick(now=NOW.replace(hour=11, minute=30))]
        assert (shown, engine.audit.verify(checkpoint).ok) == ([("held",)], True)


def test_a_store_of_format_8_opens_whole(home):
    checkpoint = "aura-audit/dcb721672e331f47\n544\n522054c20971dae6d1cf515426bc8375043df8ee355fd8487f699115ae3b262a\n"
    now = datetime.fromisoformat("2026-05-10T09:05:00+05:30")
    tables = [
        "agent_state",
        "sms_sightings",
        "erased_spans",
        "connections",
        "senders",
        "sendings",
        "examples",
        "trainings",
    ]
    erased = {
        "type": "notification",
        "ts": now - timedelta(hours=6),
        "app": "chat",
        "sender": "Asha",
        "text": "Call me?",
    }
    with opened_whole(home, 8, tables) as engine:
        assert engine.audit.verify(checkpoint) == aura.Verification(
            ok=True, rows=544, traces=8, uncovered=0, problem=None
        )
        assert (engine.budget(now=now).tokens, engine.rules.all()) == (2, {"football": "never about football"})
        assert [own.name for own in (*engine.senders.all(), *engine.connections.all())] == ["nas", "phone"]
        assert engine.connections.due(*engine.connections.all(), (), now, figures=True, previews=True)[0] is None
        assert [own.text for own in engine.training.examples(now=now)] == ["The surveyor can come on Friday"]
        assert engine.training.status(now=now)[0].last.reason == "too_few"
        assert engine.decision("match").rule == "football"
        again = aura.Candidate(kind="DISK", title="Disk full", priority="urgent", source="nas", topic="disk")
        assert engine.offer(again, now=now).state == "repeat"
        nodes = engine.memory.nodes(now=now)
        assert engine.ingest(erased, now=now).failures == ()
        assert engine.memory.nodes(now=now) == nodes
        assert engine.ingest(erased | {"ts": now}, now=now).failures == ()
        engine.tick(now=now + timedelta(hours=12))
        assert not engine.review.checkup().failing_agents
        assert engine.audit.verify(checkpoint).ok
