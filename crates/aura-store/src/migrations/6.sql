-- The engine's state says where the open cards begin.
DROP INDEX open_cards;

-- Rows in the order of arrival are appended without moving others. An id that Aura gave spells the serial, so only
-- the `named` ones, whose id came with them, need an index.
CREATE TABLE numbered_candidates (
    serial INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    agent TEXT NOT NULL,
    named INTEGER NOT NULL,
    ts INTEGER NOT NULL,
    waiting INTEGER NOT NULL,
    standing_json TEXT NOT NULL,
    payload_json TEXT NOT NULL
);
INSERT INTO numbered_candidates SELECT serial, id, agent, TRUE, ts, waiting, standing_json, payload_json FROM candidates;
DROP TABLE candidates;
ALTER TABLE numbered_candidates RENAME TO candidates;
CREATE UNIQUE INDEX named_candidates ON candidates (id, agent) WHERE named;
CREATE INDEX waiting_candidates ON candidates (serial) WHERE waiting;
