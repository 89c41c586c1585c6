-- name: set_coverage
INSERT OR REPLACE INTO coverage VALUES (?, ?);
-- name: coverage
SELECT document FROM coverage ORDER BY pipeline;
-- name: coverage_of
SELECT document FROM coverage WHERE pipeline = ?;
