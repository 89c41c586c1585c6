ALTER TABLE profiles ADD COLUMN explanation TEXT; -- the finding's JSON members "cause", "unit" and so on
ALTER TABLE profiles ADD COLUMN output_diff TEXT;

CREATE VIEW v_finding_causes AS
SELECT finding_id AS finding, json_extract(explanation, '$.cause.pass') AS pass,
       json_extract(explanation, '$.cause.sure') AS sure,
       json_extract(explanation, '$.cause.because') AS because,
       json_extract(explanation, '$.unit') AS unit
FROM profiles WHERE explanation IS NOT NULL;
