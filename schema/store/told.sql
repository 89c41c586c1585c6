-- name: told_steps
SELECT pipeline, model, machine, track_id, aspect, good.hash, bad.hash, unfinished, fixed.hash,
       fix_proven, tries, pass, before, after, total, size, margin, threshold
FROM told_steps
JOIN revisions AS bad ON bad.id = bad_id
LEFT JOIN revisions AS good ON good.id = good_id
LEFT JOIN revisions AS fixed ON fixed.id = fixed_id
WHERE finding_id = ? ORDER BY told_steps.rowid;
-- name: measured_range
SELECT good.hash, bad.hash
FROM told_steps JOIN revisions AS good ON good.id = good_id JOIN revisions AS bad ON bad.id = bad_id
WHERE finding_id = ? AND pipeline = ? AND model = ? ORDER BY told_steps.rowid LIMIT 1;
-- name: clear_told_steps
DELETE FROM told_steps WHERE finding_id = ?;
-- name: add_told_step
INSERT INTO told_steps
VALUES (?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?);
-- name: decision_taken
SELECT decision_id FROM findings WHERE id = ?;
-- name: take_decision
UPDATE findings SET decision_id = nullif(?2, 0) WHERE id = ?1;

-- name: unfinished_ranges
-- The sum of their lengths, which every step of a bisection shortens or splits, with their number.
SELECT sum(bad.depth - good.depth) + (count(*) << 32)
FROM told_steps INDEXED BY unfinished_steps
JOIN findings ON findings.id = finding_id
JOIN revisions AS good ON good.id = told_steps.good_id
JOIN revisions AS bad ON bad.id = told_steps.bad_id
WHERE told_steps.unfinished AND origin = 'branch' AND state != 'withdrawn'
  AND bad.depth IS NOT NULL;
-- name: imported_failures
SELECT DISTINCT pipeline, model, machine
FROM findings CROSS JOIN told_steps ON finding_id = findings.id
WHERE origin = 'import' AND kind IN ('crash', 'failed_check');
