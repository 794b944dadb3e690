-- The tree over all rows up to the end of each sealed day, as a frontier from which the next day's grows.
CREATE TABLE audit_roots (date TEXT PRIMARY KEY, size INTEGER NOT NULL, root TEXT NOT NULL, frontier_json TEXT NOT NULL);

-- What stands in for pruned rows: their tree, and the last one's chain hash. At most one row.
CREATE TABLE audit_base (frontier_json TEXT NOT NULL, hash_chain TEXT NOT NULL);

-- audit_seq is the row of the log that records the erasure.
CREATE TABLE erased_traces (trace_id TEXT PRIMARY KEY, audit_seq INTEGER NOT NULL) WITHOUT ROWID;

-- Of erased decisions only. Those still kept are counted when asked for.
CREATE TABLE counters (
    date TEXT NOT NULL,
    kind TEXT NOT NULL,
    count INTEGER NOT NULL,
    accepted INTEGER NOT NULL,
    dismissed INTEGER NOT NULL,
    PRIMARY KEY (date, kind)
) WITHOUT ROWID;

-- An agent's working state is kept no longer than the types of node that it writes.
CREATE TABLE agent_node_types (agent TEXT NOT NULL, type TEXT NOT NULL, PRIMARY KEY (agent, type)) WITHOUT ROWID;
INSERT INTO agent_node_types SELECT DISTINCT agent, type FROM nodes;

ALTER TABLE agent_state ADD COLUMN ts INTEGER NOT NULL DEFAULT 0;
UPDATE agent_state SET ts = (SELECT coalesce(max(ts), 0) FROM audit_log WHERE op = 'memory_write' AND target = agent);

-- Knowing who took a signal, and not who failed to, lets an agent that was not running have it later.
ALTER TABLE signals RENAME COLUMN owed_json TO takers_json;
UPDATE signals SET takers_json = (
    SELECT json_group_array(value) FROM json_each('["calendar", "comms", "finance", "wellness"]')
    WHERE value NOT IN (SELECT value FROM json_each(takers_json))
);

-- The person deletes nodes by id, so the id of a deleted node must never be given to another.
CREATE TABLE numbered_nodes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    agent TEXT NOT NULL,
    type TEXT NOT NULL,
    key TEXT NOT NULL,
    ts INTEGER NOT NULL,
    data_json TEXT NOT NULL,
    UNIQUE (agent, type, key)
);
CREATE TABLE numbered_edges (
    source INTEGER NOT NULL REFERENCES numbered_nodes ON DELETE CASCADE,
    kind TEXT NOT NULL,
    target INTEGER NOT NULL REFERENCES numbered_nodes ON DELETE CASCADE,
    PRIMARY KEY (source, kind, target)
) WITHOUT ROWID;
INSERT INTO numbered_nodes SELECT * FROM nodes;
INSERT INTO numbered_edges SELECT * FROM edges;
DROP TABLE edges;
DROP TABLE nodes;
ALTER TABLE numbered_nodes RENAME TO nodes;
ALTER TABLE numbered_edges RENAME TO edges;
CREATE INDEX nodes_by_time ON nodes (agent, type, ts);
CREATE INDEX nodes_by_type ON nodes (type, ts);
CREATE INDEX edges_by_target ON edges (target);
