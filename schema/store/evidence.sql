-- name: add_evidence
INSERT INTO evidence (origin, kind, is_end, good_id, bad_id, proven, unfinished, side_position,
                      pipeline, model, machine, terms, check_name, tries, message)
VALUES (?, ?, ?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id;
-- name: add_evidence_series
INSERT INTO evidence_series VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);
-- name: retire_evidence
UPDATE evidence SET is_retired = 1, is_new = 1 WHERE id = ?;
-- name: set_dormant
UPDATE evidence SET is_dormant = ?3, is_new = 1
WHERE origin = 'branch' AND pipeline = ?1 AND model = ?2 AND NOT is_retired AND is_dormant != ?3;
-- name: follow_evidence
-- A guest may have outlived its host, if it has now passed anything that can be a fix.
UPDATE evidence SET followed_id = ?2, is_new = is_new OR EXISTS (
    SELECT 1 FROM findings, evidence AS fix JOIN revisions ON revisions.id = fix.bad_id
    WHERE findings.id = evidence.finding_id
      AND (findings.good_id, findings.bad_id) IS NOT (evidence.good_id, evidence.bad_id)
      AND fix.origin = 'branch' AND NOT fix.is_retired AND (fix.is_end OR fix.kind = 'improvement')
      AND depth > coalesce((SELECT depth FROM revisions WHERE id = evidence.followed_id), -1))
WHERE id = ?1;
-- name: finish_evidence
UPDATE evidence SET unfinished = 0, is_new = 1 WHERE id = ?;
-- name: link_evidence
UPDATE evidence SET finding_id = nullif(?2, 0) WHERE id = ?1;
-- name: age_evidence
UPDATE evidence SET is_new = 0 WHERE origin = ? AND is_new;

-- name: evidence
SELECT evidence.origin, evidence.kind, is_end, good.hash, bad.hash, evidence.proven,
       evidence.unfinished,
       coalesce(CASE evidence.origin WHEN 'branch' THEN bad.depth
                                     WHEN 'import' THEN coalesce(bad.depth, (1 << 30) + bad.rank)
                                     ELSE side_position END, -1),
       pipeline, model, machine, terms, is_dormant, check_name, tries, evidence.message, finding_id,
       state, is_new, followed.hash, coalesce(followed.depth, -1)
FROM evidence
JOIN revisions AS bad ON bad.id = evidence.bad_id
LEFT JOIN revisions AS good ON good.id = evidence.good_id
LEFT JOIN revisions AS followed ON followed.id = followed_id
LEFT JOIN findings ON findings.id = finding_id
WHERE evidence.id = ?;
-- name: evidence_series
SELECT pass, former_pass, metric, before, after, margin, total, threshold, leads
FROM evidence_series WHERE evidence_id = ? ORDER BY position;

-- name: branch_evidence
SELECT id FROM evidence WHERE origin = 'branch' AND NOT is_retired;
-- name: case_evidence
SELECT id FROM evidence WHERE origin = ? AND pipeline = ? AND model = ? AND NOT is_retired;
-- name: last_unfinished
SELECT evidence.id FROM evidence JOIN revisions ON revisions.id = bad_id
WHERE unfinished AND NOT is_retired AND origin = 'branch' AND NOT is_dormant AND depth IS NOT NULL
ORDER BY evidence.id DESC LIMIT 1;
-- name: imported_failures
SELECT DISTINCT pipeline, model, machine
FROM findings CROSS JOIN evidence ON finding_id = findings.id AND NOT is_retired
WHERE findings.origin = 'import' AND findings.kind IN ('crash', 'failed_check');
-- name: side_evidence
SELECT evidence.id
FROM json_each(?2) CROSS JOIN revisions ON hash = value CROSS JOIN evidence ON bad_id = revisions.id
WHERE +origin = ?1 AND NOT is_retired
  AND (?3 IS NULL OR good_id = (SELECT id FROM revisions WHERE hash = ?3));
-- name: finding_evidence
SELECT id FROM evidence WHERE finding_id = ? AND NOT is_retired;

-- name: has_new_evidence
SELECT 1 FROM evidence WHERE origin = ? AND is_new LIMIT 1;
-- name: oldest_new_evidence
SELECT coalesce(min(coalesce(depth, CASE origin WHEN 'import' THEN (1 << 30) + rank END)), 1 << 31)
FROM evidence INDEXED BY new_evidence JOIN revisions ON revisions.id = bad_id
WHERE origin = ? AND is_new;
-- name: unsettled_findings
SELECT findings.id FROM findings LEFT JOIN revisions ON revisions.id = settled_id
WHERE origin = ?1
  AND coalesce(depth, CASE origin WHEN 'import' THEN (1 << 30) + rank END, 1 << 31) >= ?2
ORDER BY findings.id;
-- name: loose_evidence
SELECT evidence.id FROM evidence JOIN revisions ON revisions.id = bad_id
WHERE finding_id IS NULL AND origin = ?1 AND NOT is_retired
  AND coalesce(depth, (1 << 30) + rank, 1 << 31) >= ?2;
