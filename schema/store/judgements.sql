-- name: unjudge
DELETE FROM judgements
WHERE case_id IN (SELECT id FROM cases WHERE pipeline = ? AND model = ?) AND revision_id = ?;
-- name: judge
INSERT INTO judgements VALUES (?, ?, ?, ?, ?, ?);
-- name: mark_judged
UPDATE revisions SET is_judged = 1 WHERE hash = ? AND NOT is_judged;
-- name: judgement_until
SELECT depth, terms, drift, reason, drift_metric
FROM revisions INDEXED BY judged_by_depth
CROSS JOIN cases ON pipeline = ?1 AND model = ?2
CROSS JOIN judgements ON case_id = cases.id AND revision_id = revisions.id
WHERE is_judged AND depth <= ?3 ORDER BY depth DESC LIMIT 1;
-- name: judgement_from
SELECT depth, terms, drift, reason, drift_metric
FROM revisions INDEXED BY judged_by_depth
CROSS JOIN cases ON pipeline = ?1 AND model = ?2
CROSS JOIN judgements ON case_id = cases.id AND revision_id = revisions.id
WHERE is_judged AND depth >= ?3 AND ?4 IN (0, terms) ORDER BY depth LIMIT 1;
-- name: judged_before
SELECT coalesce(max(depth), -1) FROM revisions WHERE is_judged AND depth < ?;
-- name: judged_after
SELECT coalesce(min(depth), -1) FROM revisions WHERE is_judged AND depth > ?;
-- name: has_departed
SELECT 1 FROM cases JOIN judgements ON case_id = cases.id JOIN revisions ON revisions.id = revision_id
WHERE pipeline = ? AND model = ? AND depth IS NULL LIMIT 1;
-- name: forget_departed
DELETE FROM judgements
WHERE case_id IN (SELECT id FROM cases WHERE pipeline = ? AND model = ?)
  AND revision_id IN (SELECT id FROM revisions WHERE is_judged AND depth IS NULL);

-- name: namesakes
SELECT pipeline, model FROM cases
WHERE definition = ?3 AND (pipeline != ?1 OR model != ?2)
  AND EXISTS (SELECT 1 FROM judgements WHERE case_id = cases.id)
ORDER BY model != ?2, pipeline != ?1, id DESC;
-- name: copy_cases
INSERT OR IGNORE INTO cases (pipeline, model, definition)
SELECT ?3, ?4, definition FROM cases WHERE pipeline = ?1 AND model = ?2;
-- name: rename_judgements
UPDATE OR REPLACE judgements SET case_id = new.id
FROM cases AS old JOIN cases AS new USING (definition)
WHERE case_id = old.id AND (old.pipeline, old.model, new.pipeline, new.model) = (?1, ?2, ?3, ?4);
-- name: rename_evidence
UPDATE evidence SET pipeline = ?3, model = ?4, is_dormant = 0, is_new = 1
WHERE origin = 'branch' AND pipeline = ?1 AND model = ?2 AND NOT is_retired;
-- name: rename_made_checks
UPDATE OR REPLACE made_checks SET pipeline = ?3, model = ?4 WHERE pipeline = ?1 AND model = ?2;

-- name: note_made_check
INSERT OR IGNORE INTO made_checks VALUES (?, ?, ?);
-- name: check_was_made
SELECT 1 FROM made_checks WHERE pipeline = ? AND model = ? AND name = ?;
