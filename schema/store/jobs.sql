-- name: add_job
INSERT INTO jobs (kind, source, priority, schedule, base, head, pipelines, every, pull, finding_id,
                  is_unmerged)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id;
-- name: forget_jobs
-- An old job stays while something is still answered from it.
DELETE FROM jobs AS old
WHERE id <= (SELECT max(id) FROM jobs) - ? AND finished IS NOT NULL
  AND EXISTS (SELECT 1 FROM jobs WHERE source = old.source AND id > old.id)
  AND (schedule IS NULL OR EXISTS (SELECT 1 FROM jobs WHERE schedule = old.schedule AND id > old.id))
  AND (pull = 0 OR NOT EXISTS (
      SELECT 1 FROM job_findings CROSS JOIN findings ON findings.id = finding_id
      WHERE job_id = old.id AND findings.state IN ('open', 'accepted')));
-- name: queued_twin
SELECT id FROM jobs
WHERE state = 'queued' AND kind = ? AND source = ? AND schedule IS ? AND base IS ? AND head IS ?
  AND pipelines = ? AND pull = ? AND is_unmerged = ?;
-- name: job
SELECT kind, source, state, schedule, base, head, pipelines, every, pull, progress, error,
       input_is_bad, created, finished, finding_id, is_unmerged
FROM jobs WHERE id = ?;
-- name: live_jobs
SELECT id FROM jobs WHERE state IN ('queued', 'running') ORDER BY priority DESC, id;
-- name: jobs
SELECT id FROM jobs WHERE ?1 IS NULL OR state = ?1 ORDER BY id DESC LIMIT ?2 OFFSET ?3;
-- name: last_job_of_schedule
SELECT max(id) FROM jobs WHERE schedule = ?;
-- name: last_job_of_source
SELECT id FROM jobs WHERE source = ? ORDER BY id DESC LIMIT 1;
-- name: last_job_of_pull
SELECT max(id) FROM jobs WHERE pull = ?;
-- name: count_jobs
SELECT count(*) FROM jobs WHERE state = ?;
-- name: move_job
UPDATE jobs SET state = ?2, error = ?3, input_is_bad = ?4, progress = NULL,
                finished = CASE WHEN ?2 NOT IN ('queued', 'running') THEN strftime('%s') END
WHERE id = ?1 RETURNING 1;
-- name: aim_job
UPDATE jobs SET base = ?2, head = ?3 WHERE id = ?1;
-- name: set_verdict
UPDATE jobs SET verdict = ?2 WHERE id = ?1;
-- name: job_verdict
SELECT verdict FROM jobs WHERE id = ?;
-- name: set_progress
UPDATE jobs SET progress = ?2 WHERE id = ?1;
-- name: forget_hooks
DELETE FROM hook_deliveries WHERE received < strftime('%s') - 30 * 86400;
-- name: add_hook
INSERT INTO hook_deliveries (id) VALUES (?) ON CONFLICT DO NOTHING RETURNING 1;
