-- The pass that ran this one, as last measured; NULL at the top.
ALTER TABLE series ADD COLUMN parent TEXT;

ALTER TABLE checks ADD COLUMN blames_machine INTEGER NOT NULL DEFAULT 0;

-- What the job compared, as the JSON that it answers with.
ALTER TABLE jobs ADD COLUMN verdict TEXT;
ALTER TABLE jobs ADD COLUMN finding_id INTEGER NOT NULL DEFAULT 0; -- that it is to find fixed

-- The Valgrind tool made these counts, and its series are apart from those of the translator.
UPDATE tracks SET counters = 'valgrind'
WHERE counters = 'exact' AND id NOT IN (
    SELECT track_id FROM runs JOIN results ON run_id = runs.id WHERE import_digest IS NOT NULL);

-- A run of repeats shows how much its series spread.
ALTER TABLE runs ADD COLUMN has_repeats INTEGER NOT NULL DEFAULT 0;
CREATE INDEX runs_with_repeats ON runs (machine_id) WHERE has_repeats;

-- Every commit from the first measured one on now has its depth. The imported revisions that have
-- none follow them by rank, but for commits that the branch has passed by.
ALTER TABLE revisions ADD COLUMN rank INTEGER;
ALTER TABLE revisions ADD COLUMN is_passed_by INTEGER NOT NULL DEFAULT 0;
ALTER TABLE revisions ADD COLUMN is_judged INTEGER NOT NULL DEFAULT 0; -- for some case
UPDATE revisions SET rank = (SELECT min(id) FROM runs WHERE revision_id = revisions.id),
                     is_judged = id IN (SELECT revision_id FROM judgements);
CREATE INDEX revisions_by_depth ON revisions (depth) WHERE depth IS NOT NULL;
CREATE INDEX judged_by_depth ON revisions (depth) WHERE is_judged;

DROP VIEW run_order;
CREATE VIEW run_order AS
SELECT runs.id AS run_id, machine_id, revision_id, hash, subject, committed,
       import_digest IS NOT NULL AND NOT is_passed_by AS imported, depth IS NOT NULL AS is_on_branch,
       coalesce(depth, (1 << 30) + rank) AS position
FROM runs JOIN revisions ON revisions.id = revision_id;

ALTER TABLE judgements ADD COLUMN terms INTEGER NOT NULL DEFAULT 0; -- a mark of their digest
ALTER TABLE judgements ADD COLUMN drift REAL NOT NULL DEFAULT 0; -- up to there, as a fraction
ALTER TABLE judgements ADD COLUMN reason TEXT; -- why it was not compared; NULL if it was
UPDATE judgements SET drift = after / before - 1
FROM findings JOIN finding_series ON finding_id = findings.id JOIN cases USING (pipeline, model)
WHERE kind = 'drift' AND state = 'open' AND leads AND before > 0 AND case_id = cases.id
  AND (SELECT depth FROM revisions WHERE id = revision_id) >=
      (SELECT depth FROM revisions WHERE id = bad_id);

-- The checks that a job has been able to make.
CREATE TABLE made_checks (
    pipeline TEXT NOT NULL,
    model TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (pipeline, model, name)
) STRICT, WITHOUT ROWID;
INSERT INTO made_checks
SELECT DISTINCT pipeline, model, name
FROM checks JOIN runs ON runs.id = run_id JOIN tracks ON tracks.id = track_id
            JOIN cases ON cases.id = case_id
WHERE import_digest IS NULL AND (ok OR instr(message, 'not checked: ') = 0);

-- See schema/evidence.h. Evidence is never deleted: what later evidence replaces is retired.
CREATE TABLE evidence (
    id INTEGER PRIMARY KEY,
    origin TEXT NOT NULL,
    kind TEXT NOT NULL,
    is_end INTEGER NOT NULL,
    good_id INTEGER REFERENCES revisions,
    bad_id INTEGER NOT NULL REFERENCES revisions,
    proven INTEGER NOT NULL,
    unfinished INTEGER NOT NULL,
    side_position INTEGER NOT NULL, -- of `bad`, where the origin has a history of its own
    pipeline TEXT NOT NULL,
    model TEXT NOT NULL,
    machine TEXT,
    terms TEXT,
    check_name TEXT,
    tries INTEGER NOT NULL DEFAULT 1,
    message TEXT,
    followed_id INTEGER REFERENCES revisions,
    finding_id INTEGER REFERENCES findings,
    is_dormant INTEGER NOT NULL DEFAULT 0,
    is_retired INTEGER NOT NULL DEFAULT 0,
    is_new INTEGER NOT NULL DEFAULT 1 -- it has changed since the last reconciliation
) STRICT;
CREATE INDEX evidence_by_finding ON evidence (finding_id, origin) WHERE NOT is_retired;
CREATE INDEX evidence_by_case ON evidence (origin, pipeline, model) WHERE NOT is_retired;
CREATE INDEX evidence_by_revision ON evidence (bad_id) WHERE NOT is_retired;
CREATE INDEX new_evidence ON evidence (origin) WHERE is_new;

CREATE TABLE evidence_series (
    evidence_id INTEGER NOT NULL REFERENCES evidence,
    position INTEGER NOT NULL,
    pass TEXT NOT NULL,
    former_pass TEXT,
    metric TEXT NOT NULL,
    before REAL,
    after REAL,
    margin REAL,
    total REAL,
    threshold REAL,
    leads INTEGER NOT NULL,
    PRIMARY KEY (evidence_id, position)
) STRICT, WITHOUT ROWID;

-- See schema/patch.h. `good_id` is 0 for none.
CREATE TABLE patches (
    bad_id INTEGER NOT NULL REFERENCES revisions,
    good_id INTEGER NOT NULL,
    authorship INTEGER NOT NULL,
    commits BLOB NOT NULL,
    lines BLOB NOT NULL,
    UNIQUE (bad_id, good_id)
) STRICT;

-- What people decided, each with the finding's range and series at that time.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    finding_id INTEGER NOT NULL REFERENCES findings,
    reason TEXT, -- for accepting; NULL for reopening
    good_id INTEGER REFERENCES revisions,
    bad_id INTEGER NOT NULL REFERENCES revisions,
    made INTEGER NOT NULL DEFAULT (strftime('%s'))
) STRICT;
CREATE INDEX decisions_by_finding ON decisions (finding_id);

CREATE TABLE decision_series (
    decision_id INTEGER NOT NULL REFERENCES decisions,
    position INTEGER NOT NULL,
    pipeline TEXT NOT NULL,
    model TEXT NOT NULL,
    pass TEXT NOT NULL,
    metric TEXT NOT NULL,
    before REAL,
    after REAL,
    PRIMARY KEY (decision_id, position)
) STRICT, WITHOUT ROWID;

ALTER TABLE findings ADD COLUMN decision_id INTEGER REFERENCES decisions; -- that applies to it
ALTER TABLE findings ADD COLUMN settled_id INTEGER REFERENCES revisions; -- see reconcile.h
ALTER TABLE findings ADD COLUMN lacks_commits INTEGER NOT NULL DEFAULT 0; -- in finding_revisions
ALTER TABLE finding_series ADD COLUMN machine TEXT;
CREATE INDEX findings_by_decision ON findings (decision_id) WHERE decision_id IS NOT NULL;

INSERT INTO transitions VALUES
    ('finding', 'accepted', 'withdrawn'), ('finding', 'fixed', 'accepted'),
    ('finding', 'fixed', 'withdrawn'), ('finding', 'withdrawn', 'accepted'),
    ('finding', 'withdrawn', 'fixed');

CREATE TRIGGER legal_finding_states BEFORE UPDATE OF state ON findings
WHEN old.state != new.state AND ('finding', old.state, new.state) NOT IN transitions
BEGIN SELECT raise(ABORT, 'a finding was to change its state in a way that is not legal'); END;
CREATE TRIGGER legal_job_states BEFORE UPDATE OF state ON jobs
WHEN ('job', old.state, new.state) NOT IN transitions
BEGIN SELECT raise(ABORT, 'a job was to change its state in a way that is not legal'); END;
CREATE TRIGGER legal_alert_states BEFORE UPDATE OF state ON alerts
WHEN ('alert', old.state, new.state) NOT IN transitions
BEGIN SELECT raise(ABORT, 'an alert was to change its state in a way that is not legal'); END;

-- The stored findings become the evidence and the decisions that they follow from.
INSERT INTO decisions (id, finding_id, reason, good_id, bad_id)
SELECT id, id, reason, good_id, bad_id FROM findings WHERE state = 'accepted';
INSERT INTO decision_series
SELECT finding_id, position, pipeline, model, pass, metric, before, after
FROM finding_series WHERE finding_id IN (SELECT id FROM decisions);
UPDATE findings SET decision_id = id WHERE state = 'accepted';

-- An imported finding did not name its machines: they are those that have its case at its commit.
CREATE TEMPORARY TABLE parts AS
SELECT DISTINCT findings.id AS finding, coalesce(pipeline, '') AS pipeline,
       coalesce(model, '') AS model, NULL AS machine, NULL AS pass, NULL AS metric
FROM findings LEFT JOIN finding_series ON finding_id = findings.id WHERE origin != 'import'
UNION
SELECT findings.id, pipeline, model, machines.name, pass, metric
FROM findings JOIN finding_series ON finding_id = findings.id
JOIN runs ON revision_id = bad_id AND import_digest IS NOT NULL
JOIN machines ON machines.id = runs.machine_id
JOIN cases USING (pipeline, model)
JOIN tracks ON case_id = cases.id AND tracks.machine_id = machines.id
JOIN results ON run_id = runs.id AND track_id = tracks.id
WHERE origin = 'import' AND (metric != '' OR status NOT IN ('ok', 'unmeasured') OR EXISTS (
    SELECT 1 FROM checks WHERE run_id = runs.id AND track_id = tracks.id AND NOT ok));
DELETE FROM parts WHERE finding IN (
    SELECT id FROM findings
    WHERE state = 'withdrawn' AND reason IS NOT 'its cases are no longer in the config');

INSERT INTO evidence (id, origin, kind, is_end, good_id, bad_id, proven, unfinished, side_position,
                      pipeline, model, machine, check_name, message, finding_id, is_dormant)
SELECT parts.rowid, origin, kind, 0, good_id, bad_id, proven, unfinished, 0, pipeline, model, machine,
       CASE kind WHEN 'failed_check' THEN substr(message, 1, instr(message || ':', ':') - 1) END,
       message, finding, state = 'withdrawn'
FROM parts JOIN findings ON findings.id = finding;
INSERT INTO evidence_series
SELECT parts.rowid, position, old.pass, former_pass, old.metric, before, after, margin, total,
       threshold, leads
FROM parts JOIN finding_series AS old USING (pipeline, model)
WHERE finding_id = finding
  AND (parts.pass IS NULL OR (old.pass = parts.pass AND old.metric = parts.metric));

-- What was fixed stays fixed, also where no improvement shows it.
INSERT INTO evidence (id, origin, kind, is_end, good_id, bad_id, proven, unfinished, side_position,
                      pipeline, model, machine, check_name, finding_id)
SELECT evidence.id + (SELECT max(rowid) FROM parts), findings.origin, findings.kind, 1,
       findings.bad_id, fixed_id, fix_proven, 0, 0, pipeline, model, machine, check_name, finding_id
FROM evidence JOIN findings ON findings.id = finding_id WHERE state = 'fixed';
INSERT INTO evidence_series
SELECT evidence.id, position, pass, former_pass, metric, before, after, margin, total, threshold, 0
FROM evidence JOIN evidence_series ON evidence_id = evidence.id - (SELECT max(rowid) FROM parts)
WHERE is_end;
DROP TABLE parts;

-- Each imported series is searched again at its next import.
DELETE FROM watches;
