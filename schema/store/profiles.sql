-- name: set_explanation
INSERT OR REPLACE INTO profiles VALUES (?, ?, ?, ?, ?, ?, ?);
-- name: was_explained
SELECT 1 FROM profiles WHERE finding_id = ? AND good = ? AND bad = ?;
-- name: explanation
SELECT functions, iif(good = ?2 AND bad = ?3, explanation, NULL) FROM profiles WHERE finding_id = ?1;
-- name: explanation_details
SELECT frames, output_diff FROM profiles WHERE finding_id = ?;
