-- name: add_machine
INSERT INTO machines (name) VALUES (?1) ON CONFLICT DO UPDATE SET name = ?1 RETURNING id;
-- name: add_run
INSERT INTO runs (revision_id, machine_id, import_digest) VALUES (?, ?, ?)
ON CONFLICT DO NOTHING RETURNING id;
-- name: rank_by_run
UPDATE revisions SET rank = ?2 WHERE id = ?1 AND rank IS NULL;
-- name: set_sitting
UPDATE runs SET sitting = ?2, partner_id = nullif(?3, 0) WHERE id = ?1;
-- name: find_case
SELECT id FROM cases WHERE pipeline = ? AND model = ? AND definition = ?;
-- name: add_case
INSERT INTO cases (pipeline, model, definition) VALUES (?, ?, ?) RETURNING id;
-- name: find_track
SELECT id FROM tracks
WHERE case_id = ? AND machine_id = (SELECT machine_id FROM runs WHERE id = ?) AND counters = ?;
-- name: add_track
INSERT INTO tracks (case_id, machine_id, counters)
VALUES (?, (SELECT machine_id FROM runs WHERE id = ?), ?) RETURNING id;
-- name: find_toolchain
SELECT id FROM toolchains WHERE digest = ?;
-- name: add_toolchain
INSERT INTO toolchains (digest) VALUES (?) RETURNING id;
-- name: track_slots
SELECT pass, metric, slot, parent FROM series WHERE track_id = ? ORDER BY pass, metric;
-- name: add_series
INSERT INTO series VALUES (?, ?, ?, ?, ?);
-- name: set_parent
UPDATE series SET parent = ?3 WHERE track_id = ?1 AND pass = ?2;
-- name: add_result
INSERT INTO results VALUES ((? << 32) + ?, ?, nullif(?, 'ok'), ?, ?, ?, ?, nullif(?, 0), nullif(?, 0));
-- name: add_check
INSERT INTO checks VALUES (?, ?, ?, ?, ?, ?);

-- name: result
SELECT pipeline, model, counters, definition, track_id,
       run_id, status, message, failed_pass, figures, has_checks, input_list
FROM results JOIN tracks ON tracks.id = track_id JOIN cases ON cases.id = case_id
WHERE results.id = (? << 32) + ?;
-- name: result_checks
SELECT name, ok, message, blames_machine FROM checks WHERE run_id = ? AND track_id = ? ORDER BY rowid;

-- name: results_under
SELECT runs.id, tracks.id, sitting, (SELECT hash FROM revisions WHERE id = partner_id), output
FROM revisions
CROSS JOIN machines
CROSS JOIN tracks ON case_id = ?3 AND tracks.machine_id = machines.id AND counters = ?4
CROSS JOIN runs ON revision_id = revisions.id AND runs.machine_id = machines.id
CROSS JOIN results ON results.id = first_result + tracks.id
CROSS JOIN toolchains ON toolchains.id = toolchain_id
WHERE hash = ?1 AND machines.name = ?2 AND digest = ?5
ORDER BY runs.id;
-- name: latest_output
SELECT output
FROM revisions
CROSS JOIN runs ON revision_id = revisions.id
CROSS JOIN results ON results.id = first_result + ?2
WHERE hash = ?1 ORDER BY runs.id DESC LIMIT 1;

-- name: revision_results
-- With max(), SQLite takes the other columns from the row that has the maximum.
SELECT max(runs.id), track_id, machines.name
FROM revisions
CROSS JOIN runs ON revision_id = revisions.id
CROSS JOIN machines ON machines.id = runs.machine_id
CROSS JOIN results ON results.id BETWEEN first_result AND last_result
CROSS JOIN tracks ON tracks.id = track_id
CROSS JOIN cases ON cases.id = case_id
WHERE hash = ?1 AND (?2 IS NULL OR pipeline = ?2) AND (?3 IS NULL OR model = ?3)
GROUP BY machines.name, pipeline, model, counters LIMIT ?4 OFFSET ?5;

-- name: result_pairs
-- Starts with the columns of `result`.
SELECT pipeline, model, counters, definition, tracks.id,
       head.run_id, head.status, head.message, head.failed_pass, head.figures, head.has_checks, head.input_list,
       base.run_id, base.status, base.message, base.failed_pass, base.figures, base.has_checks, base.input_list
FROM results AS head
CROSS JOIN tracks ON tracks.id = head.track_id
CROSS JOIN cases ON cases.id = case_id
LEFT JOIN results AS base ON base.id = (?2 << 32) + tracks.id
WHERE head.id BETWEEN ?1 << 32 AND (?1 << 32) + 0xFFFFFFFF
  AND (?3 IS NULL OR pipeline = ?3) AND (?4 IS NULL OR model = ?4);
-- name: runs_with_base
-- The runs of a revision, newest first, each with the latest of another on the same machine.
SELECT head.id, name, count(*) OVER (PARTITION BY head.machine_id) > 1,
       (SELECT max(id) FROM runs
        WHERE revision_id = (SELECT id FROM revisions WHERE hash = ?2) AND machine_id = head.machine_id)
FROM revisions
JOIN runs AS head ON head.revision_id = revisions.id
JOIN machines ON machines.id = head.machine_id
WHERE hash = ?1 ORDER BY name, head.id DESC;
-- name: runs_of_track
SELECT run_id, input_list
FROM revisions
CROSS JOIN runs ON revision_id = revisions.id
CROSS JOIN results ON results.id = first_result + ?2
WHERE hash = ?1 ORDER BY runs.id DESC;

-- name: runs
SELECT runs.id, hash, machines.name, created, import_digest IS NOT NULL,
       (SELECT count(*) FROM results WHERE results.id BETWEEN first_result AND last_result)
FROM (SELECT * FROM runs ORDER BY id DESC LIMIT ? OFFSET ?) AS runs
JOIN revisions ON revisions.id = revision_id JOIN machines ON machines.id = machine_id
ORDER BY runs.id DESC;
