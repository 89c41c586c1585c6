-- name: add_alert
INSERT INTO alerts (delivery, target, payload) VALUES (?, ?, ?) RETURNING id;
-- name: forget_alerts
DELETE FROM alerts WHERE state = ? AND id <= ?;
-- name: next_alerts
SELECT id, delivery, target, payload, state, attempts, due, error, created FROM alerts
WHERE id IN (SELECT min(id) FROM alerts WHERE state = 'waiting' GROUP BY target);
-- name: undelivered_alerts
SELECT id, delivery, target, payload, state, attempts, due, error, created FROM alerts
WHERE state IN ('waiting', 'abandoned') ORDER BY id DESC LIMIT ?;
-- name: move_alert
UPDATE alerts SET state = ?2, attempts = attempts + 1, due = ?3, error = ?4
WHERE id = ?1;
-- name: retry_alerts
UPDATE alerts SET state = 'waiting', attempts = 0, due = 0, created = strftime('%s')
WHERE ('alert', state, 'waiting') IN transitions;
-- name: count_alerts
SELECT count(*) FROM alerts WHERE state = ?;
-- name: postpone_alert
UPDATE alerts SET due = ?2 WHERE id = ?1;
