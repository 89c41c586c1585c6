-- name: set_explanation
INSERT OR REPLACE INTO profiles VALUES (?, ?, ?, ?, ?, ?, ?);
-- name: was_explained
SELECT 1 FROM profiles WHERE finding_id = ? AND good = ? AND bad = ?;
-- name: explanation
SELECT functions, explanation FROM profiles WHERE finding_id = ?;
-- name: explanation_details
SELECT frames, output_diff FROM profiles WHERE finding_id = ?;
