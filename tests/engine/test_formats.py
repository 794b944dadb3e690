"""Stores that Aura wrote in each kept format, from the demo flows and a few offers. They are never written again."""

import shutil
from datetime import datetime
from pathlib import Path

import aura
from aura._api.signals import SIGNAL_TYPES
from support import flow, query

NOW = datetime.fromisoformat("2026-05-08T09:00:30+05:30")
TABLES = ["traces", "cards", "candidates", "actions", "nodes", "edges", "user_correction", "quarantine", "audit_log"]


def opened_whole(home, format):
    home.mkdir()
    shutil.copy(Path(__file__).parents[1] / "data" / "stores" / f"format-{format}.sqlite", home / "memory.sqlite")
    columns = {table: ", ".join(row[1] for row in query(home, f"PRAGMA table_info({table})")) for table in TABLES}

    def rows():
        return [query(home, f"SELECT {names} FROM {table} ORDER BY {names}") for table, names in columns.items()]

    before = rows()
    assert (query(home, "PRAGMA user_version"), all(before)) == ([(format,)], True)
    engine = aura.Engine.open(home)
    assert rows() == before
    return engine


def test_a_store_of_format_1_opens_whole(home):
    with opened_whole(home, 1) as engine:
        assert engine.audit.verify() == aura.Verification(ok=True, rows=316, traces=9, uncovered=316, problem=None)
        assert (engine.budget(now=NOW).tokens, engine.settings()["quiet_hours"]) == (1, "23:30-06:00")
        assert engine.ingest({"type": "device", "ts": "2026-05-07T07:45:00+05:30", "event": "unlock"}).duplicates == 1
        (asking,) = engine.pending()
        assert engine.tap(asking.id, "confirm", now=NOW).outcome == "confirmed"
        shown = [card.candidate_ids for hour in (9, 11) for card in engine.tick(now=NOW.replace(hour=hour, minute=30))]
        assert (shown, engine.audit.verify().ok) == ([("held",), ("scheduled",)], True)


def test_a_store_of_format_7_opens_whole(home):
    checkpoint = "aura-audit/3cf2a141d95369b0\n316\nf226f285b0fac915481f25c404f1e65a69ae6c65e263e9a3719d0d59c4673d4e\n"
    signals = [event for event in flow("morning-brief") + flow("quiet-group-chat") if event["type"] in SIGNAL_TYPES]
    with_id = {"type": "transaction", "id": "p1", "ts": NOW, "amount": "1", "currency": "INR", "direction": "debit"}
    with opened_whole(home, 7) as engine:
        assert engine.audit.verify(checkpoint) == aura.Verification(
            ok=True, rows=316, traces=8, uncovered=0, problem=None
        )
        assert (engine.budget(now=NOW).tokens, engine.settings()["quiet_hours"]) == (2, "23:30-06:00")
        assert engine.ingest([*signals, with_id], now=NOW).duplicates == len(signals) + 1
        assert [chat["social"] for chat in engine.call("comms.batch_summarize", {"hours": 12}, now=NOW)] == [44]
        (asking,) = engine.pending()
        assert engine.tap(asking.id, "confirm", now=NOW).outcome == "confirmed"
        shown = [card.candidate_ids for card in engine.tick(now=NOW.replace(hour=11, minute=30))]
        assert (shown, engine.audit.verify(checkpoint).ok) == ([("held",)], True)
