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

-- Signals without an id. `slot` is the time, shifted left by 15 bits for the last 15 of the hash; `half` is its first half.
CREATE TABLE timed_signals (slot INTEGER PRIMARY KEY, half BLOB NOT NULL, takers_json TEXT NOT NULL);

-- The rows do not say which signals have an id, so each goes where either kind is looked for.
UPDATE signals SET identity = substr(identity, 9) WHERE length(identity) = 24;
WITH ends AS (SELECT *, hex(substr(identity, 15)) AS digits, '123456789ABCDEF' AS after_zero FROM signals)
INSERT OR IGNORE INTO timed_signals
SELECT ts * 32768 + (instr(after_zero, substr(digits, 1, 1)) % 8) * 4096 + instr(after_zero, substr(digits, 2, 1)) * 256
           + instr(after_zero, substr(digits, 3, 1)) * 16 + instr(after_zero, substr(digits, 4, 1)),
       substr(identity, 1, 8), takers_json
FROM ends;
