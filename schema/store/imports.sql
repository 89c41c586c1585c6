-- name: imported_runs
SELECT run_id, name, hash FROM run_order JOIN machines ON machines.id = machine_id
WHERE imported ORDER BY position, run_id;

-- name: worst_track
SELECT tracks.id
FROM cases
CROSS JOIN tracks ON case_id = cases.id
CROSS JOIN results ON results.id = (?1 << 32) + tracks.id
WHERE pipeline = ?2 AND model = ?3 AND status != 'unmeasured'
ORDER BY status = 'ok', NOT EXISTS (
    SELECT 1 FROM checks WHERE run_id = ?1 AND track_id = tracks.id AND NOT ok) LIMIT 1;
-- name: nearest_track
SELECT name, counters
FROM cases CROSS JOIN tracks ON case_id = cases.id JOIN machines ON machines.id = machine_id
WHERE pipeline = ?1 AND model = ?2 AND (name, counters, definition) != (?3, ?4, ?5)
ORDER BY name != ?3, counters != ?4 LIMIT 1;

-- name: unplaced_imports
SELECT hash, committed, rank FROM revisions
WHERE id IN (SELECT revision_id FROM runs WHERE import_digest IS NOT NULL) AND depth IS NULL
ORDER BY rank;
-- name: rank_revision
UPDATE revisions SET rank = ?2 WHERE hash = ?1;
-- name: pass_by_commits
WITH imported AS (
    SELECT * FROM revisions WHERE id IN (SELECT revision_id FROM runs WHERE import_digest IS NOT NULL))
UPDATE revisions SET is_passed_by = 1
WHERE id IN (SELECT id FROM imported WHERE depth IS NULL AND NOT is_passed_by
               AND committed < (SELECT max(committed) FROM imported WHERE depth IS NOT NULL));

-- name: watch
SELECT hash, state FROM watches JOIN revisions ON id = revision_id WHERE track_id = ?;
-- name: set_watch
INSERT INTO watches VALUES (?, (SELECT id FROM revisions WHERE hash = ?), ?)
ON CONFLICT DO UPDATE SET revision_id = excluded.revision_id, state = excluded.state;
