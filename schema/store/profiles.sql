-- name: set_profile
INSERT OR REPLACE INTO profiles VALUES (?, ?, ?, ?, ?);
-- name: was_profiled
SELECT 1 FROM profiles WHERE finding_id = ? AND good = ? AND bad = ?;
-- name: profile_functions
SELECT functions FROM profiles WHERE finding_id = ?;
-- name: profile_frames
SELECT frames FROM profiles WHERE finding_id = ?;
