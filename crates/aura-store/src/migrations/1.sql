-- Times are milliseconds since the epoch.

CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- Random per store and apart from its key, so that a new key keeps sender hashes as they are.
CREATE TABLE secrets (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

CREATE TABLE audit_log (
    seq INTEGER PRIMARY KEY,
    ts INTEGER NOT NULL,
    op TEXT NOT NULL,
    target TEXT NOT NULL,
    digest TEXT NOT NULL,
    hash_chain TEXT NOT NULL
);

-- audit_seq is the row of the log that holds this version's digest.
CREATE TABLE traces (
    trace_id TEXT PRIMARY KEY,
    ts INTEGER NOT NULL,
    payload_json TEXT NOT NULL,
    outcome TEXT NOT NULL,
    salt BLOB NOT NULL,
    audit_seq INTEGER NOT NULL
);

CREATE TABLE quarantine (
    trace_id TEXT NOT NULL,
    ts INTEGER NOT NULL,
    payload_json TEXT NOT NULL,
    path TEXT NOT NULL,
    keyword TEXT NOT NULL
);

CREATE TABLE user_correction (trace_id TEXT NOT NULL, ts INTEGER NOT NULL, note TEXT NOT NULL);

CREATE TABLE candidates (
    id TEXT NOT NULL,
    agent TEXT NOT NULL,
    serial INTEGER NOT NULL,
    ts INTEGER NOT NULL,
    waiting INTEGER NOT NULL,
    standing_json TEXT NOT NULL,
    payload_json TEXT NOT NULL,
    PRIMARY KEY (id, agent)
) WITHOUT ROWID;
CREATE INDEX waiting_candidates ON candidates (serial) WHERE waiting;

-- The open cards include the outbox.
CREATE TABLE cards (serial INTEGER PRIMARY KEY, ts INTEGER NOT NULL, open INTEGER NOT NULL, payload_json TEXT NOT NULL);
CREATE INDEX open_cards ON cards (serial) WHERE open;

CREATE TABLE actions (card INTEGER PRIMARY KEY, ts INTEGER NOT NULL, open INTEGER NOT NULL, payload_json TEXT NOT NULL);
CREATE INDEX open_actions ON actions (card) WHERE open;

CREATE TABLE feedback (
    agent TEXT NOT NULL,
    kind TEXT NOT NULL,
    useful INTEGER NOT NULL,
    dismissed INTEGER NOT NULL,
    PRIMARY KEY (agent, kind)
) WITHOUT ROWID;

-- A keyed hash of each signal taken, and the agents that have yet to take it.
CREATE TABLE signals (identity BLOB PRIMARY KEY, ts INTEGER NOT NULL, owed_json TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE agent_state (
    published INTEGER NOT NULL,
    agent TEXT NOT NULL,
    key TEXT NOT NULL,
    value_json TEXT NOT NULL,
    PRIMARY KEY (published, agent, key)
) WITHOUT ROWID;

CREATE TABLE nodes (
    id INTEGER PRIMARY KEY,
    agent TEXT NOT NULL,
    type TEXT NOT NULL,
    key TEXT NOT NULL,
    ts INTEGER NOT NULL,
    data_json TEXT NOT NULL,
    UNIQUE (agent, type, key)
);
CREATE INDEX nodes_by_time ON nodes (agent, type, ts);

CREATE TABLE edges (
    source INTEGER NOT NULL REFERENCES nodes ON DELETE CASCADE,
    kind TEXT NOT NULL,
    target INTEGER NOT NULL REFERENCES nodes ON DELETE CASCADE,
    PRIMARY KEY (source, kind, target)
) WITHOUT ROWID;
CREATE INDEX edges_by_target ON edges (target);
