-- name: set_patch
INSERT OR REPLACE INTO patches VALUES (?, ?, ?, ?, ?);
-- name: patch
SELECT subject, authorship, commits, lines FROM revisions JOIN patches ON bad_id = id
WHERE hash = ?2 AND good_id = coalesce((SELECT id FROM revisions WHERE hash = ?1), 0);
