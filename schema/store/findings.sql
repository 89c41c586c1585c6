-- name: add_finding
INSERT INTO findings (kind, state, origin, bad_id, proven, unfinished, lacks_commits)
VALUES (?, ?, ?, ?, 0, 0, 1) RETURNING id;
-- name: update_finding
UPDATE findings SET state = ?2, good_id = nullif(?3, 0), bad_id = ?4, proven = ?5, unfinished = ?6,
                    message = ?7, reason = ?8, fixed_id = nullif(?9, 0), fix_proven = ?10,
                    lacks_commits = lacks_commits OR good_id IS NOT nullif(?3, 0) OR bad_id != ?4
WHERE id = ?1;
-- name: has_commits
UPDATE findings SET lacks_commits = 0 WHERE id = ?;
-- name: announce_finding
UPDATE findings SET announced = ?2 WHERE id = ?1;
-- name: clear_finding_series
DELETE FROM finding_series WHERE finding_id = ?;
-- name: add_finding_series
INSERT INTO finding_series VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);
-- name: clear_contributors
DELETE FROM finding_contributors WHERE finding_id = ?;
-- name: add_contributor
INSERT INTO finding_contributors VALUES (?, ?, ?, ?, ?, ?);
-- name: clear_finding_revisions
DELETE FROM finding_revisions
WHERE finding_id = ?1 AND revision_id != (SELECT bad_id FROM findings WHERE id = ?1);
-- name: add_finding_revision
INSERT OR IGNORE INTO finding_revisions VALUES (?, ?);

-- name: finding
SELECT kind, good.hash, bad.hash, state, origin, bad.subject, bad.author, proven, unfinished,
       message, reason, fixed.hash, fix_proven, announced, opened
FROM findings
JOIN revisions AS bad ON bad.id = bad_id
LEFT JOIN revisions AS good ON good.id = good_id
LEFT JOIN revisions AS fixed ON fixed.id = fixed_id
WHERE findings.id = ?;
-- name: finding_series
SELECT pipeline, model, pass, former_pass, metric, before, after, margin, total, threshold, leads,
       machine
FROM finding_series WHERE finding_id = ? ORDER BY position;
-- name: finding_contributors
SELECT good, bad, subject, change FROM finding_contributors WHERE finding_id = ? ORDER BY position;

-- name: find_findings
SELECT id FROM findings
WHERE id IN (SELECT finding_id FROM json_each(?1) JOIN revisions ON hash = value
                                    JOIN finding_revisions ON revision_id = revisions.id
             UNION ALL SELECT id FROM findings WHERE ?1 IS NULL)
  AND origin IN (SELECT value FROM json_each(?2))
  AND (?3 IS NULL OR state = ?3) AND (?4 IS NULL OR kind = ?4)
  AND (coalesce(?5, ?6) IS NULL OR EXISTS (
      SELECT 1 FROM finding_series
      WHERE finding_id = findings.id AND (?5 IS NULL OR pipeline = ?5) AND (?6 IS NULL OR pass = ?6
        OR ?6 = (SELECT pass FROM v_finding_causes WHERE finding = findings.id))))
ORDER BY id LIMIT ?7 OFFSET ?8;
-- name: findings_without_commits
SELECT id FROM findings WHERE lacks_commits;
-- name: findings_with_news
SELECT id FROM findings WHERE origin IN ('branch', 'import') AND (state = 'open' OR announced != state)
  AND announced IS NOT 'not news'
ORDER BY id;
-- name: count_open_findings
SELECT count(*) FROM findings WHERE state = 'open' AND origin IN ('branch', 'import');
-- name: add_job_finding
INSERT OR IGNORE INTO job_findings VALUES (?, ?);
-- name: job_findings
SELECT finding_id FROM job_findings WHERE job_id = ?;
-- name: job_of_finding
SELECT max(job_id) FROM job_findings WHERE finding_id = ?;
