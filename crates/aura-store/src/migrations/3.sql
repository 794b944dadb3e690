-- In both tables, audit_seq is the row of the log that holds the digest.

-- ts is when it was last stored. A session is resumed from its books.
CREATE TABLE closure_sessions (
    session_id TEXT PRIMARY KEY,
    ts INTEGER NOT NULL,
    open INTEGER NOT NULL,
    record_json TEXT NOT NULL,
    books_json TEXT NOT NULL,
    salt BLOB NOT NULL,
    audit_seq INTEGER NOT NULL
);

CREATE TABLE closure_events (
    audit_seq INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    ts INTEGER NOT NULL,
    name TEXT NOT NULL,
    data_json TEXT NOT NULL,
    salt BLOB NOT NULL
);
