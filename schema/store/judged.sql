-- name: mark_judged
UPDATE revisions SET is_judged = 1 WHERE hash = ? AND NOT is_judged;
-- name: judge
INSERT INTO judgements SELECT ?3, ?4, ?5
WHERE NOT EXISTS (SELECT 1 FROM cases CROSS JOIN judgements ON case_id = cases.id AND revision_id = ?4
                  WHERE pipeline = ?1 AND model = ?2);
-- name: judged_until
SELECT depth + 1
FROM revisions INDEXED BY judged_by_depth
CROSS JOIN cases ON pipeline = ?1 AND model = ?2
CROSS JOIN judgements ON case_id = cases.id AND revision_id = revisions.id
WHERE is_judged AND depth <= ?3 ORDER BY depth DESC LIMIT 1;
-- name: judged_from
SELECT depth + 1
FROM revisions INDEXED BY judged_by_depth
CROSS JOIN cases ON pipeline = ?1 AND model = ?2
CROSS JOIN judgements ON case_id = cases.id AND revision_id = revisions.id
WHERE is_judged AND depth >= ?3 ORDER BY depth LIMIT 1;
-- name: any_judged_until
SELECT max(depth) + 1 FROM revisions WHERE is_judged AND depth <= ?;
-- name: any_judged_from
SELECT min(depth) + 1 FROM revisions WHERE is_judged AND depth >= ?;
-- name: judged_reason
SELECT reason
FROM revisions CROSS JOIN cases ON pipeline = ?1 AND model = ?2
CROSS JOIN judgements ON case_id = cases.id AND revision_id = revisions.id
WHERE hash = ?3;
-- name: has_marks_off_branch
SELECT 1 FROM cases JOIN judgements ON case_id = cases.id JOIN revisions ON revisions.id = revision_id
WHERE pipeline = ? AND model = ? AND depth IS NULL LIMIT 1;
-- name: forget_marks_off_branch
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
-- name: rename_told_steps
UPDATE told_steps SET pipeline = ?3, model = ?4 WHERE pipeline = ?1 AND model = ?2 AND machine IS NULL;
-- name: rename_finding_series
UPDATE finding_series SET pipeline = ?3, model = ?4
WHERE pipeline = ?1 AND model = ?2 AND machine IS NULL;
-- name: rename_decided
UPDATE decision_series SET pipeline = ?3, model = ?4 WHERE pipeline = ?1 AND model = ?2;
-- name: rename_made_checks
UPDATE OR REPLACE made_checks SET pipeline = ?3, model = ?4 WHERE pipeline = ?1 AND model = ?2;

-- name: note_made_check
INSERT OR IGNORE INTO made_checks VALUES (?, ?, ?);
-- name: check_was_made
SELECT 1 FROM made_checks WHERE pipeline = ? AND model = ? AND name = ?;
