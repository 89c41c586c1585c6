-- name: set_profile
INSERT OR REPLACE INTO profiles VALUES (?, ?, ?);
-- name: profile_functions
SELECT functions FROM profiles WHERE finding_id = ?;
-- name: profile_frames
SELECT frames FROM profiles WHERE finding_id = ?;
