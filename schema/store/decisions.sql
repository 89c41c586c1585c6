-- name: add_decision
INSERT INTO decisions (finding_id, reason, good_id, bad_id)
SELECT id, ?2, good_id, bad_id FROM findings WHERE id = ?1 RETURNING id;
-- name: add_decision_series
INSERT INTO decision_series
SELECT ?1, position, pipeline, model, pass, metric, before, after
FROM finding_series WHERE finding_id = ?2 AND metric != ''
UNION ALL
SELECT ?1, -told_steps.rowid, pipeline, model, '', aspect, NULL, NULL
FROM findings JOIN told_steps ON finding_id = findings.id
WHERE findings.id = ?2 AND kind IN ('crash', 'failed_check');
-- name: decisions
SELECT decisions.id, finding_id, decisions.reason, kind, origin, good.hash, bad.hash
FROM decisions
JOIN findings ON findings.id = finding_id
JOIN revisions AS bad ON bad.id = decisions.bad_id
LEFT JOIN revisions AS good ON good.id = decisions.good_id
WHERE decisions.id IN (SELECT max(id) FROM decisions GROUP BY finding_id) ORDER BY decisions.id;
-- name: decision_series
SELECT pipeline, model, pass, metric, before, after
FROM decision_series WHERE decision_id = ? ORDER BY position;
