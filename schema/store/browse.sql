-- name: measured_pipelines
SELECT DISTINCT pipeline FROM cases JOIN tracks ON case_id = cases.id ORDER BY pipeline;

-- name: measured_metrics
SELECT metric, count(*)
FROM cases
CROSS JOIN tracks ON case_id = cases.id
CROSS JOIN series ON series.track_id = tracks.id AND pass = ?3
WHERE (?1 IS NULL OR pipeline = ?1) AND (?2 IS NULL OR model = ?2)
  AND (?4 IS NULL OR tracks.id IN (
      SELECT track_id FROM revisions CROSS JOIN runs ON revision_id = revisions.id
      CROSS JOIN results ON results.id BETWEEN first_result AND last_result WHERE hash = ?4))
GROUP BY metric;

-- name: timeline
SELECT hash, subject, coalesce(depth, -1), coalesce(nullif(committed, 0), min(created))
FROM revisions JOIN runs ON revision_id = revisions.id
GROUP BY revisions.id HAVING depth IS NOT NULL OR (count(import_digest) > 0 AND NOT is_passed_by)
ORDER BY depth DESC NULLS FIRST, rank DESC;

-- name: shared_cases
SELECT count(DISTINCT later.track_id)
FROM runs AS head
CROSS JOIN results AS later ON later.id BETWEEN head.first_result AND head.last_result
CROSS JOIN runs AS base
CROSS JOIN results AS earlier ON earlier.id = base.first_result + later.track_id
WHERE base.revision_id = (SELECT id FROM revisions WHERE hash = ?1)
  AND head.revision_id = (SELECT id FROM revisions WHERE hash = ?2);

-- name: judged_against
SELECT coalesce(
    (SELECT base FROM jobs WHERE head = ?1 AND kind = 'compare' AND state = 'done' ORDER BY id DESC),
    (SELECT good.hash FROM findings JOIN revisions AS good ON good.id = good_id
                                    JOIN revisions AS bad ON bad.id = bad_id
     WHERE bad.hash = ?1 ORDER BY findings.id DESC));

-- name: last_verdict_on
SELECT max(id) FROM jobs WHERE head = ? AND verdict IS NOT NULL;

-- name: finding_marks
SELECT findings.id, kind, state, hash
FROM findings JOIN revisions ON revisions.id = bad_id
WHERE origin IN ('branch', 'import') AND state != 'withdrawn' AND kind != 'unstable' AND EXISTS (
    SELECT 1 FROM finding_series
    WHERE finding_id = findings.id AND pipeline = ?1 AND (?2 IS NULL OR model = ?2)
      AND (?3 = '' OR pass = ?3) AND metric IN (?4, ''));

-- name: finding_commits
SELECT hash, subject, author, committed FROM finding_revisions JOIN revisions ON id = revision_id
WHERE finding_id = ? AND subject IS NOT NULL ORDER BY committed DESC, id;

-- name: search_revisions
SELECT hash, subject, author, committed FROM revisions
WHERE instr(lower(hash), lower(?1)) = 1 OR instr(lower(subject), lower(?1))
   OR instr(lower(author), lower(?1))
ORDER BY instr(lower(hash), lower(?1)) = 1 DESC, committed DESC, id DESC LIMIT ?2;

-- name: search_passes
SELECT pipeline, pass, count(DISTINCT model)
FROM cases
CROSS JOIN tracks ON case_id = cases.id
CROSS JOIN series ON track_id = tracks.id
WHERE instr(lower(pass), lower(?1))
GROUP BY pass, pipeline ORDER BY length(pass), pass, pipeline LIMIT ?2;

-- name: search_cases
SELECT DISTINCT pipeline, model, 1 FROM cases JOIN tracks ON case_id = cases.id
WHERE instr(lower(pipeline || ' ' || model), lower(?1)) ORDER BY pipeline, model LIMIT ?2;
