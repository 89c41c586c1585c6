-- name: add_step
INSERT OR IGNORE INTO finding_steps VALUES (?, ?, ?, ?, ?);
-- name: steps
SELECT hash, commits, position, outcome
FROM finding_steps JOIN revisions ON id = revision_id
WHERE finding_id = ? ORDER BY finding_steps.rowid;
