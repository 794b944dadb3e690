-- Finds a topic's episode. Repeats have none of their own, and so stay out of the index.
ALTER TABLE candidates ADD COLUMN topic TEXT;
CREATE INDEX candidates_by_topic ON candidates (topic) WHERE topic IS NOT NULL;
-- Finds the topics that a reworded repeat may belong to. Only a store with an encoder fills it in.
ALTER TABLE candidates ADD COLUMN gist TEXT;
CREATE INDEX candidates_by_gist ON candidates (gist) WHERE gist IS NOT NULL;

-- Each arrival of an SMS, under a keyed hash of its sender and text. `half` is the first half of its signal's hash.
CREATE TABLE sms_sightings (
    content BLOB NOT NULL,
    half BLOB NOT NULL,
    ts INTEGER NOT NULL,
    sighting_json TEXT NOT NULL,
    PRIMARY KEY (content, half)
) WITHOUT ROWID;

-- The promise to a new store's first three cards does not begin again.
UPDATE settings
SET value = json_set(value, '$.first_cards', min(3, (SELECT count(*) FROM cards WHERE payload_json ->> 'surface' != 'SILENT')))
WHERE key = 'engine_state';

-- When a node began, and the fields of its data that are lists of timed rows. Erasing a time range goes by both.
ALTER TABLE nodes ADD COLUMN start INTEGER;
ALTER TABLE nodes ADD COLUMN parts_json TEXT;
UPDATE nodes
SET start = coalesce(
    CAST(round(unixepoch(data_json ->> '$.times[0]', 'subsec') * 1000) AS INTEGER),
    ts - 1000 * (unixepoch(data_json ->> '$.days[1]') - unixepoch(data_json ->> '$.days[0]')))
WHERE (agent, type) = ('calendar', 'Event');
UPDATE nodes
SET parts_json = CASE
    WHEN data_json -> 'sleeps' IS NOT NULL THEN '{"readings":0,"sleeps":0}'
    WHEN data_json -> 'readings' IS NOT NULL THEN '{"readings":0}'
    WHEN data_json -> 'messages' IS NOT NULL THEN '{"messages":0}'
    WHEN data_json -> 'quarter_hours' IS NOT NULL THEN '{"quarter_hours":900}' END
WHERE (agent, type) IN (VALUES ('wellness', 'HealthSnapshot'), ('comms', 'Conversation'));

-- The calendar events and the agents' shown candidates that have gone, by a keyed hash of their ids. `purged_ts` is the end
-- of an event that retention took, or when a candidate came.
CREATE TABLE tombstones (hash BLOB PRIMARY KEY, purged_ts INTEGER) WITHOUT ROWID;

-- The time ranges that the person has erased.
CREATE TABLE erased_spans (since INTEGER NOT NULL, until INTEGER NOT NULL);

-- The senders whom the person has erased, by a keyed hash of their nodes' keys, and when.
CREATE TABLE erased_senders (hash BLOB PRIMARY KEY, ts INTEGER NOT NULL) WITHOUT ROWID;

-- What the built-in agents' candidates drew on: by kind, the types of node and the hours before and after they came.
WITH reach (agent, kind, owner, type, before_h, after_h) AS (VALUES
    ('calendar', 'SHOW_BRIEF', 'calendar', 'Event', 0, 48),
    ('calendar', 'SHOW_BRIEF', 'comms', 'Conversation', 24, 6),
    ('calendar', 'SHOW_BRIEF', 'wellness', 'HealthSnapshot', 12, 6),
    ('calendar', 'LEAVE_BY_ALERT', 'calendar', 'Event', NULL, NULL),
    ('comms', '*', 'comms', 'Conversation', 6, 1),
    ('finance', 'SURFACE_ANOMALY', 'finance', 'Transaction', 120, 16),
    ('finance', 'PROJECT_BALANCE', 'finance', 'Transaction', 2160, 16),
    ('wellness', '*', 'wellness', 'HealthSnapshot', 16, 1),
    ('wellness', 'MUTE_*', 'comms', 'Conversation', 1, 1))
UPDATE candidates
SET standing_json = json_set(standing_json, '$.drew_on', json((
    SELECT json_group_array(json_object(
        'agent', owner, 'type', type, 'key', payload_json ->> '$.data.event_id',
        'since', ts - before_h * 3600000, 'until', ts + after_h * 3600000))
    FROM reach WHERE reach.agent = candidates.agent AND payload_json ->> 'kind' GLOB reach.kind)))
WHERE agent IN (SELECT agent FROM reach);

-- What the person has connected, and who may post. A removed one keeps its row, without `config_json` or `token_hash`, so
-- that restoring a backup does not bring it back.
CREATE TABLE connections (
    name TEXT NOT NULL PRIMARY KEY,
    since INTEGER NOT NULL,
    config_json TEXT,
    cursor_json TEXT,
    down_since INTEGER,
    error TEXT
);
CREATE TABLE senders (name TEXT NOT NULL PRIMARY KEY, since INTEGER NOT NULL, token_hash TEXT);

-- What each connection was last sent of each recent card.
CREATE TABLE sendings (
    connection TEXT NOT NULL,
    card INTEGER NOT NULL,
    ts INTEGER NOT NULL,
    sending_json TEXT NOT NULL,
    PRIMARY KEY (connection, card)
) WITHOUT ROWID;

-- What a screen lists: the latest cards of each sort, the cards that were lost, and the best of what ended unseen.
CREATE INDEX cards_by_time ON cards (payload_json ->> 'surface' = 'SILENT', ts, serial, payload_json ->> 'expires_at');
CREATE INDEX lost_cards ON cards (ts) WHERE payload_json ->> 'delivery' = 'failed';
CREATE INDEX unseen_candidates ON candidates (ts, (payload_json ->> 'value') + (payload_json ->> 'priority' IS 'urgent'))
WHERE NOT waiting AND standing_json ->> 'state' NOT IN ('shown', 'repeat');

-- The messages that the person has kept for training. `ts` is when they did, and `drew_on_json` is by what erasing finds one.
CREATE TABLE examples (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    agent TEXT NOT NULL,
    ts INTEGER NOT NULL,
    message_ts INTEGER NOT NULL,
    signal_id TEXT,
    drew_on_json TEXT NOT NULL,
    labels_json TEXT NOT NULL,
    text TEXT NOT NULL
);

-- Personal adapters, of which an agent's last is in use. One learned from messages of [since, until], from `learned` on,
-- and from no example after `last_kept`.
CREATE TABLE adapters (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    agent TEXT NOT NULL,
    ts INTEGER NOT NULL,
    since INTEGER NOT NULL,
    until INTEGER NOT NULL,
    learned INTEGER NOT NULL,
    last_kept INTEGER NOT NULL,
    result_json TEXT NOT NULL,
    config BLOB NOT NULL,
    head BLOB NOT NULL,
    weights BLOB NOT NULL
);

-- Each agent's last training, and how far it had read.
CREATE TABLE trainings (agent TEXT NOT NULL PRIMARY KEY, ts INTEGER NOT NULL, mark_json TEXT NOT NULL, result_json TEXT NOT NULL);
