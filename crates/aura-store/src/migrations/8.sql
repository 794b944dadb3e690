-- Finds a topic's episode. Repeats have none of their own, and so stay out of the index.
ALTER TABLE candidates ADD COLUMN topic TEXT;
CREATE INDEX candidates_by_topic ON candidates (topic) WHERE topic IS NOT NULL;

-- The promise to a new store's first three cards does not begin again.
UPDATE settings
SET value = json_set(value, '$.first_cards', min(3, (SELECT count(*) FROM cards WHERE payload_json ->> 'surface' != 'SILENT')))
WHERE key = 'engine_state';
