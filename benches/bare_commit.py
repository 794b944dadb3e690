"""The floor for speed: the least that a durable, audited decision could cost on this disk."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import sqlcipher3

from workloads import KEY


@contextmanager
def bare_commits(folder: Path) -> Iterator[Callable[[], None]]:
    """Each call is one SQLCipher transaction: a 1.5 KB trace, two audit rows and one setting."""
    serials, payload, chain = count(), "x" * 1500, hashlib.sha256().hexdigest()

    def commit() -> None:
        serial = next(serials)
        db.execute("BEGIN IMMEDIATE")
        db.execute("INSERT INTO traces VALUES (?, ?, ?, 'executed_auto')", (f"tr_{serial:012}", serial, payload))
        db.execute("INSERT INTO audit_log VALUES (NULL, ?1, 'trace', ?2), (NULL, ?1, 'spend', ?2)", (serial, chain))
        db.execute("UPDATE settings SET value = ? WHERE key = 'budget'", (str(serial),))
        db.execute("COMMIT")

    with closing(sqlcipher3.connect(str(folder / "bare.sqlite"), isolation_level=None)) as db:
        db.executescript(f"""
            PRAGMA key = "x'{KEY.hex()}'"; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
            CREATE TABLE traces (trace_id TEXT PRIMARY KEY, ts INTEGER, payload_json TEXT, outcome TEXT);
            CREATE TABLE audit_log (seq INTEGER PRIMARY KEY, ts INTEGER, op TEXT, hash_chain TEXT);
            CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT);
            INSERT INTO settings VALUES ('budget', '');
        """)
        yield commit
