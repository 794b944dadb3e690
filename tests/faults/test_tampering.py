"""The audit log as its owner sees it with SQL: the documented hashes, and an edit to each column."""

import hashlib
import shutil
from contextlib import closing

import pytest
import sqlcipher3

import aura
from support import KEY, at, idea, query

VALUES = ("'x'", "7777", "x'ff00'", "CAST(x'ff' AS TEXT)")
ROWIDS = ("seq", "serial")  # SQLite lets these hold only integers


@pytest.fixture
def checkpoint(engine):
    """Of three days, in a store that nothing has open."""
    for day in range(3):
        card = engine.offer(idea(f"K{day}"), now=at(days=day)).card
        engine.tap(card.id, "useful", now=at(days=day))
    kept = engine.audit.checkpoint()
    engine.close()
    return kept


def test_the_chain_follows_from_the_documented_format(home, checkpoint):
    rows = query(home, "SELECT hash_chain, seq, ts, op, target, coalesce(digest, '') FROM audit_log ORDER BY seq")
    previous = bytes(32)
    for stored, seq, ts, *texts in rows:
        fields = [b"aura-audit-1", previous, seq.to_bytes(8), ts.to_bytes(8), *map(str.encode, texts)]
        previous = hashlib.sha256(b"".join(len(field).to_bytes(8) + field for field in fields)).digest()
        assert previous.hex() == stored
    assert len(rows) == int(checkpoint.split()[1])


@pytest.mark.parametrize("end", ["min", "max"])
@pytest.mark.parametrize("table", ["traces", "audit_log"])
def test_an_edit_to_any_column_fails_verification(home, checkpoint, tmp_path, table, end):
    def problem_after(change):
        copy = shutil.copytree(home, tmp_path / "copy")
        with closing(sqlcipher3.connect(copy / "memory.sqlite")) as db:
            db.execute(f"PRAGMA key = \"x'{KEY.hex()}'\"")
            db.executescript(f"UPDATE {table} SET {change} WHERE rowid = (SELECT {end}(rowid) FROM {table})")
        with aura.Engine.open(copy, agents=[]) as engine:
            problem = engine.audit.verify(checkpoint).problem
        shutil.rmtree(copy)
        return problem

    columns = [name for (name,) in query(home, f"SELECT name FROM pragma_table_info('{table}')")]
    changes = [f"{name} = {value}" for name in columns for value in (("7777",) if name in ROWIDS else VALUES)]
    assert problem_after("ts = ts") is None
    assert [change for change in changes if problem_after(change) is None] == []
