-- name: series_of_pass
SELECT pipeline, model, pass, metric, counters, machines.name, track_id, slot,
       (SELECT count(*) FROM cases AS older
        WHERE older.pipeline = cases.pipeline AND older.model = cases.model AND older.id <= cases.id)
FROM cases
CROSS JOIN tracks ON case_id = cases.id
CROSS JOIN machines ON machines.id = machine_id
CROSS JOIN series ON track_id = tracks.id AND pass = ?3
WHERE (?1 IS NULL OR pipeline = ?1) AND (?2 IS NULL OR model = ?2) AND (?4 IS NULL OR metric = ?4)
ORDER BY pipeline, model, metric, track_id LIMIT ?5 OFFSET ?6;

-- name: series_of_any_pass
SELECT pipeline, model, pass, metric, counters, machines.name, track_id, slot,
       (SELECT count(*) FROM cases AS older
        WHERE older.pipeline = cases.pipeline AND older.model = cases.model AND older.id <= cases.id)
FROM cases
CROSS JOIN tracks ON case_id = cases.id
CROSS JOIN machines ON machines.id = machine_id
CROSS JOIN series ON track_id = tracks.id
WHERE (?1 IS NULL OR pipeline = ?1) AND (?2 IS NULL OR model = ?2) AND (?4 IS NULL OR metric = ?4)
ORDER BY pipeline, model, pass, metric, track_id LIMIT ?5 OFFSET ?6;

-- name: series_of_track
SELECT pipeline, model, pass, metric, counters, machines.name, track_id, slot,
       (SELECT count(*) FROM cases AS older
        WHERE older.pipeline = cases.pipeline AND older.model = cases.model AND older.id <= cases.id)
FROM tracks
JOIN cases ON cases.id = case_id
JOIN machines ON machines.id = machine_id
JOIN series ON track_id = tracks.id
WHERE tracks.id = ? ORDER BY pass, metric;

-- name: runs_newest_first
SELECT run_id, position, hash, subject, committed FROM run_order
WHERE imported OR (is_on_branch AND NOT ?) ORDER BY position DESC, run_id DESC;

-- name: run_figures
SELECT track_id, figures, toolchain_id, input_list FROM results
WHERE id BETWEEN (?1 << 32) + ?2 AND (?1 << 32) + ?3 AND status = 'ok';
