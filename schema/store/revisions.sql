-- name: find_revision
SELECT id FROM revisions WHERE hash = ?;
-- name: add_revision
INSERT INTO revisions (hash) VALUES (?) RETURNING id;
-- name: describe_revision
INSERT INTO revisions (hash, subject, author, committed) VALUES (?1, ?2, ?3, ?4)
ON CONFLICT (hash) DO UPDATE SET subject = ?2, author = ?3, committed = ?4;
-- name: revision
SELECT hash, subject, author, committed FROM revisions WHERE hash = ?;
-- name: place_revision
INSERT INTO revisions (hash, depth) VALUES (?1, nullif(?2, -1))
ON CONFLICT (hash) DO UPDATE SET depth = excluded.depth, is_passed_by = 0;
-- name: placed_revisions
SELECT depth, hash FROM revisions WHERE depth IS NOT NULL GROUP BY depth;
-- name: placed_ends
SELECT (SELECT min(depth) FROM revisions WHERE depth IS NOT NULL),
       (SELECT max(depth) FROM revisions WHERE depth IS NOT NULL);
-- name: placed_at
SELECT hash FROM revisions WHERE depth = ?;
-- name: revision_is_placed
SELECT depth IS NOT NULL FROM revisions WHERE hash = ?;
-- name: cover_revision
UPDATE revisions SET covered = 1 WHERE hash = ?;
-- name: revision_status
SELECT nullif(status, 'unmeasured') FROM v_revisions WHERE revision = ?;
-- name: measured_revisions
SELECT hash FROM run_order GROUP BY position, revision_id ORDER BY position;
-- name: set_build
INSERT OR REPLACE INTO builds VALUES (?, ?, ?);
-- name: build_is_broken
SELECT NOT ok FROM builds JOIN revisions ON id = revision_id WHERE hash = ? AND recipe = ?;
-- name: pin
INSERT OR REPLACE INTO baselines VALUES (?, ?);
-- name: unpin
DELETE FROM baselines WHERE name = ? RETURNING 1;
-- name: pins
SELECT name, hash FROM baselines JOIN revisions ON id = revision_id ORDER BY baselines.rowid;
