-- The metric that `drift` is of; NULL for the case's first.
ALTER TABLE judgements ADD COLUMN drift_metric TEXT;
UPDATE judgements SET drift_metric = metric
FROM findings JOIN finding_series ON finding_id = findings.id JOIN cases USING (pipeline, model)
WHERE kind = 'drift' AND state = 'open' AND leads AND case_id = cases.id AND terms = 0 AND drift != 0;
