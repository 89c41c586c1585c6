-- A result's id now says its run and its track, so the table is its own index. The rows wait in a
-- temporary table, which lets the new table take the old one's pages.
PRAGMA secure_delete = OFF; -- or each of those pages is first written as zeros
CREATE TEMPORARY TABLE moved_results AS
SELECT (run_id << 32) + track_id AS id, toolchain_id, nullif(status, 'ok') AS failure, message,
       failed_pass, has_checks, figures
FROM results ORDER BY run_id, track_id;
DROP VIEW v_results;
DROP VIEW v_samples;
DROP TABLE results;

-- The ids that a run's results can have. That of a track is `first_result` plus the track's id.
ALTER TABLE runs ADD COLUMN first_result INTEGER AS (id << 32);
ALTER TABLE runs ADD COLUMN last_result INTEGER AS ((id << 32) + 0xFFFFFFFF);

-- Of several results for one case at one revision, the latest counts. Search by `id` alone: the
-- computed columns have no index.
CREATE TABLE results (
    id INTEGER PRIMARY KEY,
    toolchain_id INTEGER NOT NULL REFERENCES toolchains,
    failure TEXT, -- the status, unless that is ok
    message TEXT,
    failed_pass TEXT,
    has_checks INTEGER NOT NULL,
    figures TEXT NOT NULL, -- a JSON list by slot: a sample, a list of samples, or null
    run_id INTEGER AS (id >> 32) REFERENCES runs,
    track_id INTEGER AS (id & 0xFFFFFFFF) REFERENCES tracks,
    status TEXT AS (coalesce(failure, 'ok'))
) STRICT;
INSERT INTO results SELECT * FROM moved_results;
DROP TABLE moved_results;

CREATE VIEW v_results AS
SELECT runs.id AS run, hash AS revision, depth, machines.name AS machine, pipeline, model, counters,
       status, message, failed_pass, import_digest IS NOT NULL AS imported,
       datetime(created, 'unixepoch') AS stored
FROM revisions
JOIN runs ON revision_id = revisions.id
CROSS JOIN results ON results.id BETWEEN first_result AND last_result
JOIN tracks ON tracks.id = track_id
JOIN cases ON cases.id = case_id
JOIN machines ON machines.id = tracks.machine_id;

-- The order of the joins is fixed, so that each filter applies before figures are unpacked.
CREATE VIEW v_samples AS
SELECT runs.id AS run, hash AS revision, depth, machines.name AS machine, pipeline, model, counters,
       nullif(pass, '') AS pass, metric, coalesce(sample.key, 0) + 1 AS repeat,
       CAST(sample.atom AS REAL) AS value
FROM revisions
JOIN runs ON revision_id = revisions.id
JOIN machines ON machines.id = runs.machine_id
CROSS JOIN cases
CROSS JOIN tracks ON case_id = cases.id AND tracks.machine_id = runs.machine_id
CROSS JOIN results ON results.id = first_result + tracks.id
CROSS JOIN series ON series.track_id = tracks.id
CROSS JOIN json_each(figures, '$[' || slot || ']') AS sample
WHERE sample.atom IS NOT NULL;

-- Imports now drop the spaces around a machine's name, and have to find their earlier series.
UPDATE OR IGNORE machines SET name = trim(name, char(32, 9, 10, 13))
WHERE id NOT IN (SELECT machine_id FROM runs WHERE import_digest IS NULL);
UPDATE evidence SET machine = trim(machine, char(32, 9, 10, 13))
WHERE origin = 'import' AND machine NOT IN (SELECT name FROM machines);

-- A watch now holds its first level too.
DELETE FROM watches;
