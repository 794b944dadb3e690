-- Times are milliseconds since the epoch. `audit_seq` is the row of the audit log that holds a row's digest.

-- It has a rowid, since without one a row of over a kilobyte spills into pages of its own, and each decision rewrites
-- the engine's state.
CREATE TABLE settings (key TEXT NOT NULL PRIMARY KEY, value TEXT NOT NULL);

-- Random per store and apart from its key, so that a new key keeps sender hashes as they are.
CREATE TABLE secrets (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

-- The audit log

CREATE TABLE audit_log (
    seq INTEGER PRIMARY KEY,
    ts INTEGER NOT NULL,
    op TEXT NOT NULL,
    target TEXT NOT NULL,
    digest TEXT NOT NULL,
    hash_chain TEXT NOT NULL
);

-- The tree over all rows up to the end of each sealed day, as a frontier from which the next day's grows.
CREATE TABLE audit_roots (date TEXT PRIMARY KEY, size INTEGER NOT NULL, root TEXT NOT NULL, frontier_json TEXT NOT NULL);

-- What stands in for pruned rows: their tree, and the last one's chain hash. At most one row.
CREATE TABLE audit_base (frontier_json TEXT NOT NULL, hash_chain TEXT NOT NULL);

-- Decisions

-- A trace's id spells its serial in base 36, so it needs no index.
CREATE TABLE traces (
    trace_id TEXT NOT NULL,
    ts INTEGER NOT NULL,
    payload_json TEXT NOT NULL,
    outcome TEXT NOT NULL,
    salt BLOB NOT NULL,
    audit_seq INTEGER NOT NULL,
    serial INTEGER PRIMARY KEY
);

-- Here `audit_seq` is the row that records the erasure.
CREATE TABLE erased_traces (trace_id TEXT PRIMARY KEY, audit_seq INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE quarantine (
    trace_id TEXT NOT NULL,
    ts INTEGER NOT NULL,
    payload_json TEXT NOT NULL,
    path TEXT NOT NULL,
    keyword TEXT NOT NULL
);

CREATE TABLE user_correction (trace_id TEXT NOT NULL, ts INTEGER NOT NULL, note TEXT NOT NULL);

-- In the order of arrival. An id that Aura gave spells the serial, so only the `named` ones, whose id came with them,
-- need an index.
CREATE TABLE candidates (
    serial INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    agent TEXT NOT NULL,
    named INTEGER NOT NULL,
    ts INTEGER NOT NULL,
    waiting INTEGER NOT NULL,
    standing_json TEXT NOT NULL,
    payload_json TEXT NOT NULL
);
CREATE UNIQUE INDEX named_candidates ON candidates (id, agent) WHERE named;
CREATE INDEX waiting_candidates ON candidates (serial) WHERE waiting;

-- The open cards include the outbox. The engine's state says where they begin, so they need no index.
CREATE TABLE cards (serial INTEGER PRIMARY KEY, ts INTEGER NOT NULL, open INTEGER NOT NULL, payload_json TEXT NOT NULL);

CREATE TABLE actions (card INTEGER PRIMARY KEY, ts INTEGER NOT NULL, open INTEGER NOT NULL, payload_json TEXT NOT NULL);
CREATE INDEX open_actions ON actions (card) WHERE open;

CREATE TABLE lessons (agent TEXT NOT NULL, kind TEXT NOT NULL, evidence_json TEXT NOT NULL, PRIMARY KEY (agent, kind));

-- Today's plan. At most one row.
CREATE TABLE pace (id INTEGER PRIMARY KEY, payload_json TEXT NOT NULL);

-- Of erased decisions only. Those still kept are counted when asked for.
CREATE TABLE counters (
    date TEXT NOT NULL,
    kind TEXT NOT NULL,
    count INTEGER NOT NULL,
    accepted INTEGER NOT NULL,
    dismissed INTEGER NOT NULL,
    PRIMARY KEY (date, kind)
) WITHOUT ROWID;

-- How each day ended, and the figures of its erased decisions.
CREATE TABLE day_counts (
    date TEXT NOT NULL,
    topic TEXT NOT NULL,
    name TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (date, topic, name)
) WITHOUT ROWID;

-- Signals

-- A keyed hash of each signal, and the agents that have taken it. One that was not running can have it later.
CREATE TABLE signals (identity BLOB PRIMARY KEY, ts INTEGER NOT NULL, takers_json TEXT NOT NULL) WITHOUT ROWID;

-- Signals without an id. `slot` is the time, shifted left by 15 bits for the last 15 of the hash; `half` is its first half.
CREATE TABLE timed_signals (slot INTEGER PRIMARY KEY, half BLOB NOT NULL, takers_json TEXT NOT NULL);

-- Memory

CREATE TABLE agent_state (
    published INTEGER NOT NULL,
    agent TEXT NOT NULL,
    key TEXT NOT NULL,
    value_json TEXT NOT NULL,
    ts INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (published, agent, key)
) WITHOUT ROWID;

-- An agent's working state is kept no longer than the types of node that it writes.
CREATE TABLE agent_node_types (agent TEXT NOT NULL, type TEXT NOT NULL, PRIMARY KEY (agent, type)) WITHOUT ROWID;

-- The person deletes nodes by id, so the id of a deleted node is never given to another.
CREATE TABLE nodes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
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

-- What a node's summary or title means, as little-endian f32s. `model` stands for the model that said so.
CREATE TABLE embeddings (
    node INTEGER PRIMARY KEY REFERENCES nodes ON DELETE CASCADE,
    model TEXT NOT NULL,
    vector BLOB NOT NULL
);

CREATE TRIGGER stale_embedding AFTER UPDATE OF data_json ON nodes BEGIN
    DELETE FROM embeddings WHERE node = old.id;
END;

-- Closure Budgets

-- `ts` is when it was last stored. A session is resumed from `books_json`.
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
