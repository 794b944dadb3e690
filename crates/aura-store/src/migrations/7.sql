-- A trace's id spells its serial in base 36, so it needs no index, which cost each decision a page.
CREATE TABLE numbered_traces (
    trace_id TEXT NOT NULL,
    ts INTEGER NOT NULL,
    payload_json TEXT NOT NULL,
    outcome TEXT NOT NULL,
    salt BLOB NOT NULL,
    audit_seq INTEGER NOT NULL,
    serial INTEGER PRIMARY KEY
);
WITH RECURSIVE reading(trace_id, digits, serial) AS (
    SELECT trace_id, substr(trace_id, 4), 0 FROM traces
    UNION ALL
    SELECT trace_id, substr(digits, 2), 36 * serial + instr('123456789abcdefghijklmnopqrstuvwxyz', substr(digits, 1, 1))
    FROM reading WHERE digits != ''
)
INSERT INTO numbered_traces SELECT traces.*, serial FROM reading JOIN traces USING (trace_id) WHERE digits = '';
DROP TABLE traces;
ALTER TABLE numbered_traces RENAME TO traces;

-- Retention finds nodes through each agent's index.
DROP INDEX nodes_by_type;

-- Only signals with an id are looked for among the recent ones, and the rows do not say which those are.
UPDATE signals SET identity = substr(identity, 9) WHERE length(identity) = 24;
