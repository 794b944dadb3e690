-- Without a rowid, a row of over a kilobyte spills into pages of its own, and each decision rewrites the engine's state.
CREATE TABLE roomy_settings (key TEXT NOT NULL PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO roomy_settings SELECT * FROM settings;
DROP TABLE settings;
ALTER TABLE roomy_settings RENAME TO settings;

CREATE TABLE lessons (agent TEXT NOT NULL, kind TEXT NOT NULL, evidence_json TEXT NOT NULL, PRIMARY KEY (agent, kind));

-- Counts of taps become evidence: the latest 40 in proportion, at a middling stated value and the store's last time.
WITH RECURSIVE taps(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM taps WHERE n < 40)
INSERT INTO lessons
SELECT agent, kind, json_group_array(json_object(
    'about', -n,
    'at', (SELECT coalesce(max(ts), 0) FROM audit_log),
    'value', 0.7,
    'sign', iif(n * useful / (useful + dismissed) > (n - 1) * useful / (useful + dismissed), 'useful', 'dismissed')
))
FROM feedback JOIN taps ON n <= useful + dismissed GROUP BY agent, kind;
DROP TABLE feedback;

-- Today's plan. At most one row.
CREATE TABLE pace (id INTEGER PRIMARY KEY, payload_json TEXT NOT NULL);

-- How each day ended, and the figures of its erased decisions. Those still kept are counted when asked for.
CREATE TABLE day_counts (
    date TEXT NOT NULL,
    topic TEXT NOT NULL,
    name TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (date, topic, name)
) WITHOUT ROWID;
