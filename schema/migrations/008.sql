-- Conclusions are derived each time. What stays of the evidence is where each finding's steps lie.

-- See schema/told.h.
CREATE TABLE told_steps (
    finding_id INTEGER NOT NULL REFERENCES findings,
    pipeline TEXT NOT NULL,
    model TEXT NOT NULL,
    machine TEXT,
    track_id INTEGER NOT NULL,
    aspect TEXT NOT NULL,
    good_id INTEGER REFERENCES revisions,
    bad_id INTEGER NOT NULL REFERENCES revisions,
    unfinished INTEGER NOT NULL,
    fixed_id INTEGER REFERENCES revisions,
    fix_proven INTEGER NOT NULL,
    tries INTEGER NOT NULL,
    pass TEXT NOT NULL,
    before REAL,
    after REAL,
    total REAL,
    size REAL,
    margin REAL,
    threshold REAL
) STRICT;
CREATE INDEX told_steps_by_finding ON told_steps (finding_id);
CREATE INDEX unfinished_steps ON told_steps (finding_id) WHERE unfinished;

-- A step for each metric of each piece of evidence, with the row that leads and the total. Evidence
-- that went into no finding was a gain with a failed check, or the end of one.
INSERT INTO told_steps
SELECT findings.id, evidence.pipeline, evidence.model, evidence.machine,
       CASE WHEN terms LIKE 'track %' THEN CAST(substr(terms, 7) AS INTEGER) ELSE 0 END,
       coalesce(nullif(lead.metric, ''), check_name, ''), evidence.good_id, evidence.bad_id,
       evidence.unfinished,
       CASE WHEN state = 'fixed' THEN fixed_id
            WHEN evidence.kind IN ('crash', 'failed_check') THEN (
                SELECT max(ending.bad_id) FROM evidence AS ending
                WHERE ending.finding_id = findings.id AND ending.is_end AND NOT ending.is_retired
                  AND (ending.pipeline, ending.model) = (evidence.pipeline, evidence.model)
                  AND ending.machine IS evidence.machine AND ending.check_name IS evidence.check_name)
       END,
       fix_proven, tries, coalesce(lead.pass, ''), lead.before, lead.after, lead.total,
       CASE WHEN evidence.kind = 'moved' THEN 0
            WHEN lead.metric = 'score' THEN lead.before - lead.after
            WHEN lead.metric = 'growth' OR whole.after IS NULL THEN lead.after - lead.before
            ELSE whole.after - whole.before END,
       coalesce(whole.margin, lead.margin), lead.threshold
FROM evidence
JOIN findings ON findings.id = finding_id
LEFT JOIN evidence_series AS lead ON lead.evidence_id = evidence.id AND lead.position = (
    SELECT position FROM evidence_series
    WHERE evidence_id = evidence.id AND metric = lead.metric AND threshold IS NOT -1
    ORDER BY NOT leads, position LIMIT 1)
LEFT JOIN evidence_series AS whole
       ON whole.evidence_id = evidence.id AND whole.metric = lead.metric AND whole.pass = ''
WHERE NOT is_end AND NOT is_retired AND (state != 'withdrawn' OR is_dormant)
ORDER BY evidence.id, lead.position;

-- The first release did not say on which machine an imported series had moved.
UPDATE finding_series SET machine = told_steps.machine FROM told_steps
WHERE finding_series.machine IS NULL AND told_steps.machine IS NOT NULL
  AND (told_steps.finding_id, told_steps.pipeline, told_steps.model) =
      (finding_series.finding_id, finding_series.pipeline, finding_series.model);

DROP TABLE evidence_series;
DROP TABLE evidence;
ALTER TABLE findings DROP COLUMN settled_id;
ALTER TABLE judgements DROP COLUMN terms;
ALTER TABLE judgements DROP COLUMN drift;
ALTER TABLE judgements DROP COLUMN drift_metric;

-- See Sitting in reports/judge/point.h. Both are NULL for a first result.
DROP INDEX runs_with_repeats;
ALTER TABLE runs DROP COLUMN has_repeats;
ALTER TABLE runs ADD COLUMN sitting INTEGER;
ALTER TABLE runs ADD COLUMN partner_id INTEGER REFERENCES revisions;

ALTER TABLE results ADD COLUMN output INTEGER; -- a mark of what the compiler wrote
ALTER TABLE jobs ADD COLUMN is_unmerged INTEGER NOT NULL DEFAULT 0;

-- Results that no job has judged yet do not clear a revision.
UPDATE revisions SET covered = 1 WHERE id IN (SELECT revision_id FROM runs);
DROP VIEW v_revisions;
CREATE VIEW v_revisions AS
SELECT hash AS revision, depth, subject, author, datetime(committed, 'unixepoch') AS committed,
       CASE WHEN EXISTS (SELECT 1 FROM runs WHERE revision_id = revisions.id
                         AND (covered OR is_judged OR import_digest IS NOT NULL)) THEN 'measured'
            WHEN covered THEN 'covered' ELSE 'unmeasured' END AS status
FROM revisions;
